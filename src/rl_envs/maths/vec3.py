"""Vectors that work alike in Python and in compiled rules."""

import math
from typing import NamedTuple

from rl_envs.compiler.instructions import compile_arithmetic
from rl_envs.compiler.jit import rule
from rl_envs.compiler.layout import Floats


class Vec3(NamedTuple):
    """A point or a vector in space, with z up. It has `+`, `-`, and `*` and `/` by a number."""

    x: float
    y: float
    z: float

    def __add__(a, b: Vec3) -> Vec3:  # type: ignore[override]
        return Vec3(a.x + b.x, a.y + b.y, a.z + b.z)

    def __sub__(a, b: Vec3) -> Vec3:
        return Vec3(a.x - b.x, a.y - b.y, a.z - b.z)

    def __neg__(a) -> Vec3:
        return Vec3(-a.x, -a.y, -a.z)

    def __mul__(a, factor: float) -> Vec3:  # type: ignore[override]
        return Vec3(factor * a.x, factor * a.y, factor * a.z)

    def __truediv__(a, divisor: float) -> Vec3:
        return Vec3(a.x / divisor, a.y / divisor, a.z / divisor)

    def __rmul__(a, factor: float) -> Vec3:  # type: ignore[override]
        return a * factor


ZERO = Vec3(0.0, 0.0, 0.0)
"""The origin."""

compile_arithmetic(Vec3)


@rule
def vector_at(numbers: Floats, first: int) -> Vec3:
    """Three neighbouring numbers of an array, from the `first`."""
    if not 0 <= first <= len(numbers) - 3:
        raise IndexError("vector_at reads past the end of its array")
    return Vec3(numbers[first], numbers[first + 1], numbers[first + 2])


@rule
def dot(a: Vec3, b: Vec3) -> float:
    """The dot product."""
    return a.x * b.x + a.y * b.y + a.z * b.z


@rule
def cross(a: Vec3, b: Vec3) -> Vec3:
    """The cross product, which is at right angles to both."""
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@rule
def times(a: Vec3, b: Vec3) -> Vec3:
    """The product axis by axis."""
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@rule
def length(a: Vec3) -> float:
    """The distance from the origin."""
    return math.sqrt(dot(a, a))


@rule
def shortened(a: Vec3, limit: float) -> Vec3:
    """The same direction, no longer than a positive `limit`."""
    return (limit / max(length(a), limit)) * a


@rule
def turned(a: Vec3, sine: float, cosine: float) -> Vec3:
    """Turned about z by the angle with this sine and cosine."""
    return Vec3(cosine * a.x - sine * a.y, sine * a.x + cosine * a.y, a.z)
