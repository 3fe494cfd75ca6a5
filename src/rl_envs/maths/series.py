"""Sines, logarithms and the like, from their Taylor series.

A call to the `math` module's would stop a loop from being vectorised, and each platform's rounds differently.
"""

import math

import numpy as np

from rl_envs.compiler.instructions import exponent_of, multiply_add, power_of_two
from rl_envs.compiler.jit import rule

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8))
_ODD = tuple(1 / (2 * k + 1) for k in range(12))  # The series of the arc tangent and its hyperbolic twin.
_EXPONENTIAL = tuple(1 / math.factorial(k + 1) for k in range(12))  # The series of (e^x − 1) / x.

_LN_2 = 0.6931471805599453
_LN_2_HEAD = round(_LN_2 * 2**32) / 2**32  # So short that its multiples are exact.
_LN_2_TAIL = _LN_2 - _LN_2_HEAD + 2.3190468138462996e-17  # The last term is what `_LN_2` is rounded by.
_ROOT_2 = math.sqrt(2)
_TAN_EIGHTH = 0.41421356237309503  # tan(π / 8)


@rule
def _four_terms(x: float, a: float, b: float, c: float, d: float) -> float:
    # Estrin's grouping: the two pairs do not wait for each other.
    return multiply_add(multiply_add(d, x, c), x * x, multiply_add(b, x, a))


@rule
def _eight_terms(x: float, c: tuple[float, ...]) -> float:
    low, high = _four_terms(x, c[0], c[1], c[2], c[3]), _four_terms(x, c[4], c[5], c[6], c[7])
    return multiply_add(high, (x * x) * (x * x), low)


@rule
def _twelve_terms(x: float, c: tuple[float, ...]) -> float:
    fourth = (x * x) * (x * x)
    return multiply_add(_four_terms(x, c[8], c[9], c[10], c[11]), fourth * fourth, _eight_terms(x, c[:8]))


@rule
def sin_cos(angle: float) -> tuple[float, float]:
    """Sine and cosine, to 2e-15 for angles of a few turns."""
    quarters = float(np.rint(angle * (2 / math.pi)))
    rest = multiply_add(quarters, -math.pi / 2, angle)
    sine, cosine = rest * _eight_terms(rest * rest, _SINE), _eight_terms(rest * rest, _COSINE)
    quadrant = multiply_add(-4.0, float(np.rint(0.25 * quarters)), quarters)  # From −2 to 2.
    along = 1.0 - abs(quadrant)  # The cosine of the whole quarters.
    across = multiply_add(quadrant, along, quadrant)  # Their sine.
    return multiply_add(sine, along, cosine * across), multiply_add(cosine, along, -(sine * across))


@rule
def atan2(y: float, x: float) -> float:
    """The angle of (x, y) from the x axis, in [−π, π]."""
    steep = abs(y) > abs(x)
    rise, run = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    # Turn back by 0, π / 8 or π / 4, whichever leaves the smallest angle.
    eighths = 2.0 if rise > 0.668 * run else 1.0 if rise > 0.199 * run else 0.0
    slope = 1.0 if eighths == 2.0 else eighths * _TAN_EIGHTH
    rest = multiply_add(-slope, run, rise) / (multiply_add(slope, rise, run) if run > 0 else 1.0)
    angle = multiply_add(eighths, math.pi / 8, rest * _twelve_terms(-rest * rest, _ODD))
    angle = math.pi / 2 - angle if steep else angle
    return math.copysign(math.pi - angle if math.copysign(1.0, x) < 0 else angle, y)


@rule
def log(x: float) -> float:
    """The natural logarithm, for x from 1e-300 to 1e300."""
    doublings = exponent_of(x * _ROOT_2)
    near_one = x * power_of_two(-doublings)
    ratio = (near_one - 1) / (near_one + 1)
    return multiply_add(doublings, _LN_2, 2 * ratio * _twelve_terms(ratio * ratio, _ODD))


@rule
def exp(x: float) -> float:
    """e^x. Beyond ±700 it stays at its value there."""
    x = -700.0 if x < -700 else 700.0 if x > 700 else x
    doublings = float(np.rint(x * (1 / _LN_2)))
    rest = x - doublings * _LN_2_HEAD - doublings * _LN_2_TAIL
    return power_of_two(doublings) * multiply_add(rest, _twelve_terms(rest, _EXPONENTIAL), 1.0)
