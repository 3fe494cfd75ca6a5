"""Runs envs whose memory is on a device. The arrays of `Population` serve only to carry things there and back."""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from torch import Tensor

from rl_envs.compiler.layout import BLOCK, Packed
from rl_envs.engine.actions import ActionReader
from rl_envs.engine.episode import driver_for
from rl_envs.engine.population import Population, Report
from rl_envs.engine.readings import BatchState
from rl_envs.engine.record import CHECK, DRAW, REPORT, RESET, STEP, report_names
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.starts import DEFAULT_STARTS, Starts
from rl_envs.engine.vector import reset_needed
from rl_envs.spec.observations import Observation
from rl_envs.spec.settings import Path, Settings
from rl_envs.tensors.devices import NotForADevice, open_device
from rl_envs.tensors.driver import ALARMS, RAISED, driver
from rl_envs.tensors.memory import Mirrors, Ports

_WITHOUT_A_DEVICE = "leave device= out, and convert what the batch returns"


def _refuse_pictures(observation: Observation) -> None:
    if pictures := [part.write for part in observation.parts if part.is_picture]:
        raise NotForADevice(f"{pictures[0]} is drawn by the processor, not by the world's rules; {_WITHOUT_A_DEVICE}")


class TensorSimulation(Population):
    def __init__(self, settings: Settings, step_limit: int, mode: AutoresetMode, device: torch.device) -> None:
        _refuse_pictures(settings.structure[1])
        super().__init__(settings, step_limit, mode, drawn=False)
        if self.physics:
            self.physics.close()
            raise NotForADevice(
                f"this world's physics is not compiled, so it has no device; take its Fast twin or {_WITHOUT_A_DEVICE}"
            )
        self.device, self._machine, self._mirrors = device, open_device(device), Mirrors(device)
        self._state = [self.states.words, *self.states.arrays.values()]
        self._alarms = self._machine.shared_words(len(ALARMS))
        self._fields.alarms, self._fields.halted = self._alarms.numpy(), np.zeros(1, bool)
        self._ringing = self._fields.alarms.data
        self._mirrors.keep(self._fields.alarms, self._alarms)
        for array in (*self._state, self._fields.halted):
            self._mirrors.keep(array, torch.zeros(array.nbytes, dtype=torch.uint8, device=device))

        self._record = torch.zeros(self._layout.size, dtype=torch.int64, device=device)
        self._ports = Ports(self._layout.kinds["ports"])
        self._forms, self._names = self._tensor_forms(self.observation), report_names(self.observation.chosen)
        self._build(settings)
        self._use(settings, np.zeros(0, np.uint64))
        self._default_starts = self._on_device(*DEFAULT_STARTS)

    def _build(self, settings: Settings) -> None:
        world, alarm = settings.world, self._fields.alarms[RAISED:]
        self._check, self._run = (
            self._machine.launcher(
                function, self._layout, type(world), self._record.data_ptr(), self._ports.words, alarm
            )
            for function in driver_for(driver, world, settings.structure[1].written, self._layout)
        )

    def _load(self, fields: SimpleNamespace) -> None:
        with self._mirrors.renewed():
            self._packed = Packed(fields, self._layout, self._mirrors.address_of)
        self._record.copy_(torch.from_numpy(self._packed.words))  # It stays at one address, which graphs hold.
        self._run(DRAW, self.count if fields.varies else min(self.count, BLOCK))
        tables = fields.world.info_tables().items()
        self.info_tables = {name: torch.tensor(table, device=self.device) for name, (_, table) in tables}

    def _tensor_forms(self, observation: Observation) -> list[tuple[tuple[int, ...], torch.dtype]]:
        return [(shape, getattr(torch, dtype)) for shape, dtype in self._report_forms(observation)]

    def connect(self, actions: Tensor | None = None) -> list[Tensor]:
        """Points the ports at these actions, and at new outputs: the rewards, and then a `Report`."""
        if self._readers:
            self.settle()
        ports, device = self._ports, self.device
        rewards = torch.empty(self.count, dtype=torch.float64, device=device)
        report = [torch.empty(shape, dtype=dtype, device=device) for shape, dtype in self._forms]
        ports.point_report("now", self._names, report)
        if actions is not None:
            ports.point_step(actions, rewards)
            if self._fields.same_step:
                self.final: Report = [torch.zeros_like(tensor) for tensor in report]
                ports.point_report("final", self._names, self.final)
        return [rewards, *report]

    def _choose(self, chosen: Tensor | None, starts: Starts) -> None:
        self._starts = self._default_starts if starts is DEFAULT_STARTS else self._on_device(*starts)
        self._ports.point_reset(chosen, *self._starts)

    def _on_device(self, *arrays: NDArray[Any]) -> list[Tensor]:
        return [torch.tensor(array, device=self.device) for array in arrays]

    def reset(self, chosen: Any, starts: Starts) -> None:
        self._choose(chosen if len(chosen) else None, starts)
        self._run(RESET | REPORT, self.count)
        self.started = True

    def step(self) -> int:
        """It never waits, so a refusal is raised by whichever call comes after the device has found it."""
        self._check(CHECK, self.count)
        self._run(STEP, self.count)
        self.raise_any_alarm()
        return -1

    def observe(self, observation: Observation) -> list[Tensor]:
        self.require_start("observe()")
        _refuse_pictures(observation)
        report = [
            torch.empty(shape, dtype=dtype, device=self.device) for shape, dtype in self._tensor_forms(observation)
        ]
        self._ports.point_report("now", report_names(observation.chosen), report)
        self._run(REPORT, self.count)
        return report[:-2]

    def wait(self) -> None:
        self._machine.wait()
        self.raise_any_alarm()

    def raise_any_alarm(self) -> None:
        if not any(self._ringing):
            return
        self._machine.wait()
        bad_action, has_ended, raised = self._ringing
        self._alarms.zero_()
        self._mirrors.send(self._fields.halted)
        if raised:
            raise self._machine.error_at(raised)
        if has_ended:
            raise reset_needed(has_ended - 1)
        wanted = ActionReader(self.settings.world, ()).requirement
        raise ValueError(f"the action must be {wanted}, and was not in env {bad_action - 1}; no env has moved since")

    def _fetch(self, arrays: Sequence[NDArray[Any]]) -> None:
        self.wait()
        self.settle()
        self._mirrors.fetch(*arrays)

    def change(self, settings: Settings) -> None:
        self._fetch([self.tables.lots])
        super().change(settings)

    def reading(self) -> BatchState:
        self._fetch(self._state)
        return super().reading()

    def in_force(self, option: Path) -> NDArray[Any]:
        self._fetch([self.tables.actual])
        return super().in_force(option)

    def seed(self, envs: NDArray[np.intp], seeds: NDArray[Any]) -> None:
        words = self._mirrors.of(self.states.words).view(torch.int64).view(self.states.words.shape)
        at, bits = self._on_device(envs, seeds.astype(np.int64))
        words[at // BLOCK, self.states.layout.offsets["episodes"], at % BLOCK] = bits

    def reseed(self, seeds: Iterable[int]) -> None:
        self._fetch([self.states.words])
        super().reseed(seeds)
        self._mirrors.send(self.states.words)

    def snapshot(self) -> Snapshot:
        self._fetch([*self._state, self.tables.lots])
        return super().snapshot()

    def restore(self, saved: Snapshot) -> None:
        self.wait()
        super().restore(saved)

    def _resume(self, saved: Snapshot) -> None:
        self._mirrors.send(*self._state, self.tables.lots)
        if saved.lots:
            self._run(DRAW, self.count)

    def close(self) -> None:
        self.wait()
