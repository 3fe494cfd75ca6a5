"""Functions that are one or two processor instructions when compiled, and operators for named tuples."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import float64, int64, types, uint64
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, overload

from rl_envs.compiler.jit import FLAGS
from rl_envs.compiler.layout import Bits

_DOUBLE, _WORD = ir.DoubleType(), ir.IntType(64)
_MANTISSA_BITS, _BIAS = 52, 1023


def unsigned(value: int) -> Bits:
    """The low 64 bits. As an index, it also spares Numba's test for a negative one."""
    return Bits(int(value) & 0xFFFF_FFFF_FFFF_FFFF)


def lowest_bit(bits: Bits) -> int:
    """The position of the lowest bit that is set, or 64 if none is."""
    return (bits & -bits).bit_length() - 1 if bits else 64


def top_fraction(bits: Bits) -> float:
    """The top 52 bits as a number in [0, 1)."""
    return (bits >> 12) * 2.0**-52


def exponent_of(x: float) -> float:
    """The whole number e for which 2^e ≤ x < 2^(e + 1)."""
    return float(math.frexp(x)[1] - 1)


def power_of_two(exponent: float) -> float:
    """For a whole number from −1022 to 1023."""
    return math.ldexp(1.0, int(exponent))


def multiply_add(a: float, b: float, c: float) -> float:
    """a × b + c. Compiled, it is rounded once, on every processor."""
    return a * b + c


def smaller(a: float, b: float) -> float:
    """The lesser of two floats that are not NaN. Unlike `min`, it is one instruction and vectorises in a loop."""
    return min(a, b)


def larger(a: float, b: float) -> float:
    """As `smaller`."""
    return max(a, b)


def _compile_to(function: Any, build: Any, *cases: Any) -> None:
    """Has Numba emit instructions in place of a call, which also spares it a function to compile."""
    infer_global(function)(type("Cases", (ConcreteTemplate,), {"cases": cases}))
    for case in cases:
        lower_builtin(function, *case.args)(lambda context, builder, signature, args: build(builder, *args))


def _llvm(name: str, *flags: str) -> Any:
    def build(builder: Any, *args: Any) -> Any:
        shape = ir.FunctionType(_DOUBLE, [_DOUBLE] * len(args))
        return builder.call(builder.module.declare_intrinsic(name, fnty=shape), args, fastmath=flags)

    return build


# AVX2 has no instruction that converts between 64-bit integers and floats, so these three move the bits themselves.
def _under_exponent(builder: Any, mantissa: Any, exponent: int) -> Any:
    """The float whose mantissa is given, less the power of two that it stands under."""
    number = builder.bitcast(builder.or_(mantissa, _WORD((_BIAS + exponent) << _MANTISSA_BITS)), _DOUBLE)
    return builder.fsub(number, _DOUBLE(2.0**exponent))


def _exponent_of(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _WORD), _WORD(_MANTISSA_BITS))
    return builder.fsub(_under_exponent(builder, biased, _MANTISSA_BITS), _DOUBLE(_BIAS))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    in_low_bits = builder.bitcast(builder.fadd(exponent, _DOUBLE(2.0**_MANTISSA_BITS + _BIAS)), _WORD)
    return builder.bitcast(builder.shl(in_low_bits, _WORD(_MANTISSA_BITS)), _DOUBLE)


_compile_to(top_fraction, lambda b, bits: _under_exponent(b, b.lshr(bits, _WORD(12)), 0), float64(uint64))
_compile_to(exponent_of, _exponent_of, float64(float64))
_compile_to(power_of_two, _power_of_two, float64(float64))
_compile_to(unsigned, lambda builder, bits: bits, uint64(int64), uint64(uint64))
_compile_to(lowest_bit, lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)), int64(uint64))
_compile_to(multiply_add, _llvm("llvm.fma.f64"), float64(float64, float64, float64))
_compile_to(smaller, _llvm("llvm.minnum.f64", "nnan", "nsz"), float64(float64, float64))
_compile_to(larger, _llvm("llvm.maxnum.f64", "nnan", "nsz"), float64(float64, float64))


def compile_arithmetic(vector: Any) -> None:
    """Lets compiled code use a named tuple's own +, −, and × and / by a number."""
    vector.__array_priority__ = -1  # Above a NumPy scalar's, so that in Python one times a vector is a vector.
    _compile_operator([operator.add, operator.iadd], vector.__add__, vector, vector)
    _compile_operator([operator.sub, operator.isub], vector.__sub__, vector, vector)
    _compile_operator([operator.neg], vector.__neg__, vector)
    _compile_operator([operator.mul, operator.imul], vector.__mul__, vector, float)
    _compile_operator([operator.mul], lambda factor, a: a * factor, float, vector)
    _compile_operator([operator.truediv, operator.itruediv], vector.__truediv__, vector, float)


def _compile_operator(operators: list[Any], method: Callable[..., Any], *operands: type) -> None:
    """Makes compiled code call `method` where the operands are these named tuples, or `float` for any number."""

    def fits(given: Any, wanted: type) -> bool:
        return (
            isinstance(given, types.Number | types.Boolean)
            if wanted is float
            else (isinstance(given, types.BaseNamedTuple) and given.instance_class is wanted)
        )

    for each in operators:
        overload(each, jit_options=FLAGS, strict=False)(
            lambda *given: method if all(map(fits, given, operands, strict=False)) else None
        )
