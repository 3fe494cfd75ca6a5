"""The rectangle of pixels that a solid, or its shadow, can cover."""

import math
from typing import NamedTuple

from rl_envs.compiler.jit import rule
from rl_envs.maths.rotations import Axes, to_local
from rl_envs.maths.scalars import clip
from rl_envs.maths.vec3 import Vec3, dot
from rl_envs.spec.scene import BALL, CONE, CYLINDER

_MOST_TURNS = 6
_WORTHWHILE = 0.03  # Of half the picture. An outline is not tightened further to gain less than this.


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


class _Profile(NamedTuple):
    """A solid seen from beside the camera. A point's slope is its place over its depth, and decides its pixel."""

    shape: float
    place: float  # Of its centre, along one side of the picture.
    depth: float
    places: Vec3  # Its three axes' lengths in those two directions.
    depths: Vec3
    farthest: float


@rule
def _gap(p: _Profile, side: float, slope: float) -> float:
    """How far the solid keeps clear of the sight line of this slope. Both count toward `side`, which is 1 or −1."""
    return side * p.place - slope * p.depth - reach(p.shape, side * p.places - slope * p.depths)


@rule
def _closed_in(p: _Profile, side: float, slope: float, edge: float) -> float:
    """Turns a sight line that misses the solid toward it, by steps that are too small to cut into it."""
    for _ in range(_MOST_TURNS):
        turn = _gap(p, side, slope) / p.farthest
        if not turn > 0:
            break
        slope += turn
        if slope > edge or turn < _WORTHWHILE * edge:
            break
    return slope


@rule
def _least_slope(p: _Profile, side: float, edge: float) -> float:
    """For a solid that reaches behind the camera. It may cover anything, unless some sight line misses it."""
    for slope in (edge, 0.0, -edge):
        if _gap(p, side, slope) > 0:
            return _closed_in(p, side, slope, edge)
    return -edge


@rule
def _span(shape: float, offset: Vec3, axes: Axes, lens: Lens, way: Vec3, size: int) -> tuple[int, int]:
    """The first pixel and the end, along the side of the picture that runs this way and has this size."""
    depth, depths = dot(offset, lens.axes.forward), to_local(axes, lens.axes.forward)
    thickness = reach(shape, depths)  # From its centre's depth to its nearest point's.
    edge = size / 2 / lens.focal_length  # The slope of the picture's edge.
    p = _Profile(shape, dot(offset, way), depth, to_local(axes, way), depths, depth + thickness)
    if p.farthest < lens.near:
        return 0, 0
    if depth - thickness > lens.near:
        slope = p.place / depth
        spread = -_gap(p, 1.0, slope) / (depth - thickness)
        low, high = slope - spread, slope + spread
        # That takes all of the solid to be as near as its nearest point, which is too generous if it is deep.
        if spread * thickness > _WORTHWHILE * edge * depth and low < edge and high > -edge:
            low, high = _closed_in(p, 1.0, low, edge), -_closed_in(p, -1.0, -high, edge)
    else:
        low, high = _least_slope(p, 1.0, edge), -_least_slope(p, -1.0, edge)
    first, end = size / 2 + lens.focal_length * low, size / 2 + lens.focal_length * high
    # A pixel's samples are within 0.4 of its middle. `clip` also turns NaN into a number that is safe to index by.
    return int(clip(first + 0.1, 0.0, size)), int(clip(end + 0.9, 0.0, size))


@rule
def outline_of(shape: float, centre: Vec3, axes: Axes, lens: Lens) -> Outline:
    left, right = _span(shape, centre - lens.eye, axes, lens, -lens.axes.left, lens.width)
    top, bottom = _span(shape, centre - lens.eye, axes, lens, -lens.axes.up, lens.height) if left < right else (0, 0)
    return Outline(top, bottom, left, right)
