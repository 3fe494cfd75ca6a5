"""Teaches Numba to compile `w.gravity` and `s.x = ...` to plain loads and stores.

Without the compiler these are ordinary Python objects, and none of this runs.
"""

import hashlib
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox

from rl_envs.compiler.layout import BLOCK, SCALARS, Array, Layout, Numbers, parts_of, scalars_of

WORD = ir.IntType(64)
_WORDS = types.CPointer(types.int64)

BY_NAME: weakref.WeakValueDictionary[str, Fields] = weakref.WeakValueDictionary()
"""Numba's errors give only a type's name."""


class Fields(types.Type):
    def __init__(self, layout: Layout, variety: str = "") -> None:
        self.layout = layout
        digest = hashlib.sha256((layout.description + variety).encode()).hexdigest()
        super().__init__(f"{type(self).__name__}_{digest[:12]}")
        BY_NAME.setdefault(self.name, self)

    @property
    def key(self) -> Any:
        return self.name, self.layout


class Record(Fields):
    """A pointer to consecutive words."""


class Entity(Record):
    """One of a state's `Many`."""


class State(Fields):
    """One env's state: a pointer to its words, which are `stride` apart, and its row of each of the state's arrays."""

    def __init__(self, layout: Layout, stride: int = BLOCK) -> None:
        self.stride = stride
        super().__init__(layout, str(stride))


class Parameters(Fields):
    """One env's parameters: the record that all share, and its places in the tables of actual and nominal values."""


@register_model(Record)
class RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, record: Record) -> None:
        super().__init__(manager, record, WORD.as_pointer())


@register_model(Entity)
class EntityModel(RecordModel):
    """An array holds the words themselves, and gives out pointers to them."""

    def get_data_type(self) -> Any:
        return ir.ArrayType(WORD, self.fe_type.layout.size)

    def as_data(self, builder: Any, value: Any) -> Any:
        return builder.load(builder.bitcast(value, self.get_data_type().as_pointer()))

    def load_from_data_pointer(self, builder: Any, pointer: Any, align: Any = None) -> Any:
        return builder.bitcast(pointer, self.get_value_type())


class _PointersModel(models.StructModel):
    """LLVM is told how many words can be read behind each pointer.

    It can then load both sides of an `if` or an `and` and pick one, which is what lets plain rules be vectorised.
    """

    readable: tuple[int, ...]

    def from_argument(self, builder: Any, arguments: Any) -> Any:
        for argument, words in zip(arguments, self.readable, strict=False):
            if isinstance(argument, ir.Argument) and words > 0:
                argument.attributes.dereferenceable, argument.attributes.align = 8 * words, 8
        return super().from_argument(builder, arguments)


@register_model(State)
class StateModel(_PointersModel):
    def __init__(self, manager: Any, state: State) -> None:
        super().__init__(manager, state, [("words", _WORDS), ("arrays", _WORDS), ("index", types.int64)])
        self.readable = ((state.layout.size - 1) * state.stride + 1, state_arrays(state.layout).size)


@register_model(Parameters)
class ParametersModel(_PointersModel):
    def __init__(self, manager: Any, parameters: Parameters) -> None:
        super().__init__(manager, parameters, [("record", _WORDS), ("actual", _WORDS), ("nominal", _WORDS)])
        self.readable = (parameters.layout.size, *[(parameters.layout.own_size - 1) * BLOCK + 1] * 2)


@unbox(Record)
def _from_address(record: Record, address: Any, c: Any) -> Any:
    return NativeValue(c.builder.inttoptr(c.pyapi.long_as_longlong(address), WORD.as_pointer()))


def numba_type(kind: Any) -> Any:
    if isinstance(kind, Layout):
        return Record(kind)
    if isinstance(kind, Array):
        if kind.entity:
            return types.Array(Entity(kind.entity), kind.ndim - 1, "C")
        return types.Array(from_dtype(np.dtype(kind.dtype)), kind.ndim, "C")
    if parts := parts_of(kind):
        return types.BaseTuple.from_types(list(map(numba_type, parts)), None if isinstance(kind, Numbers) else kind)
    return types.boolean if kind is bool else from_dtype(np.dtype(SCALARS[kind]))


def field_type(owner: Fields, name: str) -> Any:
    if name not in owner.layout.kinds:
        return owner if name == "nominal" and not isinstance(owner, State | Entity) else None
    kind = owner.layout.kinds[name]
    if isinstance(owner, Parameters) and isinstance(kind, Array | Layout):
        return Parameters(kind) if isinstance(kind, Layout) else numba_type(kind).copy(readonly=True)
    return numba_type(kind)


@infer_getattr
class FieldTypes(AttributeTemplate):
    key = Fields

    def generic_resolve(self, owner: Fields, name: str) -> Any:
        return field_type(owner, name)


def word_at(builder: Any, words: Any, offset: Any, as_type: Any = WORD) -> Any:
    index = WORD(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(words, [index], inbounds=True), as_type.as_pointer())


def first_word(builder: Any, owner: Fields, value: Any, name: str) -> tuple[Any, int]:
    """A pointer to a field's first word, and how many words apart its others are."""
    first, stride = owner.layout.offsets[name], 1
    if isinstance(owner, State):
        value, stride = builder.extract_value(value, 0), owner.stride
    elif isinstance(owner, Parameters) and name in owner.layout.own:
        value, first, stride = builder.extract_value(value, 1), owner.layout.own_offsets[name], BLOCK
    elif isinstance(owner, Parameters):
        value = builder.extract_value(value, 0)
    return word_at(builder, value, first * stride), stride


def _slots(builder: Any, owner: Fields, value: Any, name: str, word_types: list[Any]) -> list[Any]:
    """A pointer to each of a field's words."""
    first, stride = first_word(builder, owner, value, name)
    return [word_at(builder, first, k * stride, word_type) for k, word_type in enumerate(word_types)]


def _word_types(kind: Any) -> list[Any]:
    return [ir.DoubleType() if scalar is float else WORD for scalar in scalars_of(kind)]


def assemble(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """A scalar or a tuple, from its words."""
    if parts := parts_of(kind):
        return context.make_tuple(
            builder, numba_type(kind), [assemble(context, builder, part, words) for part in parts]
        )
    return builder.icmp_signed("!=", next(words), WORD(0)) if kind is bool else next(words)


def take_apart(builder: Any, value: Any, value_type: Any) -> Iterator[tuple[Any, Any]]:
    """Each scalar in a value, with its type."""
    if isinstance(value_type, types.BaseTuple):
        for item, item_type in zip(cgutils.unpack_tuple(builder, value), value_type, strict=True):
            yield from take_apart(builder, item, item_type)
    else:
        yield value, value_type


def _array(context: Any, builder: Any, array_type: Any, words: Any, row: Any = None) -> Any:
    """The array described at `words`, or one row of it."""
    array = context.make_array(array_type)(context, builder)
    data = builder.load(word_at(builder, words, 0, array.data.type))
    first = 1 if row is None else 2
    shape = [builder.load(word_at(builder, words, first + axis)) for axis in range(array_type.ndim)]
    strides = [WORD(context.get_abi_sizeof(context.get_data_type(array_type.dtype)))]
    for extent in reversed(shape):
        strides.insert(0, builder.mul(strides[0], extent))
    if row is not None:
        data = cgutils.pointer_add(builder, data, builder.mul(row, strides[0]))
    context.populate_array(array, data=data, shape=shape, strides=strides[1:], itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@lower_getattr_generic(Fields)
def _read(context: Any, builder: Any, owner: Fields, value: Any, name: str) -> Any:
    layout = owner.layout
    if name not in layout.kinds:  # `nominal`. A plain record holds nominal values already.
        return value if isinstance(owner, Record) else builder.insert_value(value, builder.extract_value(value, 2), 1)
    kind = layout.kinds[name]
    if not isinstance(kind, Array | Layout):
        slots = _slots(builder, owner, value, name, _word_types(kind))
        words = (mark_as(builder, builder.load(slot), type(owner)) for slot in slots)
        return assemble(context, builder, kind, words)
    if isinstance(owner, State):
        words = word_at(builder, builder.extract_value(value, 1), state_arrays(layout).offsets[name])
        return _array(context, builder, field_type(owner, name), words, row=builder.extract_value(value, 2))
    (start,) = _slots(builder, owner, value, name, [WORD])
    if isinstance(kind, Array):
        return _array(context, builder, field_type(owner, name), start)
    if isinstance(owner, Record):
        return start
    tables = [word_at(builder, builder.extract_value(value, k), layout.own_offsets[name] * BLOCK) for k in (1, 2)]
    return cgutils.pack_struct(builder, [start, *tables])


@lower_setattr_generic(Fields)
def write_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner, given = signature.args
    kind = owner.layout.kinds[name]
    if isinstance(kind, Array):
        array = context.make_array(given)(context, builder, args[1])
        words = [builder.ptrtoint(array.data, WORD), *cgutils.unpack_tuple(builder, array.shape)]
    else:
        words = []
        for (value, its_type), scalar in zip(take_apart(builder, args[1], given), scalars_of(kind), strict=True):
            word = context.cast(builder, value, its_type, numba_type(scalar))
            words.append(builder.zext(word, WORD) if scalar is bool else word)
    for word, slot in zip(words, _slots(builder, owner, args[0], name, [word.type for word in words]), strict=True):
        mark_as(builder, builder.store(word, slot), type(owner))


def mark_as(builder: Any, access: Any, region: type) -> Any:
    """Tells LLVM that states, parameters and arrays never overlap. A plain record may be part of any of them."""
    if region in (Record, Entity):
        return access
    module = builder.module
    node = module.add_metadata([region.__name__, module.add_metadata(["rl_envs"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, WORD(0)]))
    return access


def state_arrays(state: Layout) -> Layout:
    """The state's array fields, each with a leading axis for the env."""
    arrays = [(name, kind) for name, kind in state.fields if isinstance(kind, Array)]
    return Layout(tuple((name, Array(kind.dtype, kind.ndim + 1)) for name, kind in arrays))
