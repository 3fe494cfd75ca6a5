"""Vectors and rotations that work alike in Python and in compiled rules."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple

from numba import types
from numba.extending import overload

from rl_envs.engine.jit import FLAGS, rule
from rl_envs.engine.layout import Floats
from rl_envs.engine.maths import sin_cos
from rl_envs.engine.options import Several


class Vec3(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(a, b: Vec3) -> Vec3:  # type: ignore[override]
        return Vec3(a.x + b.x, a.y + b.y, a.z + b.z)

    def __sub__(a, b: Vec3) -> Vec3:
        return Vec3(a.x - b.x, a.y - b.y, a.z - b.z)

    def __rmul__(a, factor: float) -> Vec3:  # type: ignore[override]
        return Vec3(factor * a.x, factor * a.y, factor * a.z)


# Above a NumPy scalar's, so that one times a Vec3 is a Vec3.
Vec3.__array_priority__ = -1  # type: ignore[attr-defined]


class Quaternion(NamedTuple):
    """A rotation, in PyBullet's order."""

    x: float
    y: float
    z: float
    w: float


ZERO = Vec3(0.0, 0.0, 0.0)
UP = Vec3(0.0, 0.0, 1.0)


def _is_vector(value: Any) -> bool:
    return isinstance(value, types.BaseNamedTuple) and value.instance_class is Vec3


_add, _subtract, _scale = rule(Vec3.__add__), rule(Vec3.__sub__), rule(Vec3.__rmul__)


@overload(operator.add, jit_options=FLAGS, strict=False)
@overload(operator.iadd, jit_options=FLAGS, strict=False)
def _compiled_add(a: Any, b: Any) -> Any:
    return _add if _is_vector(a) and _is_vector(b) else None


@overload(operator.sub, jit_options=FLAGS, strict=False)
def _compiled_subtract(a: Any, b: Any) -> Any:
    return _subtract if _is_vector(a) and _is_vector(b) else None


@overload(operator.mul, jit_options=FLAGS, strict=False)
def _compiled_scale(factor: Any, a: Any) -> Any:
    return (lambda factor, a: _scale(a, factor)) if _is_vector(a) else None


@rule
def vector_at(numbers: Floats, first: int) -> Vec3:
    return Vec3(numbers[first], numbers[first + 1], numbers[first + 2])


@rule
def dot(a: Vec3, b: Vec3) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@rule
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@rule
def times(a: Vec3, b: Vec3) -> Vec3:
    """The product axis by axis."""
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@rule
def length(a: Vec3) -> float:
    return math.sqrt(dot(a, a))


@rule
def shortened(a: Vec3, limit: float) -> Vec3:
    """The same direction, no longer than a positive `limit`."""
    return (limit / max(length(a), limit)) * a


@rule
def turned(a: Vec3, sine: float, cosine: float) -> Vec3:
    """Turned about z by the angle with this sine and cosine."""
    return Vec3(cosine * a.x - sine * a.y, sine * a.x + cosine * a.y, a.z)


def vector(name: str, value: Any) -> Vec3:
    """An option's check."""
    return Vec3(*Several(3)(name, value))


class Axes(NamedTuple):
    """A frame's unit axes in world coordinates: the columns of its rotation matrix."""

    forward: Vec3
    left: Vec3
    up: Vec3


@rule
def axes_of(q: Quaternion) -> Axes:
    x, y, z, w = q
    x2, y2, z2 = x + x, y + y, z + z
    return Axes(
        Vec3(1.0 - y * y2 - z * z2, x * y2 + w * z2, x * z2 - w * y2),
        Vec3(x * y2 - w * z2, 1.0 - x * x2 - z * z2, y * z2 + w * x2),
        Vec3(x * z2 + w * y2, y * z2 - w * x2, 1.0 - x * x2 - y * y2),
    )


@rule
def to_world(axes: Axes, a: Vec3) -> Vec3:
    return a.x * axes.forward + a.y * axes.left + a.z * axes.up


@rule
def to_local(axes: Axes, a: Vec3) -> Vec3:
    return Vec3(dot(axes.forward, a), dot(axes.left, a), dot(axes.up, a))


@rule
def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    """Rotation `a`, then `b` about the axes that `a` leaves."""
    return Quaternion(
        (a.w * b.x + a.x * b.w) + (a.y * b.z - a.z * b.y),
        (a.w * b.y + a.y * b.w) + (a.z * b.x - a.x * b.z),
        (a.w * b.z + a.z * b.w) + (a.x * b.y - a.y * b.x),
        (a.w * b.w - a.x * b.x) - (a.y * b.y + a.z * b.z),
    )


@rule
def normalised(q: Quaternion) -> Quaternion:
    scale = 1.0 / math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w)
    return Quaternion(scale * q.x, scale * q.y, scale * q.z, scale * q.w)


@rule
def from_rpy(rpy: Vec3) -> Quaternion:
    """R = Rz(yaw) · Ry(pitch) · Rx(roll)."""
    (sr, cr), (sp, cp), (sy, cy) = sin_cos(0.5 * rpy.x), sin_cos(0.5 * rpy.y), sin_cos(0.5 * rpy.z)
    tilt = Quaternion(cp * sr, sp * cr, -sp * sr, cp * cr)
    return compose(Quaternion(0.0, 0.0, sy, cy), tilt)
