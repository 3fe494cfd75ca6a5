"""Packs: a few neighbouring pixels' numbers, worked on by one instruction.

Code that uses them reads like NumPy, and in plain Python a pack is a short array. Numba's own vectoriser suits long
loops, but most things in a small picture are only a few pixels wide.
"""

import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from rl_envs.compiler.jit import COMPILING

Pack = Any
"""Of float32, of int32 or of bools. A plain number can stand in for a pack of equal ones."""

WIDTH = 16 if COMPILING else 256  # Plain Python pays for each operation, and not for each number.


def ramp() -> Pack:
    """0, 1, 2 and so on."""
    return np.arange(WIDTH, dtype=np.float32)


def load(numbers: Any, first: int) -> Pack:
    return numbers[first : first + WIDTH].copy()


def store(numbers: Any, first: int, pack: Pack) -> None:
    numbers[first : first + WIDTH] = pack


def where(condition: Pack, a: Pack, b: Pack) -> Pack:
    return np.where(condition, a, b)


def least(a: Pack, b: Pack) -> Pack:
    return np.where(a < b, a, b)


def most(a: Pack, b: Pack) -> Pack:
    return np.where(a > b, a, b)


def root(a: Pack) -> Pack:
    return np.sqrt(a)


def rounded(a: Pack) -> Pack:
    return np.rint(a)


def whole(a: Pack) -> Pack:
    """Integers, with the fractions dropped."""
    return a.astype(np.int32)


def anywhere(condition: Pack) -> bool:
    return bool(condition.any())


class _PackType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Pack({item})")


_FLOATS, _INTS, _BOOLS = map(_PackType, (types.float32, types.int32, types.boolean))
_INT = ir.IntType(32)


@register_model(_PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: _PackType) -> None:
        super().__init__(manager, pack, ir.VectorType(manager.lookup(pack.item).get_value_type(), WIDTH))


def _common(*kinds: Any) -> _PackType:
    items = [getattr(kind, "item", kind) for kind in kinds]
    if any(isinstance(item, types.Float) for item in items):
        return _FLOATS
    return _INTS if any(isinstance(item, types.Integer) for item in items) else _BOOLS


def _converted(context: Any, builder: Any, value: Any, kind: Any, wanted: _PackType) -> Any:
    vector = context.get_value_type(wanted)
    if isinstance(kind, _PackType):
        return value if kind == wanted else builder.sitofp(value, vector)
    first = builder.insert_element(vector(None), context.cast(builder, value, kind, wanted.item), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))


def _declare(function: Any, result: Callable[..., Any], build: Any, *patterns: tuple[Any, ...]) -> None:
    """`result` gives the type that the function returns for its arguments' types, which fit one of the patterns."""

    def generic(self: Any, kinds: Any, keywords: Any) -> Any:
        fits = any(len(kinds) == len(p) and all(map(isinstance, kinds, p, strict=True)) for p in patterns)
        return result(*kinds)(*kinds) if fits else None

    infer_global(function)(type("Packs", (AbstractTemplate,), {"generic": generic}))
    for pattern in patterns:
        lower_builtin(function, *pattern)(build)


def _each(function: Any, count: int, on_floats: Any, on_ints: Any = None, result: Any = None) -> None:
    """Declares a function of each number of its packs. `on_floats` and `on_ints` emit its instructions."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = _common(*signature.args)
        packs = (_converted(context, builder, *arg, kind) for arg in zip(args, signature.args, strict=True))
        return (on_floats if kind == _FLOATS else on_ints)(builder, *packs)

    patterns = [p for p in itertools.product((_PackType, types.Number), repeat=count) if _PackType in p]
    _declare(function, lambda *kinds: result or _common(*kinds), build, *patterns)


def _arithmetic(name: str) -> Any:
    # "contract" lets LLVM fuse a multiplication with the addition after it.
    return lambda builder, *packs: getattr(builder, name)(*packs, flags=["contract"])


def _comparison(sign: str, method: Any) -> Any:
    return lambda builder, a, b: method(builder, sign, a, b)


def _choice(sign: str) -> Any:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _llvm(name: str) -> Any:
    def build(builder: Any, a: Any) -> Any:
        shape = ir.FunctionType(a.type, [a.type])
        return builder.call(builder.module.declare_intrinsic(f"llvm.{name}.v{WIDTH}f32", fnty=shape), [a])

    return build


def _any_set(builder: Any, bools: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(bools, bits), bits(0))


def _build_where(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    sides = zip(args[1:], signature.args[1:], strict=True)
    return builder.select(args[0], *(_converted(context, builder, *side, signature.return_type) for side in sides))


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    item = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
    return builder.bitcast(item, context.get_value_type(_PackType(array.dtype)).as_pointer())


def _build_store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pack = _converted(context, builder, args[2], signature.args[2], _PackType(signature.args[0].dtype))
    builder.store(pack, _pointer(context, builder, signature, args), align=4)
    return context.get_dummy_value()


_B = ir.IRBuilder
_each(operator.add, 2, _arithmetic("fadd"), _B.add)
_each(operator.sub, 2, _arithmetic("fsub"), _B.sub)
_each(operator.mul, 2, _arithmetic("fmul"), _B.mul)
_each(operator.truediv, 2, _B.fdiv)
_each(operator.neg, 1, _B.fneg)
_each(operator.and_, 2, None, _B.and_)
_each(operator.or_, 2, None, _B.or_)
_each(operator.lshift, 2, None, _B.shl)
_each(operator.rshift, 2, None, _B.ashr)
for _operator, _sign in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")):
    _each(_operator, 2, _comparison(_sign, _B.fcmp_ordered), _comparison(_sign, _B.icmp_signed), _BOOLS)
_each(least, 2, _choice("<"))
_each(most, 2, _choice(">"))
_each(abs, 1, _llvm("fabs"))
_each(root, 1, _llvm("sqrt"))
_each(rounded, 1, _llvm("rint"))
_each(whole, 1, lambda builder, a: builder.fptosi(a, ir.VectorType(_INT, WIDTH)), result=_INTS)
_each(anywhere, 1, None, _any_set, types.boolean)
_declare(where, lambda _, a, b: _common(a, b), _build_where, (_PackType, types.Type, types.Type))
# The same functions of plain numbers, so that one piece of geometry serves a single ray too.
for _function, _build, _pattern in (
    (least, _choice("<"), (types.Float, types.Float)),
    (most, _choice(">"), (types.Float, types.Float)),
    (where, _B.select, (types.Boolean, types.Float, types.Float)),
    (
        root,
        lambda builder, a: builder.call(builder.module.declare_intrinsic("llvm.sqrt", [a.type]), [a]),
        (types.Float,),
    ),
):
    _declare(_function, lambda *kinds: kinds[-1], lambda _, builder, __, args, f=_build: f(builder, *args), _pattern)
_declare(ramp, lambda: _FLOATS, lambda *_: ir.VectorType(ir.FloatType(), WIDTH)(list(range(WIDTH))), ())
_declare(
    load,
    lambda array, first: _PackType(array.dtype),
    lambda context, builder, *call: builder.load(_pointer(context, builder, *call), align=4),
    (types.Array, types.Integer),
)
_declare(store, lambda *_: types.void, _build_store, (types.Array, types.Integer, types.Type))
