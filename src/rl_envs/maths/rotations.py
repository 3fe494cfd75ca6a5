"""Rotations, as quaternions and as axes."""

import math
from typing import NamedTuple

from rl_envs.compiler.instructions import multiply_add
from rl_envs.compiler.jit import rule
from rl_envs.maths.series import sin_cos
from rl_envs.maths.vec3 import Vec3, cross, dot


class Quaternion(NamedTuple):
    """A rotation, in PyBullet's order."""

    x: float
    y: float
    z: float
    w: float


class Axes(NamedTuple):
    """A frame's unit axes in world coordinates: the columns of its rotation matrix."""

    forward: Vec3
    left: Vec3
    up: Vec3


UPRIGHT = Axes(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0))
"""The world's own axes."""


@rule
def axes_of(q: Quaternion) -> Axes:
    """The same rotation, as axes."""
    x, y, z, w = q
    x2, y2, z2 = x + x, y + y, z + z
    return Axes(
        Vec3(1.0 - y * y2 - z * z2, x * y2 + w * z2, x * z2 - w * y2),
        Vec3(x * y2 - w * z2, 1.0 - x * x2 - z * z2, y * z2 + w * x2),
        Vec3(x * z2 + w * y2, y * z2 - w * x2, 1.0 - x * x2 - y * y2),
    )


@rule
def to_world(axes: Axes, a: Vec3) -> Vec3:
    """A vector that is given along these axes, along the world's."""
    return a.x * axes.forward + a.y * axes.left + a.z * axes.up


@rule
def to_local(axes: Axes, a: Vec3) -> Vec3:
    """A vector that is given along the world's axes, along these."""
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
    """The same rotation with a length of 1 again, after rounding has made it drift."""
    scale = 1.0 / math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w)
    return Quaternion(scale * q.x, scale * q.y, scale * q.z, scale * q.w)


@rule
def from_rpy(rpy: Vec3) -> Quaternion:
    """R = Rz(yaw) · Ry(pitch) · Rx(roll)."""
    (sr, cr), (sp, cp), (sy, cy) = sin_cos(0.5 * rpy.x), sin_cos(0.5 * rpy.y), sin_cos(0.5 * rpy.z)
    tilt = Quaternion(cp * sr, sp * cr, -sp * sr, cp * cr)
    return compose(Quaternion(0.0, 0.0, sy, cy), tilt)


@rule
def spun(q: Quaternion, turn: Vec3) -> Quaternion:
    """Turned about the body's axis `turn` by its length in radians, which must be small: the series are short."""
    half = 0.5 * turn
    square = dot(half, half)
    sine_over_angle = multiply_add(multiply_add(1 / 120, square, -1 / 6), square, 1.0)
    cosine = multiply_add(multiply_add(multiply_add(-1 / 720, square, 1 / 24), square, -1 / 2), square, 1.0)
    x, y, z = sine_over_angle * half
    return compose(q, Quaternion(x, y, z, cosine))


@rule
def transposed(axes: Axes) -> Axes:
    """The rows of the rotation matrix, which are the axes of the opposite rotation."""
    a, b, c = axes
    return Axes(Vec3(a.x, b.x, c.x), Vec3(a.y, b.y, c.y), Vec3(a.z, b.z, c.z))


@rule
def inverse_rows(axes: Axes) -> Axes:
    """What `to_local` needs in order to undo `to_world`, where the axes may have any lengths and angles."""
    a, b, c = axes
    volume = dot(a, cross(b, c))
    scale = 1 / volume if volume else math.nan
    return Axes(scale * cross(b, c), scale * cross(c, a), scale * cross(a, b))
