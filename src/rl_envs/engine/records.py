"""Teaches Numba to compile `world.gravity` and `state.x = ...` to plain loads and stores.

Without the compiler these are ordinary Python objects, and none of this runs.
"""

from __future__ import annotations

import hashlib
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox

from rl_envs.engine.layout import BLOCK, SCALARS, Array, Layout, Numbers, is_tuple, width

WORD = ir.IntType(64)


class Fields(types.Type):
    stride = 1

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        tag = hashlib.sha256(layout.description.encode()).hexdigest()[:12]
        super().__init__(f"{type(self).__name__}_{tag}")


class Record(Fields):
    """Packed constants: a pointer to consecutive words."""


class Lane(Fields):
    """One lane's state: a pointer into its block, and its row of each per-lane array."""

    stride = BLOCK


@register_model(Record)
class RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, record: Record) -> None:
        super().__init__(manager, record, WORD.as_pointer())


@register_model(Lane)
class LaneModel(models.StructModel):
    def __init__(self, manager: Any, lane: Lane) -> None:
        words = types.CPointer(types.int64)
        super().__init__(manager, lane, [("words", words), ("arrays", words), ("index", types.int64)])


@unbox(Record)
def _from_address(record: Record, address: Any, c: Any) -> Any:
    return NativeValue(c.builder.inttoptr(c.pyapi.long_as_longlong(address), WORD.as_pointer()))


def numba_type(kind: Any) -> Any:
    if isinstance(kind, Layout):
        return Record(kind)
    if isinstance(kind, Array):
        return types.Array(from_dtype(np.dtype(kind.dtype)), kind.ndim, "C")
    if isinstance(kind, Numbers):
        return types.UniTuple(types.float64, kind.count)
    if is_tuple(kind):
        return types.NamedUniTuple(types.float64, width(kind), kind)
    return types.boolean if kind is bool else from_dtype(np.dtype(SCALARS[kind]))


@infer_getattr
class FieldTypes(AttributeTemplate):
    key = Fields

    def generic_resolve(self, owner: Fields, name: str) -> Any:
        return numba_type(owner.layout.kinds[name]) if name in owner.layout.kinds else None


def word_at(builder: Any, words: Any, offset: Any, as_type: Any = WORD) -> Any:
    index = WORD(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(words, [index], inbounds=True), as_type.as_pointer())


def _slots(builder: Any, owner: Fields, value: Any, name: str, as_type: Any) -> list[Any]:
    words = builder.extract_value(value, 0) if isinstance(owner, Lane) else value
    first, count = owner.layout.offsets[name], width(owner.layout.kinds[name])
    return [word_at(builder, words, (first + k) * owner.stride, as_type) for k in range(count)]


def _array(context: Any, builder: Any, kind: Array, words: Any, row: Any = None) -> Any:
    """The array described at `words`, or one row of it."""
    array = context.make_array(numba_type(kind))(context, builder)
    data = builder.load(word_at(builder, words, 0, array.data.type))
    first = 1 if row is None else 2
    shape = [builder.load(word_at(builder, words, first + axis)) for axis in range(kind.ndim)]
    strides = [WORD(np.dtype(kind.dtype).itemsize)]
    for extent in reversed(shape):
        strides.insert(0, builder.mul(strides[0], extent))
    if row is not None:
        data = cgutils.pointer_add(builder, data, builder.mul(row, strides[0]))
    context.populate_array(array, data=data, shape=shape, strides=strides[1:], itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@lower_getattr_generic(Fields)
def _read(context: Any, builder: Any, owner: Fields, value: Any, name: str) -> Any:
    kind = owner.layout.kinds[name]
    if isinstance(kind, Array) and isinstance(owner, Lane):
        words = word_at(builder, builder.extract_value(value, 1), lane_arrays(owner.layout).offsets[name])
        return _array(context, builder, kind, words, row=builder.extract_value(value, 2))
    if isinstance(kind, Array | Layout):
        words = word_at(builder, value, owner.layout.offsets[name])
        return _array(context, builder, kind, words) if isinstance(kind, Array) else words
    stored = ir.DoubleType() if kind is float or is_tuple(kind) else WORD
    loaded = [builder.load(slot) for slot in _slots(builder, owner, value, name, stored)]
    if is_tuple(kind):
        return context.make_tuple(builder, numba_type(kind), loaded)
    return builder.icmp_signed("!=", loaded[0], WORD(0)) if kind is bool else loaded[0]


@lower_setattr_generic(Fields)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner, given = signature.args
    kind = owner.layout.kinds[name]
    value = context.cast(builder, args[1], given, numba_type(kind))
    if isinstance(kind, Array):
        if isinstance(owner, Lane):
            raise TypeError(f"assign to the items of state.{name}, not to the array itself")
        array = context.make_array(numba_type(kind))(context, builder, value)
        parts = [builder.ptrtoint(array.data, WORD), *cgutils.unpack_tuple(builder, array.shape)]
    elif is_tuple(kind):
        parts = cgutils.unpack_tuple(builder, value)
    else:
        parts = [builder.zext(value, WORD) if kind is bool else value]
    for part, slot in zip(parts, _slots(builder, owner, args[0], name, parts[0].type), strict=True):
        builder.store(part, slot)


def lane_arrays(state: Layout) -> Layout:
    """The state's array fields, each with a leading axis for the lane."""
    arrays = [(name, kind) for name, kind in state.fields if isinstance(kind, Array)]
    return Layout(tuple((name, Array(kind.dtype, kind.ndim + 1)) for name, kind in arrays))
