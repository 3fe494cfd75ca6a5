"""Scalar helpers for rules, written so that LLVM can vectorise them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload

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


@rule
def clip(value: float, low: float, high: float) -> float:
    above = value if value > low else low
    return above if above < high else high


@rule
def wrap_angle(angle: float) -> float:
    """The same direction, in [−π, π]."""
    return angle - math.tau * float(np.rint(angle * (1 / math.tau)))


_S = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8))
_C = tuple((-1) ** k / math.factorial(2 * k) for k in range(8))


@rule
def _series(x: float, c: tuple[float, ...]) -> float:
    # Estrin's grouping: the four pairs do not wait for each other.
    x2 = x * x
    low = (c[0] + c[1] * x) + x2 * (c[2] + c[3] * x)
    return low + (x2 * x2) * ((c[4] + c[5] * x) + x2 * (c[6] + c[7] * x))


@rule
def sin_cos(angle: float) -> tuple[float, float]:
    """Sine and cosine, to 1e-15 for angles of a few turns. A call to `math.sin` would stop vectorising."""
    quarters = float(np.rint(angle * (2 / math.pi)))
    rest = angle - quarters * (math.pi / 2)
    sine, cosine = rest * _series(rest * rest, _S), _series(rest * rest, _C)
    quadrant = quarters - 4.0 * float(np.rint(0.25 * quarters))  # From −2 to 2.
    along = 1.0 - abs(quadrant)  # The cosine of the whole quarters.
    across = quadrant * (1.0 + along)  # Their sine.
    return sine * along + cosine * across, cosine * along - sine * across
