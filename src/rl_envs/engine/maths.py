"""Scalar helpers for rules, written so that LLVM can vectorise them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64, int64, uint64
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin

from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Bits


def unsigned(value: int) -> Bits:
    """The low 64 bits. As an index, it also spares Numba's test for a negative one."""
    return Bits(int(value) & 0xFFFF_FFFF_FFFF_FFFF)


def lowest_bit(bits: Bits) -> int:
    """The position of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


def top_fraction(bits: Bits) -> float:
    """The top 52 bits as a number in [0, 1)."""
    return (bits >> 12) * 2.0**-52


def multiply_add(a: float, b: float, c: float) -> float:
    """a × b + c, as one instruction where the processor has it."""
    return a * b + c


def smaller(a: float, b: float) -> float:
    """The lesser of two floats that are not NaN. Unlike `min`, it is one instruction and vectorises in a loop."""
    return min(a, b)


def larger(a: float, b: float) -> float:
    return max(a, b)


def _compile_to(function: Any, build: Any, *cases: Any) -> None:
    """Has Numba emit instructions in place of a call, which also spares it a function to compile."""
    infer_global(function)(type("Cases", (ConcreteTemplate,), {"cases": cases}))
    for case in cases:
        lower_builtin(function, *case.args)(lambda context, builder, signature, args: build(builder, *args))


def _llvm(name: str, *flags: str) -> Any:
    def build(builder: Any, *args: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * len(args))
        return builder.call(builder.module.declare_intrinsic(name, fnty=shape), args, fastmath=flags)

    return build


def _as_mantissa(builder: Any, bits: Any) -> Any:
    # Puts the bits under the exponent of 1. AVX2 has no instruction that converts 64-bit integers.
    from_one_to_two = builder.or_(builder.lshr(bits, bits.type(12)), bits.type(0x3FF << 52))
    return builder.fsub(builder.bitcast(from_one_to_two, ir.DoubleType()), ir.DoubleType()(1))


_compile_to(top_fraction, _as_mantissa, float64(uint64))
_compile_to(unsigned, lambda builder, bits: bits, uint64(int64), uint64(uint64))
_compile_to(lowest_bit, lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)), int64(uint64))
_compile_to(multiply_add, _llvm("llvm.fmuladd.f64"), float64(float64, float64, float64))
_compile_to(smaller, _llvm("llvm.minnum.f64", "nnan", "nsz"), float64(float64, float64))
_compile_to(larger, _llvm("llvm.maxnum.f64", "nnan", "nsz"), float64(float64, float64))


@rule
def clip(value: float, low: float, high: float) -> float:
    above = value if value > low else low
    return above if above < high else high


@rule
def wrap_angle(angle: float) -> float:
    """The same direction, in [−π, π]."""
    return angle - math.tau * float(np.rint(angle * (1 / math.tau)))


_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8))


@rule
def _short_series(x: float, c: tuple[float, ...]) -> float:
    x2 = x * x
    high = multiply_add(multiply_add(c[5], x, c[4]), x2, multiply_add(c[3], x, c[2]))
    return multiply_add(high, x2, multiply_add(c[1], x, c[0]))


@rule
def _series(x: float, c: tuple[float, ...]) -> float:
    # Estrin's grouping: the four pairs do not wait for each other.
    x2 = x * x
    low = multiply_add(multiply_add(c[3], x, c[2]), x2, multiply_add(c[1], x, c[0]))
    high = multiply_add(multiply_add(c[7], x, c[6]), x2, multiply_add(c[5], x, c[4]))
    return multiply_add(high, x2 * x2, low)


SMALL_ANGLE = 0.5


@rule
def small_sin_cos(angle: float) -> tuple[float, float]:
    """As `sin_cos`, in half the time and to 1e-12, for angles within ±SMALL_ANGLE."""
    square = angle * angle
    return angle * _short_series(square, _SINE), _short_series(square, _COSINE)


@rule
def sin_cos(angle: float) -> tuple[float, float]:
    """Sine and cosine, to 2e-15 for angles of a few turns. A call to `math.sin` would stop vectorising."""
    quarters = float(np.rint(angle * (2 / math.pi)))
    rest = multiply_add(quarters, -math.pi / 2, angle)
    sine, cosine = rest * _series(rest * rest, _SINE), _series(rest * rest, _COSINE)
    quadrant = multiply_add(-4.0, float(np.rint(0.25 * quarters)), quarters)  # From −2 to 2.
    along = 1.0 - abs(quadrant)  # The cosine of the whole quarters.
    across = multiply_add(quadrant, along, quadrant)  # Their sine.
    return multiply_add(sine, along, cosine * across), multiply_add(cosine, along, -(sine * across))
