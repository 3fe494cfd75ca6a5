"""Scalar helpers for rules, written so that LLVM can vectorise them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import lower_builtin, overload

from rl_envs.engine.jit import FLAGS, rule
from rl_envs.engine.layout import Bits


def unsigned(value: int) -> Bits:
    """The low 64 bits. As an index, it also spares Numba's test for a negative one."""
    return Bits(int(value) & 0xFFFF_FFFF_FFFF_FFFF)


@overload(unsigned, jit_options=FLAGS, strict=False)
def _unsigned(value: Any) -> Any:
    return lambda value: np.uint64(value)


def lowest_bit(bits: Bits) -> int:
    """The position of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


@overload(lowest_bit, jit_options=FLAGS, strict=False)
def _lowest_bit(bits: Any) -> Any:
    return lambda bits: np.int64(trailing_zeros(bits))


def _call_llvm(name: str, *flags: str) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * len(args))
        return builder.call(builder.module.declare_intrinsic(name, fnty=shape), args, fastmath=flags)

    return build


def multiply_add(a: float, b: float, c: float) -> float:
    """a × b + c, as one instruction where the processor has it."""
    return a * b + c


def smaller(a: float, b: float) -> float:
    """The lesser of two floats that are not NaN. Unlike `min`, it is one instruction and vectorises in a loop."""
    return min(a, b)


def larger(a: float, b: float) -> float:
    return max(a, b)


def _compile_to(function: Any, name: str, *flags: str) -> None:
    kinds = (float64,) * function.__code__.co_argcount
    infer_global(function)(type("Floats", (ConcreteTemplate,), {"cases": [float64(*kinds)]}))
    lower_builtin(function, *kinds)(_call_llvm(name, *flags))


_compile_to(multiply_add, "llvm.fmuladd.f64")
_compile_to(smaller, "llvm.minnum.f64", "nnan", "nsz")
_compile_to(larger, "llvm.maxnum.f64", "nnan", "nsz")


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
