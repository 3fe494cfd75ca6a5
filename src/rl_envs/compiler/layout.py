"""Lays named fields out as rows of 8-byte words, which compiled code reads by name.

Each field has a *kind*: a scalar type, a NamedTuple of scalars or of such tuples, an `Array` or another `Layout`.
"""

import dataclasses
import functools
import math
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NewType, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

BLOCK = 64
"""Envs stored together: a field is BLOCK words in a row, so one SIMD instruction serves several envs."""

Bits = NewType("Bits", int)
"""An unsigned 64-bit integer."""

UNREADABLE: defaultdict[str, set[str]] = defaultdict(set)
"""For error messages: the attributes that were left out of each layout, by its description."""

SCALARS: dict[Any, str] = {float: "float64", int: "int64", bool: "int64", Bits: "uint64"}
_FORMATS: dict[Any, str] = {float: "d", int: "q", bool: "q", Bits: "Q"}


@dataclasses.dataclass(frozen=True)
class Array:
    """The kind of a C-ordered array. It is stored as its address and its shape."""

    dtype: str
    ndim: int = 1
    entity: Layout | None = None  # If given, the last axis holds the words of one entity with these fields.


@dataclasses.dataclass(frozen=True)
class Numbers:
    """The kind of a plain tuple of floats."""

    count: int


Floats = Annotated[NDArray[np.float64], Array("float64")]
"""An array of floats, as a field of a state or the result of a `@derived` method."""
Singles = Annotated[NDArray[np.float32], Array("float32")]
"""As `Floats`, in single precision."""
Ints = Annotated[NDArray[np.int64], Array("int64")]
"""As `Floats`, of whole numbers."""
Bytes = Annotated[NDArray[np.uint8], Array("uint8")]
"""As `Floats`, of whole numbers from 0 to 255."""
Flags = Annotated[NDArray[np.bool_], Array("bool")]
"""As `Floats`, of True and False."""
FloatRows = Annotated[NDArray[np.float64], Array("float64", 2)]
"""A table of floats, as the result of a `@derived` method."""
SingleRows = Annotated[NDArray[np.float32], Array("float32", 2)]
IntRows = Annotated[NDArray[np.int64], Array("int64", 2)]
"""As `FloatRows`, of whole numbers."""
ByteRows = Annotated[NDArray[np.uint8], Array("uint8", 2)]
"""As `FloatRows`, of whole numbers from 0 to 255."""


@dataclasses.dataclass(frozen=True)
class Layout:
    fields: tuple[tuple[str, Any], ...]
    own: tuple[str, ...] = ()  # The parameters of which each env may have its own value, in a table beside the record.
    arrays_apart: bool = False  # If so, its arrays take none of its words. A state's are found through the record.

    @functools.cached_property
    def kinds(self) -> dict[str, Any]:
        return dict(self.fields)

    @functools.cached_property
    def offsets(self) -> dict[str, int]:
        return _running_total(self._widths)

    @functools.cached_property
    def size(self) -> int:
        return sum(self._widths.values())

    @property
    def _widths(self) -> dict[str, int]:
        return {name: 0 if self.arrays_apart and isinstance(kind, Array) else width(kind) for name, kind in self.fields}

    @functools.cached_property
    def own_offsets(self) -> dict[str, int]:
        """Where each of `own`, and the `own` of each inner layout, starts in the table."""
        inner = {name: kind.own_size for name, kind in self.fields if isinstance(kind, Layout)}
        return _running_total({name: width(self.kinds[name]) for name in self.own} | inner)

    @functools.cached_property
    def own_size(self) -> int:
        inner = sum(kind.own_size for _, kind in self.fields if isinstance(kind, Layout))
        return inner + sum(width(self.kinds[name]) for name in self.own)

    @functools.cached_property
    def description(self) -> str:
        """Equal for two layouts exactly when compiled code can treat them alike."""
        return (
            str([(name, describe(kind)) for name, kind in self.fields]) + str(self.own) + " apart" * self.arrays_apart
        )

    @functools.cached_property
    def format(self) -> str:
        """For Python's `struct` module."""
        return "".join(format_of(kind) for _, kind in self.fields)

    @functools.cached_property
    def _hash(self) -> int:
        return hash(self.description)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return self.description

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, (self.fields, self.own, self.arrays_apart)  # Another process hashes text differently.


def _running_total(widths: dict[str, int]) -> dict[str, int]:
    return dict(zip(widths, np.cumsum([0, *widths.values()]).tolist(), strict=False))


@functools.cache
def parts_of(kind: Any) -> tuple[Any, ...]:
    """The kinds of a tuple's items. Anything else has none."""
    if isinstance(kind, Numbers):
        return (float,) * kind.count
    if not (isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")):
        return ()
    hints = get_type_hints(kind)
    return tuple(hints.get(name, float) for name in kind._fields)


@functools.cache
def scalars_of(kind: Any) -> tuple[Any, ...]:
    """A scalar, or all those in a tuple, however deeply it is nested."""
    return tuple(scalar for part in parts_of(kind) for scalar in scalars_of(part)) or (kind,)


def describe(kind: Any) -> str:
    return f"{kind}{getattr(kind, '_fields', '')}{[describe(part) for part in parts_of(kind)] or ''}"


def width(kind: Any) -> int:
    if isinstance(kind, Layout):
        return kind.size
    return 1 + kind.ndim if isinstance(kind, Array) else len(scalars_of(kind))


def format_of(kind: Any) -> str:
    if isinstance(kind, Layout):
        return kind.format
    return "q" * width(kind) if isinstance(kind, Array) else "".join(map(_FORMATS.__getitem__, scalars_of(kind)))


def kind_of(annotation: Any) -> Any:
    """How a value with this annotation is stored, or None where compiled code cannot read it."""
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0] if isinstance(annotation.__metadata__[0], Array) else None
    if get_args(annotation) == (float, type(None)):
        return float  # None is stored as NaN.
    if not isinstance(annotation, type | NewType):
        return None
    if all(isinstance(scalar, type | NewType) and scalar in SCALARS for scalar in scalars_of(annotation)):
        return annotation
    return layout_of(annotation) if dataclasses.is_dataclass(annotation) else None


def layout_of(cls: Any) -> Layout:
    """The annotated attributes of a class that compiled code can read. A class may say for itself, by `layout`."""
    return cls.record_layout() if hasattr(cls, "record_layout") else _annotated_layout(cls)


@functools.cache
def _annotated_layout(cls: Any) -> Layout:
    return layout_from(get_type_hints(cls, include_extras=True))


def layout_from(hints: dict[str, Any], own: tuple[str, ...] = ()) -> Layout:
    kinds = {name: kind_of(hint) for name, hint in hints.items()}
    fields = tuple((name, kind) for name, kind in kinds.items() if kind is not None)
    layout = Layout(fields, own)
    UNREADABLE[layout.description].update(name for name, kind in kinds.items() if kind is None)
    return layout


def flattened(value: Any, kind: Any) -> Iterator[Any]:
    """The scalars in a value of a scalar or a tuple kind."""
    if parts := parts_of(kind):
        for item, part in zip(value, parts, strict=True):
            yield from flattened(item, part)
    else:
        yield (math.nan if value is None else value) if kind is float else int(value)


def assembled(scalars: Iterator[Any], kind: Any) -> Any:
    """The inverse of `flattened`."""
    parts = parts_of(kind)
    return kind(*(assembled(scalars, part) for part in parts)) if parts else kind(next(scalars))


class Packed:
    """An object's fields as words. It keeps alive the arrays whose addresses it holds.

    `locate` gives the address at which compiled code is to find an array.
    """

    def __init__(self, source: Any, layout: Layout, locate: Callable[[Any], int] = lambda a: a.ctypes.data) -> None:
        self.arrays: list[NDArray[Any]] = []
        self._locate = locate
        self.words = np.frombuffer(
            bytearray(struct.pack(f"={layout.format}", *self._scalars(source, layout))), np.int64
        )
        self.address: int = self.words.ctypes.data

    def _scalars(self, source: Any, layout: Layout) -> list[Any]:
        scalars: list[Any] = []
        for name, kind in layout.fields:
            value = getattr(source, name)
            if isinstance(kind, Layout):
                scalars += self._scalars(value, kind)
            elif isinstance(kind, Array):
                array = np.ascontiguousarray(value, kind.dtype)
                if array.ndim != kind.ndim:
                    raise ValueError(
                        f"{name} is annotated as an array with {kind.ndim} axes, but has shape {array.shape}"
                    )
                self.arrays.append(array)
                scalars += self._locate(array), *array.shape
            else:
                scalars += flattened(value, kind)
        return scalars
