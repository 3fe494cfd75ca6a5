"""Where the envs' state lives, and how Python reads and writes one env's by name."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.layout import BLOCK, SCALARS, Array, Layout, assembled, flattened, parts_of, scalars_of

Words = NDArray[np.int64]


def block_table(count: int, rows: int) -> Words:
    """Zeros by block, row and place in the block. They start on a cache line, so no SIMD load straddles two."""
    shape = (-(-count // BLOCK), rows, BLOCK)
    spare = np.zeros(math.prod(shape) + 8, np.int64)
    first = -spare.ctypes.data % 64 // 8
    return spare[first : first + len(spare) - 8].reshape(shape)


def read_field(words: Words, kind: Any) -> Any:
    """A scalar or a tuple, from the words that start with its own."""
    scalars = scalars_of(kind)
    if len(set(scalars)) == 1:
        return assembled(iter(words[: len(scalars)].view(SCALARS[scalars[0]]).tolist()), kind)
    return assembled((words.view(SCALARS[scalar]).item(k) for k, scalar in enumerate(scalars)), kind)


def write_field(words: Words, kind: Any, value: Any) -> None:
    for k, (scalar, number) in enumerate(zip(scalars_of(kind), flattened(value, kind), strict=True)):
        words.view(SCALARS[scalar])[k] = number


def column_of(words: Words, kind: Any) -> NDArray[Any]:
    """A copy of one field, whose words come first on the last axis. A tuple becomes an axis of floats."""
    scalars = scalars_of(kind)
    if scalars == (kind,):
        return words[..., 0].view(SCALARS[kind]).astype(bool if kind is bool else SCALARS[kind], order="C")
    column = np.empty((*words.shape[:-1], len(scalars)))
    for k, scalar in enumerate(scalars):
        column[..., k] = words[..., k].view(SCALARS[scalar])
    return column


def column_in(table: Words, row: int, kind: Any, count: int) -> NDArray[Any]:
    """As `column_of`, with a row for each of the `count` envs of a block table."""
    column = column_of(table[:, row:].transpose(0, 2, 1), kind)
    return column.reshape(-1, *column.shape[2:])[:count]


class _Fields:
    __slots__ = ("_arrays", "_floats", "_index", "_words")

    def __init__(self, words: Words, arrays: Mapping[str, NDArray[Any]] | None = None, index: int = 0) -> None:
        self._words, self._floats, self._arrays, self._index = words, words.view(np.float64), arrays, index


class Entities:
    """A state's `Many`, for rules that run as plain Python."""

    def __init__(self, words: Words, layout: Layout) -> None:
        self._words, self._entity = words, _fields_class(layout)

    def __len__(self) -> int:
        return len(self._words)

    def __getitem__(self, index: int) -> Any:
        return self._entity(self._words[index])

    def __setitem__(self, index: int, entity: Any) -> None:
        self._words[index] = entity._words


def _property(name: str, kind: Any, offset: int) -> property:
    if isinstance(kind, Array) and (entity := kind.entity):
        return property(lambda s: Entities(s._arrays[name][s._index], entity))
    if isinstance(kind, Array):
        return property(lambda s: s._arrays[name][s._index])
    if kind is float:
        return property(lambda s: s._floats.item(offset), lambda s, value: s._floats.__setitem__(offset, value))
    if scalars_of(kind) == (kind,):
        dtype = np.dtype(SCALARS[kind])
        return property(
            lambda s: kind(s._words.view(dtype).item(offset)),
            lambda s, value: s._words.view(dtype).__setitem__(offset, value),
        )
    if set(parts_of(kind)) == {float}:  # The usual tuple, which outside physics reads and writes at every step.
        where = slice(offset, offset + len(parts_of(kind)))
        return property(
            lambda s: kind(*s._floats[where].tolist()), lambda s, value: s._floats.__setitem__(where, value)
        )
    return property(
        lambda s: read_field(s._words[offset:], kind), lambda s, value: write_field(s._words[offset:], kind, value)
    )


@functools.cache
def _fields_class(layout: Layout) -> type:
    properties = {name: _property(name, kind, layout.offsets[name]) for name, kind in layout.fields}
    return type("State", (_Fields,), {"__slots__": (), **properties})


def array_shapes(layout: Layout, sizes: Mapping[str, int]) -> dict[str, tuple[tuple[int, ...], str]]:
    """The shape and dtype of each of one env's arrays."""
    return {
        name: ((sizes[name], kind.entity.size) if kind.entity else (sizes[name],), kind.dtype)
        for name, kind in layout.fields
        if isinstance(kind, Array)
    }


class States:
    """The state of `count` envs. `states[i]` reads and writes env i's fields by name."""

    def __init__(self, layout: Layout, count: int, sizes: Mapping[str, int]) -> None:
        self.layout, self.count = layout, count
        self.words = block_table(count, layout.size)
        self.arrays = {
            name: np.zeros((count, *shape), dtype) for name, (shape, dtype) in array_shapes(layout, sizes).items()
        }
        self._fields = _fields_class(layout)

    def __getitem__(self, index: int) -> Any:
        return self._fields(self.words[index // BLOCK, :, index % BLOCK], self.arrays, index)

    def column(self, name: str) -> NDArray[Any]:
        return column_in(self.words, self.layout.offsets[name], self.layout.kinds[name], self.count)

    def assign(self, name: str, envs: NDArray[np.intp], values: NDArray[Any]) -> None:
        words = self.words.view(SCALARS[self.layout.kinds[name]])
        words[envs // BLOCK, self.layout.offsets[name], envs % BLOCK] = values
