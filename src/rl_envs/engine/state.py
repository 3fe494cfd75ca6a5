"""Where the lanes' state lives, and how Python reads it by name."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.engine.layout import BLOCK, SCALARS, Array, Bits, Layout, is_tuple, layout_of, width


class Episode:
    """The fields that every state has. A reset zeroes every field but `episodes` and the arrays."""

    episodes: Bits  # The stream that seeds each episode. Only a reset advances it.
    random: Bits  # This episode's stream.
    steps: int  # Counts the step in progress.
    reward: float
    total_reward: float
    terminated: bool
    truncated: bool
    ended: bool


class StateCopy(SimpleNamespace):
    """One lane's fields at one moment."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("the state is a read-only copy; use reset(options={'start': ...}) or set_state")


def _field(name: str, kind: Any, offset: int) -> property:
    if isinstance(kind, Array):
        return property(lambda lane: lane._lanes.arrays[name][lane._index])
    dtype = SCALARS.get(kind, "float64")
    where = slice(offset, offset + width(kind)) if is_tuple(kind) else offset

    def read(lane: Any) -> Any:
        value = lane._lanes.views[dtype][lane._block, where, lane._place].tolist()
        return kind(*value) if is_tuple(kind) else kind(value)

    def write(lane: Any, value: Any) -> None:
        lane._lanes.views[dtype][lane._block, where, lane._place] = value

    return property(read, write)


class _Lane:
    __slots__ = ("_block", "_index", "_lanes", "_place")

    def __init__(self, lanes: Lanes, index: int) -> None:
        self._lanes, self._index = lanes, index
        self._block, self._place = divmod(index, BLOCK)

    def wipe(self) -> None:
        self._lanes.words[self._block, 1:, self._place] = 0


@functools.cache
def _lane_class(layout: Layout) -> type:
    fields = {name: _field(name, kind, layout.offsets[name]) for name, kind in layout.fields}
    return type("Lane", (_Lane,), {"__slots__": (), **fields})


def _aligned_zeros(shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    spare = np.zeros(np.prod(shape) + 8, np.int64)
    first = -spare.ctypes.data % 64 // 8
    return spare[first : first + len(spare) - 8].reshape(shape)


class Lanes:
    """The state of `count` copies of a world. `lanes[i]` reads and writes lane i's fields by name."""

    def __init__(self, state: type, count: int, array_sizes: Mapping[str, int]) -> None:
        self.layout, self.count = layout_of(state), count
        self.words = _aligned_zeros((-(-count // BLOCK), self.layout.size, BLOCK))
        self.views = {dtype: self.words.view(dtype) for dtype in SCALARS.values()}
        self.arrays = {
            name: np.zeros((count, array_sizes[name]), kind.dtype)
            for name, kind in self.layout.fields
            if isinstance(kind, Array)
        }
        self._lane = _lane_class(self.layout)

    def __getitem__(self, index: int) -> Any:
        return self._lane(self, index)

    def copy_of(self, index: int) -> StateCopy:
        lane = self[index]
        fields = {name: getattr(lane, name) for name in self.layout.kinds}
        return StateCopy(**fields | {name: array[index].copy() for name, array in self.arrays.items()})

    def _rows(self, name: str) -> NDArray[Any]:
        kind, first = self.layout.kinds[name], self.layout.offsets[name]
        return self.views[SCALARS.get(kind, "float64")][:, first : first + width(kind)]

    def column(self, name: str) -> NDArray[Any]:
        """One field of every lane, with shape (lanes, the field's width)."""
        rows = self._rows(name)
        return rows.transpose(0, 2, 1).reshape(-1, rows.shape[1])[: self.count]

    def assign(self, name: str, indices: NDArray[np.intp], values: NDArray[Any]) -> None:
        self._rows(name)[indices // BLOCK, 0, indices % BLOCK] = values
