"""Turns annotated classes into flat rows of 8-byte words, which compiled code reads by name."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, NewType, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

BLOCK = 64
"""Lanes stored together: a field is BLOCK words in a row, so one SIMD instruction serves several lanes."""

Bits = NewType("Bits", int)
"""An unsigned 64-bit integer."""

SCALARS: dict[Any, str] = {float: "float64", int: "int64", bool: "int64", Bits: "uint64"}


@dataclasses.dataclass(frozen=True)
class Array:
    """The kind of a C-ordered array. It is stored as its address and its shape."""

    dtype: str
    ndim: int = 1


@dataclasses.dataclass(frozen=True)
class Numbers:
    """The kind of a plain tuple of floats."""

    count: int

    @property
    def _fields(self) -> range:
        return range(self.count)


Floats = Annotated[NDArray[np.float64], Array("float64")]
Singles = Annotated[NDArray[np.float32], Array("float32")]
Ints = Annotated[NDArray[np.int64], Array("int64")]
Bytes = Annotated[NDArray[np.uint8], Array("uint8")]
Flags = Annotated[NDArray[np.bool_], Array("bool")]
FloatRows = Annotated[NDArray[np.float64], Array("float64", 2)]
SingleRows = Annotated[NDArray[np.float32], Array("float32", 2)]
IntRows = Annotated[NDArray[np.int64], Array("int64", 2)]

if TYPE_CHECKING:
    derived = functools.cached_property
else:

    class derived(functools.cached_property):
        """A constant worked out once from the options, which rules read like an option."""

        def __reduce__(self):
            # A class defined in `__main__` is pickled whole for a worker process, and Python 3.11's lock cannot be.
            return derived, (self.func,), {"attrname": self.attrname}


@dataclasses.dataclass(frozen=True)
class Layout:
    """Named fields in order. A kind is a scalar type, a NamedTuple of floats, an Array or a Layout."""

    fields: tuple[tuple[str, Any], ...]

    @functools.cached_property
    def kinds(self) -> dict[str, Any]:
        return dict(self.fields)

    @functools.cached_property
    def offsets(self) -> dict[str, int]:
        starts = np.cumsum([0] + [width(kind) for _, kind in self.fields]).tolist()
        return dict(zip(self.kinds, starts, strict=False))

    @functools.cached_property
    def size(self) -> int:
        return sum(width(kind) for _, kind in self.fields)

    @functools.cached_property
    def description(self) -> str:
        """Equal for two layouts exactly when compiled code can treat them alike."""
        return str([(name, describe(kind)) for name, kind in self.fields])


def describe(kind: Any) -> str:
    return kind.description if isinstance(kind, Layout) else f"{kind}{getattr(kind, '_fields', '')}"


def is_tuple(kind: Any) -> bool:
    return hasattr(kind, "_fields")


def width(kind: Any) -> int:
    if isinstance(kind, Layout):
        return kind.size
    if isinstance(kind, Array):
        return 1 + kind.ndim
    return len(kind._fields) if is_tuple(kind) else 1


def kind_of(annotation: Any) -> Any:
    """How a value with this annotation is stored, or None where compiled code cannot read it."""
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if annotation in SCALARS or is_tuple(annotation):
        return annotation
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return layout_of(annotation)
    return None


def layout_of(cls: Any) -> Layout:
    """The annotated attributes and `derived` constants of a class that compiled code can read."""
    return _cached_layout(cls)


@functools.cache
def _cached_layout(cls: Any) -> Layout:
    hints = get_type_hints(cls, include_extras=True)
    for name, member in inspect.getmembers_static(cls, lambda member: isinstance(member, derived)):
        hints[name] = get_type_hints(member.func, include_extras=True)["return"]
    kinds = {name: kind_of(hint) for name, hint in hints.items()}
    return Layout(tuple((name, kind) for name, kind in kinds.items() if kind is not None))


class Packed:
    """An object's fields as words. It keeps alive the arrays whose addresses it holds."""

    def __init__(self, source: Any, layout: Layout) -> None:
        self._arrays: list[NDArray[Any]] = []
        self._words = np.concatenate([np.empty(0, np.int64), *self._encode(source, layout)])
        self.address: int = self._words.ctypes.data

    def _encode(self, value: Any, kind: Any) -> Iterator[NDArray[np.int64]]:
        if isinstance(kind, Layout):
            for name, field in kind.fields:
                yield from self._encode(getattr(value, name), field)
        elif isinstance(kind, Array):
            array = np.ascontiguousarray(value, kind.dtype)
            if array.ndim != kind.ndim:
                raise TypeError(f"expected an array with {kind.ndim} axes, got shape {array.shape}")
            self._arrays.append(array)
            yield np.array([array.ctypes.data, *array.shape], np.int64)
        else:
            yield np.array(value, SCALARS.get(kind, "float64")).reshape(width(kind)).view(np.int64)
