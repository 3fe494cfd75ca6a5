"""The batch that `make_vec(..., device=...)` gives. It differs from NumPy's only in what it takes and returns."""

import importlib.util
from collections.abc import Mapping
from typing import Any

if importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError('device= needs PyTorch; in a clone, run pip install ".[cuda]"', name="torch")

import torch
from torch import Tensor

from rl_envs.engine.actions import ActionReader
from rl_envs.engine.population import Report
from rl_envs.engine.record import action_dtypes
from rl_envs.engine.vector import VectorEnv
from rl_envs.spec.world import World
from rl_envs.tensors.devices import read_device
from rl_envs.tensors.simulation import TensorSimulation

_NOT_WITH_A_DEVICE = {
    "num_threads": "it is for batches of NumPy arrays",
    "render_mode": "to draw these envs, give their get_state() to the set_state of a batch that has no device",
}


class TensorReader(ActionReader):
    """A tensor on the device is never looked into here, since that would mean waiting for it."""

    def __init__(self, world: World, envs: int, device: torch.device) -> None:
        super().__init__(world, (envs,))
        self._device, self._dtypes = device, [getattr(torch, name) for name in action_dtypes(self._continuous)]

    def __call__(self, given: Any) -> Any:
        if not isinstance(given, Tensor):
            return torch.tensor(super().__call__(given), device=self._device)
        if given.shape != self.shape:
            self.check_other_shape(tuple(given.shape), given)
        if given.dtype not in self._dtypes:
            if given.is_complex():
                raise ValueError(f"the action must be made of real numbers, got {given!r}")
            if given.is_floating_point() and not self._continuous:
                given = given.where((given == given.floor()) & (given.abs() <= self._count), -1)
            given = given.to(self._dtypes[0])
        return given if given.device == self._device and given.is_contiguous() else given.to(self._device).contiguous()


class TensorEnv(VectorEnv):
    """What `gymnasium.make_vec` gives when it is given a `device`."""

    _simulation: Any

    def _checked(self, keyword: str, value: Any, world: World) -> Any:
        if keyword in _NOT_WITH_A_DEVICE and value is not None:
            raise ValueError(f"a batch with a device takes no {keyword}; {_NOT_WITH_A_DEVICE[keyword]}")
        return read_device(value) if keyword == "device" else super()._checked(keyword, value, world)

    def _record_in_spec(self, keywords: Mapping[str, Any]) -> None:
        super()._record_in_spec({**keywords, "device": str(self.device)})  # JSON cannot hold a torch.device.

    def _simulate(self, step_limit: int) -> None:
        self._simulation = TensorSimulation(self.settings, step_limit, self.autoreset_mode, self.device)
        self._read_actions = TensorReader(self.world, self.num_envs, self.device)

    def wait(self) -> None:
        """Returns once the device has done every step so far, or raises the error that one of them met."""
        with self._turn:
            self._simulation.wait()

    def _read_mask(self, given: Any) -> Any:
        is_ready = isinstance(given, Tensor) and given.dtype is torch.bool and given.shape == (self.num_envs,)
        if is_ready and self.started:
            return given.to(self.device).contiguous()
        return torch.tensor(
            super()._read_mask(given.numpy(force=True) if isinstance(given, Tensor) else given), device=self.device
        )

    def _seed(self, seed: Any, mask: Any) -> None:
        # Every reset comes here before it changes anything. One with a mask and no seed is part of a loop of steps.
        if seed is None and mask is not None and self.started:
            self._simulation.raise_any_alarm()
        else:
            self._simulation.wait()
            super()._seed(seed, None if mask is None else mask.numpy(force=True))

    def _final_info(self, ended: Any) -> dict[str, Any]:
        """It is always given, since finding out whether any episode has ended would mean waiting."""
        final = self._simulation.final
        last, info = self._simulation.observation.arranged(final), self._info(final, ended) if self._has_info else {}
        return {"final_obs": last, "_final_obs": ended, "final_info": info, "_final_info": ended}

    def _info(self, report: Report, mask: Any = None) -> dict[str, Any]:
        flags, numbers, plan = report[-2], report[-1], self._simulation.info
        values = {name: flags[row] for name, row in plan.flag_rows}
        values |= {name: numbers[rows].t() for name, rows in plan.number_rows}
        values |= {
            name: self._simulation.info_tables[name][numbers[row].view(torch.int64)] for name, row in plan.table_rows
        }
        present = torch.ones(self.num_envs, dtype=torch.bool, device=self.device) if mask is None else mask.clone()
        if mask is not None:
            values = {name: _zero_outside(mask, value) for name, value in values.items()}
        return values | {"_" + name: present for name in values}


def _zero_outside(mask: Tensor, values: Tensor) -> Tensor:
    return values.masked_fill(~mask.view(-1, *[1] * (values.ndim - 1)), 0)
