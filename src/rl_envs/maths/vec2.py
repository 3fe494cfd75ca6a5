"""Vectors in the plane. A direction is a unit vector, so turning needs no sines or cosines."""

import math
from typing import NamedTuple

from rl_envs.compiler.instructions import compile_arithmetic
from rl_envs.compiler.jit import rule
from rl_envs.maths.series import sin_cos


class Vec2(NamedTuple):
    """A point or a vector in the plane. It has `+`, `-`, and `*` and `/` by a number."""

    x: float
    y: float

    def __add__(a, b: Vec2) -> Vec2:  # type: ignore[override]
        return Vec2(a.x + b.x, a.y + b.y)

    def __sub__(a, b: Vec2) -> Vec2:
        return Vec2(a.x - b.x, a.y - b.y)

    def __neg__(a) -> Vec2:
        return Vec2(-a.x, -a.y)

    def __mul__(a, factor: float) -> Vec2:  # type: ignore[override]
        return Vec2(factor * a.x, factor * a.y)

    def __truediv__(a, divisor: float) -> Vec2:
        return Vec2(a.x / divisor, a.y / divisor)

    def __rmul__(a, factor: float) -> Vec2:  # type: ignore[override]
        return a * factor


compile_arithmetic(Vec2)


@rule
def along(ahead: Vec2, a: Vec2) -> float:
    """How far `a` reaches in a direction: the dot product."""
    return ahead.x * a.x + ahead.y * a.y


@rule
def across(ahead: Vec2, a: Vec2) -> float:
    """How far `a` reaches to the left of a direction: the cross product."""
    return ahead.x * a.y - ahead.y * a.x


@rule
def left_of(ahead: Vec2) -> Vec2:
    """The direction a quarter turn anticlockwise from this one."""
    return Vec2(-ahead.y, ahead.x)


@rule
def rotated(a: Vec2, by: Vec2) -> Vec2:
    """Turned anticlockwise by the angle of a direction."""
    return Vec2(by.x * a.x - by.y * a.y, by.y * a.x + by.x * a.y)


@rule
def direction(angle: float) -> Vec2:
    """The unit vector at this angle from the x axis, in radians."""
    sine, cosine = sin_cos(angle)
    return Vec2(cosine, sine)


@rule
def distance(a: Vec2, b: Vec2) -> float:
    """The length of the straight line between two points."""
    return math.sqrt(along(a - b, a - b))
