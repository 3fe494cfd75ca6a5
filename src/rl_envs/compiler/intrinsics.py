"""The engine's few uses of memory that Numba cannot express well, each as LLVM code and as plain Python."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.extending import _Intrinsic

from rl_envs.compiler.errors import RuleError
from rl_envs.compiler.jit import COMPILING
from rl_envs.compiler.layout import BLOCK, Array, Layout, Numbers, assembled, scalars_of, width
from rl_envs.compiler.records import (
    WORD,
    Parameters,
    Record,
    State,
    assemble,
    first_word,
    mark_as,
    numba_type,
    take_apart,
    word_at,
)


class _Either(_Intrinsic):  # type: ignore[misc]
    """Numba's own intrinsics refuse a call from Python, but views and experts call rules that use them."""

    def __call__(self, *args: Any) -> Any:
        return vars(self._defn)["plain"](*args)


def intrinsic_or(plain: Callable[..., Any], name: str = "") -> Callable[[Any], Any]:
    """`name` tells apart intrinsics that one function makes, since the compile cache knows them by name."""

    def decorate(definition: Any) -> Any:
        if not COMPILING:
            return plain
        definition.plain = plain
        either = _Either(definition.__name__ + name, definition)
        either._register()
        return either

    return decorate


def _clipped(builder: Any, value: Any, least: Any, most: Any) -> Any:
    value = builder.select(builder.fcmp_ordered(">", least, value), least, value)
    return builder.select(builder.fcmp_ordered("<", most, value), most, value)


def _check_index(context: Any, builder: Any, index: Any, length: Any) -> None:
    """As Numba does for an array, in a user's rule."""
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, length)


def row_start(context: Any, builder: Any, kind: Any, array: Any, row: Any, length: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(data, [builder.mul(row, WORD(length))], inbounds=True)


def row_reader(kind: Any, bound: float | None = None) -> Any:
    """An intrinsic for `(array, row) -> tuple`, where the array's rows hold the floats of that kind of tuple.

    Unlike indexing, it is known not to read the state's fields, so a phase that uses it can be vectorised.
    """
    length = width(kind)

    def plain(rows: Any, row: int) -> Any:
        numbers = rows.reshape(-1, length)[row]
        numbers = (numbers if bound is None else numbers.clip(-bound, bound)).tolist()
        return tuple(numbers) if isinstance(kind, Numbers) else assembled(iter(numbers), kind)

    @intrinsic_or(plain, f" {numba_type(kind)} {getattr(kind, '_fields', '')} {bound}")
    def read_row(typing: Any, rows: Any, row: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            size = context.make_array(rows)(context, builder, args[0]).nitems
            _check_index(context, builder, args[1], builder.udiv(size, WORD(length)))
            first = row_start(context, builder, rows, args[0], args[1], length)
            places = (builder.gep(first, [WORD(k)], inbounds=True) for k in range(length))
            loaded = (mark_as(builder, builder.load(place), Array) for place in places)
            numbers = [context.cast(builder, number, rows.dtype, types.float64) for number in loaded]
            if bound is not None:
                numbers = [_clipped(builder, number, number.type(-bound), number.type(bound)) for number in numbers]
            return assemble(context, builder, kind, iter(numbers))

        return numba_type(kind)(rows, types.int64), build

    assert set(scalars_of(kind)) == {float}, f"{kind} must be made of floats"
    return read_row


def item_reader(field: str) -> Any:
    """An intrinsic for `(w, k) -> w.field[k]`, for a tuple of floats. Numba's own lookup branches on each item."""

    @intrinsic_or(lambda owner, k: getattr(owner, field)[k], f" {field}")
    def read_item(typing: Any, owner: Any, k: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            _check_index(context, builder, args[1], WORD(width(owner.layout.kinds[field])))
            first, stride = first_word(builder, owner, args[0], field)
            return builder.load(word_at(builder, first, builder.mul(args[1], WORD(stride)), ir.DoubleType()))

        return types.float64(owner, types.int64), build

    return read_item


def flat(values: Any) -> list[Any]:
    """The numbers in a number or in a tuple, however deeply it is nested."""
    nested = isinstance(values, tuple | types.BaseTuple)
    return [number for item in values for number in flat(item)] if nested else [values]


def row_writer(where: str) -> Any:
    """An intrinsic for `(array, row, numbers, lows, highs)`. Numba's own loop over a tuple does not vectorise."""

    def plain(rows: Any, row: int, values: Any, low: Any, high: Any) -> None:
        rows.reshape(len(rows), -1)[row] = np.clip(flat(values), low, high)

    @intrinsic_or(plain)
    def write_row(typing: Any, rows: Any, row: Any, values: Any, low: Any, high: Any) -> Any:
        if not all(isinstance(kind, types.Number | types.Boolean) for kind in flat(values)):
            raise RuleError(where, f"it must return numbers, or take a third argument to fill; it returns {values}")
        if len(flat(values)) != len(low):
            raise RuleError(where, f"it returns {len(flat(values))} numbers, but the world declares {len(low)}")

        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            along, across = (BLOCK, 1) if rows.layout == "F" else (1, len(low))
            first = row_start(context, builder, rows, args[0], args[1], across)
            for k, (value, kind) in enumerate(take_apart(builder, args[2], values)):
                bounds = (builder.extract_value(numbers, k) for numbers in args[3:])
                value = _clipped(builder, context.cast(builder, value, kind, types.float64), *bounds)
                value = context.cast(builder, value, types.float64, rows.dtype)
                context.pack_value(builder, rows.dtype, value, builder.gep(first, [WORD(k * along)], inbounds=True))

        return types.void(rows, types.int64, values, low, high), build

    return write_row


def result_checker(where: str, wanted: str) -> Any:
    """An intrinsic that passes a rule's result on, and refuses to compile unless it is "nothing" or "an int"."""

    @intrinsic_or(lambda result: result)
    def check_result(typing: Any, result: Any) -> Any:
        if not isinstance(result, types.NoneType if wanted == "nothing" else types.Integer | types.Boolean):
            advice = "; to pay a reward, set s.reward" * (wanted == "nothing")
            raise RuleError(where, f"it must return {wanted}, but it returns {types.unliteral(result)}{advice}")
        return result(result), lambda context, builder, signature, args: args[0]

    return check_result


@intrinsic_or(lambda record: record)
def copy_to_stack(typing: Any, record: Record) -> Any:
    """Nothing can alias the copy, so LLVM keeps its fields in registers and vectorises."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # SIMD registers overflow onto the stack. Unaligned, each would straddle two cache lines, or even two pages.
        builder.function.attributes.alignstack = 64
        builder.function.attributes.add("noinline")  # Or the caller, whose stack is not aligned, could absorb it.
        copy = cgutils.alloca_once(builder, WORD, size=record.layout.size)
        cgutils.raw_memcpy(builder, copy, args[0], WORD(record.layout.size), 8, align=8)
        return copy

    return record(record), build


@intrinsic_or(lambda condition, this, that: this if condition else that)
def either(typing: Any, condition: Any, this: Record, that: Record) -> Any:
    """A copy of one of two records. A choice between their addresses would keep both out of registers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        copy = cgutils.alloca_once(builder, WORD, size=this.layout.size)
        for k in range(this.layout.size):
            words = (builder.load(word_at(builder, record, k)) for record in args[1:])
            builder.store(builder.select(args[0], *words), word_at(builder, copy, k))
        return copy

    return this(types.boolean, this, that), build


def _word_pairs(builder: Any, state: State, original: Any, copy: Any) -> Iterator[tuple[Any, Any]]:
    for k in range(state.layout.size):
        yield word_at(builder, builder.extract_value(original, 0), k * state.stride), word_at(builder, copy, k)


@intrinsic_or(lambda state: state)
def borrow(typing: Any, state: State) -> Any:
    """A copy of a state on the stack, where LLVM can keep its words in registers. It shares the state's arrays."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # The words stand there twice, so that `give_back` can tell which of them no rule assigns.
        size = state.layout.size
        copy = cgutils.alloca_once(builder, WORD, size=2 * size)
        for original, own in _word_pairs(builder, state, args[0], copy):
            word = mark_as(builder, builder.load(original), State)
            builder.store(word, own)
            builder.store(word, word_at(builder, own, size))
        return builder.insert_value(args[0], copy, 0)

    return State(state.layout, stride=1)(state), build


@intrinsic_or(lambda borrowed, state: None)
def give_back(typing: Any, borrowed: State, state: State) -> Any:
    """Stores a borrowed state's words, but for those that LLVM can prove, while compiling, to be as they were."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        bit = ir.IntType(1)
        is_known = builder.module.declare_intrinsic("llvm.is.constant.i1", fnty=ir.FunctionType(bit, [bit]))
        for original, own in _word_pairs(builder, state, args[1], builder.extract_value(args[0], 0)):
            word = builder.load(own)
            is_same = builder.icmp_signed("==", word, builder.load(word_at(builder, own, state.layout.size)))
            with builder.if_then(builder.not_(builder.and_(builder.call(is_known, [is_same]), is_same))):
                mark_as(builder, builder.store(word, original), State)

    return types.void(borrowed, state), build


@intrinsic_or(lambda array, index: None)
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Starts to load the cache line at a flat index. Past the array's end it does nothing."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        byte, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch.p0", fnty=ir.FunctionType(ir.VoidType(), [byte, *[number] * 3])
        )
        builder.call(hint, [builder.bitcast(line, byte), number(0), number(2), number(1)])

    return types.void(array, types.int64), build


def _place_in(builder: Any, record_type: Record, record: Any, table: str, block: Any, place: Any, rows: int) -> Any:
    """A pointer to an env's first word, in a table of shape (blocks, rows, BLOCK)."""
    words = builder.load(word_at(builder, record, record_type.layout.offsets[table], WORD.as_pointer()))
    return word_at(builder, word_at(builder, words, builder.mul(block, WORD(rows * BLOCK))), place)


def state_reader(state: Layout) -> Any:
    """An intrinsic for `(record, block, place) -> s`."""

    @intrinsic_or(lambda record, block, place: record.states[block * BLOCK + place], state.description)
    def state_at(typing: Any, record: Record, block: Any, place: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            words = _place_in(builder, record, args[0], "words", args[1], args[2], state.size)
            arrays = word_at(builder, args[0], record.layout.offsets["arrays"])
            return cgutils.pack_struct(
                builder, [words, arrays, builder.add(builder.mul(args[1], WORD(BLOCK)), args[2])]
            )

        return State(state)(record, types.int64, types.int64), build

    return state_at


@intrinsic_or(lambda record, block, place: record.parameters[block * BLOCK + place])
def parameters_at(typing: Any, record: Record, block: Any, place: Any) -> Any:
    """`w` for one env. A table with one block serves every block."""
    world = record.layout.kinds["world"]

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        members = [word_at(builder, args[0], record.layout.offsets["world"])]
        for table in ("actual", "nominal"):
            blocks = builder.load(word_at(builder, args[0], record.layout.offsets[table] + 1))
            block = builder.select(builder.icmp_signed(">", blocks, WORD(1)), args[1], WORD(0))
            members.append(_place_in(builder, record, args[0], table, block, args[2], world.own_size))
        return cgutils.pack_struct(builder, members)

    return Parameters(world)(record, types.int64, types.int64), build
