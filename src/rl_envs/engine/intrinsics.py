"""The kernel's few steps that Numba cannot express well, each as LLVM code and as plain Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import TypingError, types
from numba.core import cgutils
from numba.extending import intrinsic

from rl_envs.engine.jit import COMPILING
from rl_envs.engine.layout import BLOCK, Layout
from rl_envs.engine.records import WORD, Lane, Record, word_at


def _intrinsic_or(plain: Callable[..., Any]) -> Callable[[Any], Any]:
    return intrinsic if COMPILING else lambda _: plain


def _clipped(builder: Any, value: Any, least: Any, most: Any) -> Any:
    value = builder.select(builder.fcmp_ordered(">", least, value), least, value)
    return builder.select(builder.fcmp_ordered("<", most, value), most, value)


def row_reader(length: int) -> Any:
    """An intrinsic for `(flat array, row) -> tuple`, which clips each number to [−1, 1]."""

    @_intrinsic_or(lambda flat, row: tuple(flat.reshape(-1, length)[row].clip(-1, 1).tolist()))
    def read_row(typing: Any, flat: Any, row: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = _row_start(context, builder, flat, args[0], args[1], length)
            numbers = [builder.load(builder.gep(first, [WORD(k)], inbounds=True)) for k in range(length)]
            clipped = [_clipped(builder, number, number.type(-1), number.type(1)) for number in numbers]
            return context.make_tuple(builder, signature.return_type, clipped)

        return types.UniTuple(types.float64, length)(flat, types.int64), build

    return read_row


def _row_start(context: Any, builder: Any, kind: Any, array: Any, row: Any, length: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(data, [builder.mul(row, WORD(length))], inbounds=True)


def _store_row(rows: Any, row: int, values: Any, low: Any, high: Any) -> None:
    rows[row] = np.clip(values, low, high)


@_intrinsic_or(lambda record: record)
def copy_to_stack(typing: Any, record: Record) -> Any:
    """Nothing can alias the copy, so LLVM keeps its fields in registers and vectorises."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        copy = cgutils.alloca_once(builder, WORD, size=record.layout.size)
        cgutils.raw_memcpy(builder, copy, args[0], WORD(record.layout.size), 8, align=8)
        return copy

    return record(record), build


@_intrinsic_or(_store_row)
def store_row(typing: Any, rows: Any, row: Any, values: Any, low: Any, high: Any) -> Any:
    """Numba's own loop over a tuple does not vectorise."""
    if len(values) != len(low):
        raise TypingError(f"observe returns {len(values)} numbers, but the world has {len(low)} columns")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = _row_start(context, builder, rows, args[0], args[1], len(values))
        for k, kind in enumerate(values):
            value, least, most = (builder.extract_value(numbers, k) for numbers in args[2:])
            value = _clipped(builder, context.cast(builder, value, kind, types.float64), least, most)
            builder.store(builder.fptrunc(value, ir.FloatType()), builder.gep(first, [WORD(k)], inbounds=True))

    return types.void(rows, types.int64, values, low, high), build


@_intrinsic_or(lambda array, index: None)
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


@_intrinsic_or(lambda lane: lane.wipe())
def wipe(typing: Any, lane: Lane) -> Any:
    """Zeroes every word of a lane but its first."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for word in range(1, lane.layout.size):
            builder.store(WORD(0), word_at(builder, builder.extract_value(args[0], 0), word * BLOCK))

    return types.void(lane), build


def lane_reader(state: Layout) -> Any:
    """An intrinsic for `(batch, block, place) -> lane`."""

    @_intrinsic_or(lambda batch, block, place: batch.lanes[block * BLOCK + place])
    def lane_at(typing: Any, batch: Record, block: Any, place: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            record, block, place = args
            words = builder.load(word_at(builder, record, batch.layout.offsets["words"], WORD.as_pointer()))
            block_words = word_at(builder, words, builder.mul(block, WORD(state.size * BLOCK)))
            lane = cgutils.create_struct_proxy(Lane(state))(context, builder)
            lane.words = word_at(builder, block_words, place)
            lane.arrays = word_at(builder, record, batch.layout.offsets["arrays"])
            lane.index = builder.add(builder.mul(block, WORD(BLOCK)), place)
            return lane._getvalue()

        return Lane(state)(batch, types.int64, types.int64), build

    return lane_at
