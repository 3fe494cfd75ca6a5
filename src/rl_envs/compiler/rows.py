"""Room on the stack for a block's numbers, and the turning of its observations from columns into each env's row."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from rl_envs.compiler.intrinsics import intrinsic_or, row_start
from rl_envs.compiler.layout import BLOCK
from rl_envs.compiler.records import WORD

SIDE = 8  # Numbers are turned from columns into rows in squares of this size.


def room_maker(*shape: int) -> Any:
    """An intrinsic for `(like) -> array` on the stack, with that array's dtype. It is in Fortran order."""

    @intrinsic_or(lambda like: np.empty(shape, like.dtype, "F"), f" {shape}")
    def make_room(typing: Any, like: Any) -> Any:
        kind = types.Array(like.dtype, len(shape), "F" if len(shape) > 1 else "C")

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            item = context.get_data_type(like.dtype)
            array, size = context.make_array(kind)(context, builder), context.get_abi_sizeof(item)
            data = cgutils.alloca_once(builder, item, size=math.prod(shape))
            sides, strides = list(map(WORD, shape)), [WORD(size * math.prod(shape[:k])) for k in range(len(shape))]
            context.populate_array(array, data=data, shape=sides, strides=strides, itemsize=WORD(size), meminfo=None)
            return array._getvalue()

        return kind(like), build

    return make_room


def square_copier(width: int) -> Any:
    """An intrinsic for `(columns, place, rows, env)` that copies SIDE envs. `width` is at least SIDE."""

    def plain(columns: Any, place: int, rows: Any, env: int) -> None:
        rows.reshape(len(rows), -1)[env : env + SIDE] = columns[place : place + SIDE]

    @intrinsic_or(plain, f" {width}")
    def copy_squares(typing: Any, columns: Any, place: Any, rows: Any, env: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            source = builder.gep(context.make_array(columns)(context, builder, args[0]).data, [args[1]])
            target = row_start(context, builder, rows, args[2], args[3], width)
            vector = ir.VectorType(context.get_data_type(rows.dtype), SIDE)

            def at(first: Any, offset: int) -> Any:
                return builder.bitcast(builder.gep(first, [WORD(offset)]), vector.as_pointer())

            for left in (*range(0, width - SIDE, SIDE), width - SIDE):  # The last square overlaps the one before.
                square = [builder.load(at(source, (left + k) * BLOCK), align=1) for k in range(SIDE)]
                for k, row in enumerate(_transposed(builder, square)):
                    builder.store(row, at(target, k * width + left), align=1)

        return types.void(columns, types.int64, rows, types.int64), build

    return copy_squares


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Three rounds of a perfect shuffle, as of playing cards, transpose eight vectors of eight."""
    half, indices = SIDE // 2, ir.VectorType(ir.IntType(32), SIDE)
    masks = [indices([first + k // 2 + SIDE * (k % 2) for k in range(SIDE)]) for first in (0, half)]
    for _ in range(3):
        vectors = [builder.shuffle_vector(vectors[k], vectors[k + half], mask) for k in range(half) for mask in masks]
    return vectors
