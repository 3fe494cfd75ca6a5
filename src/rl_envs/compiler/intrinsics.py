"""Passes numbers to and from rules where Numba cannot do it well. Each way is both LLVM code and plain Python."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.extending import _Intrinsic

from rl_envs.compiler.errors import RuleError
from rl_envs.compiler.jit import COMPILING
from rl_envs.compiler.layout import BLOCK, Array, Numbers, assembled, scalars_of, width
from rl_envs.compiler.records import (
    WORD,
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
