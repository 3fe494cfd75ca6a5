"""Finds an env's state and parameters in the record, and moves words to where the processor reaches them sooner."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from rl_envs.compiler.intrinsics import intrinsic_or
from rl_envs.compiler.layout import BLOCK, Layout
from rl_envs.compiler.records import (
    WORD,
    Parameters,
    Record,
    State,
    mark_as,
    word_at,
)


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
