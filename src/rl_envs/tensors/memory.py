"""The device's copies of the record's arrays, and the ports that tell a launch where its tensors are."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rl_envs.compiler.layout import Layout

_Key = tuple[int, int]


def _key(array: NDArray[Any]) -> _Key:
    """Two views of the same memory share a mirror."""
    return array.ctypes.data, array.nbytes


def _as_bytes(array: NDArray[Any]) -> Tensor:
    return torch.from_numpy(array.reshape(-1).view(np.uint8))


class Mirrors:
    """A tensor of bytes for each array."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._lasting: dict[_Key, Tensor] = {}
        self._all: dict[_Key, Tensor] = {}

    def keep(self, array: NDArray[Any], mirror: Tensor) -> None:
        """This mirror outlasts changes of the options."""
        self._all[_key(array)] = self._lasting[_key(array)] = mirror

    @contextlib.contextmanager
    def renewed(self) -> Iterator[None]:
        """Drops the mirrors of the old options, unless those of the new ones cannot be made."""
        old, self._all = self._all, dict(self._lasting)
        try:
            yield
        except BaseException:
            self._all = old
            raise

    def of(self, array: NDArray[Any]) -> Tensor:
        if (key := _key(array)) not in self._all:
            self._all[key] = _as_bytes(np.require(array, requirements="W")).to(self._device, copy=True)
        return self._all[key]

    def address_of(self, array: NDArray[Any]) -> int:
        return self.of(array).data_ptr() if array.size else 0

    def send(self, *arrays: NDArray[Any]) -> None:
        for array in filter(np.size, arrays):
            self.of(array).copy_(_as_bytes(array))

    def fetch(self, *arrays: NDArray[Any]) -> None:
        for array in filter(np.size, arrays):
            _as_bytes(array).copy_(self.of(array))


class Ports:
    """The words of the record's `ports`. An array there is its address and then its shape."""

    def __init__(self, layout: Layout) -> None:
        self.words = np.zeros(layout.size, np.int64)
        self._words, self._offsets, self._report = self.words.data, layout.offsets, layout.kinds["now"]
        self._names: dict[str, Sequence[str]] = {}  # What each report was last pointed at.

    def _point(self, at: int, tensor: Tensor) -> None:
        self.words[at : at + 1 + tensor.ndim] = tensor.data_ptr(), *tensor.shape

    def point_report(self, report: str, names: Sequence[str], tensors: Sequence[Tensor]) -> None:
        """Its other parts get no rows, so they are not written."""
        first, offsets = self._offsets[report], self._report.offsets
        if self._names.get(report) is not names:
            self.words[first : first + self._report.size] = 0
            for name, tensor in zip(names, tensors, strict=True):
                self._point(first + offsets[name], tensor)
            self._names[report] = names
        for name, tensor in zip(names, tensors, strict=True):
            self._words[first + offsets[name]] = tensor.data_ptr()

    def point_step(self, actions: Tensor, rewards: Tensor) -> None:
        words, wide, narrow = self._words, self._offsets["actions"], self._offsets["narrow_actions"]
        used, unused = (wide, narrow) if actions.element_size() == 8 else (narrow, wide)
        words[used], words[used + 1], words[unused + 1] = actions.data_ptr(), actions.numel(), 0
        at = self._offsets["rewards"]
        words[at], words[at + 1] = rewards.data_ptr(), rewards.numel()
        self._actions = actions  # They may be a copy that nothing else holds.

    def point_reset(self, chosen: Tensor | None, starts: Tensor, lengths: Tensor) -> None:
        self._point(self._offsets["starts"], starts)
        self._point(self._offsets["start_lengths"], lengths)
        at = self._offsets["chosen"]
        self.words[at : at + 2] = (0, 0) if chosen is None else (chosen.data_ptr(), len(chosen))
