"""The rectangle of pixels that a solid, or its shadow, can cover."""

import math
from typing import NamedTuple

from rl_envs.compiler.jit import rule
from rl_envs.maths.rotations import Axes, to_local
from rl_envs.maths.scalars import clip
from rl_envs.maths.vec3 import Vec3, dot
from rl_envs.spec.scene import BALL, CONE, CYLINDER


class Lens(NamedTuple):
    """A camera, and the picture that it takes."""

    eye: Vec3
    axes: Axes
    focal_length: float  # Pixels
    near: float
    height: int
    width: int


class Outline(NamedTuple):
    top: int
    bottom: int  # The first row below it.
    left: int
    right: int


@rule
def reach(shape: float, along: Vec3) -> float:
    """How far a solid reaches from its centre in some direction, given its three axes' lengths in that direction."""
    if shape == BALL:
        return math.sqrt(along.x**2 + along.y**2 + along.z**2)
    if shape in (CYLINDER, CONE):
        return math.sqrt(along.x**2 + along.y**2) + abs(along.z)
    return abs(along.x) + abs(along.y) + abs(along.z)


@rule
def _span(shape: float, offset: Vec3, axes: Axes, lens: Lens, way: Vec3, size: int) -> tuple[int, int]:
    """The first pixel and the end, along the side of the picture that runs this way and has this size."""
    depth, depths = dot(offset, lens.axes.forward), to_local(axes, lens.axes.forward)
    place, places = dot(offset, way), to_local(axes, way)
    nearest, first, end = depth - reach(shape, depths), 0.0, float(size)
    if nearest > lens.near:
        slope = place / depth
        spread = reach(shape, places - slope * depths) / nearest
        first, end = size / 2 + lens.focal_length * (slope - spread), size / 2 + lens.focal_length * (slope + spread)
    else:  # It reaches behind the camera, so it could cover anything, unless it is wholly behind or beyond one edge.
        edge = math.copysign(size / 2 / lens.focal_length, place)
        if 2 * depth - nearest < lens.near or abs(place) - abs(edge) * depth > reach(shape, places - edge * depths):
            end = 0.0
    # A pixel's samples are within 0.4 of its middle. `clip` also turns NaN into a number that is safe to index by.
    return int(clip(first + 0.1, 0.0, size)), int(clip(end + 0.9, 0.0, size))


@rule
def outline_of(shape: float, centre: Vec3, axes: Axes, lens: Lens) -> Outline:
    left, right = _span(shape, centre - lens.eye, axes, lens, -lens.axes.left, lens.width)
    top, bottom = _span(shape, centre - lens.eye, axes, lens, -lens.axes.up, lens.height) if left < right else (0, 0)
    return Outline(top, bottom, left, right)
