"""Small helpers for single numbers."""

import math
from typing import Any

import numpy as np

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import rule


@rule
def clip(value: float, low: float, high: float) -> float:
    """The nearest number to `value` from `low` to `high`."""
    above = value if value > low else low
    return above if above < high else high


@rule
def wrap_angle(angle: float) -> float:
    """The same direction, in [−π, π]."""
    return angle - math.tau * float(np.rint(angle * (1 / math.tau)))


@rule
def given_or(value: Any, otherwise: float) -> float:
    """An option's value or, if that is None, `otherwise`. A rule sees None as NaN."""
    return otherwise if value is None or value != value else value


@rule
def add_exactly(total: float, lost: float, amount: float) -> tuple[float, float]:
    """A running total that does not drift (Kahan, 1965). Keep `lost`, what rounding has dropped, for the next call."""
    amount += lost
    return total + amount, amount - ((total + amount) - total)


@rule
def indices(first: int, end: int) -> range:
    """A `range` of numbers known not to be negative, so that a loop that indexes by them can be vectorised."""
    return range(unsigned(first), unsigned(end))
