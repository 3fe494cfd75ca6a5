"""How a world describes what a camera sees: as simple solids, which a rule of the state puts on a stage."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rl_envs.compiler.intrinsics import row_reader
from rl_envs.compiler.jit import rule
from rl_envs.compiler.layout import FloatRows, Ints, flattened, width
from rl_envs.maths.camera import Camera
from rl_envs.maths.rotations import UPRIGHT, Axes, to_local
from rl_envs.maths.vec3 import Vec3, cross, length

# The triangle lies in the plane z = 0, with its corners at (−1, −1), (1, −1) and (−1, 1).
#: A shape that fills the cube from −1 to 1 as well as it can. A cylinder or a cone stands upright along z.
BOX, BALL, CYLINDER, CONE, TRIANGLE = range(5)
# A solid is shaded and casts a shadow. A mark, such as a trail, does neither. A ghost has only a shadow.
SOLID, MARK, GHOST = range(3)
BACKGROUND = ("sky", "ground")  # The first classes of every segmentation.
MOST_CLASSES = 128


class Look(NamedTuple):
    """How a solid appears, in colour and in the segmentation."""

    colour: tuple[int, int, int]
    label: int  # Its class in the segmentation. A scene's own classes are numbered from 2.


class Solid(NamedTuple):
    """A shape that has been stretched, turned and moved."""

    shape: float
    style: float
    label: float
    colour: Vec3
    centre: Vec3
    axes: Axes  # Where the shape's own three unit vectors have gone.


SOLID_WIDTH = width(Solid)
solid_at, camera_at = row_reader(Solid), row_reader(Camera)


class Stage(NamedTuple):
    """What a scene's rule adds its solids to."""

    camera: Camera
    aspect_ratio: float  # The picture's width over its height.
    solids: FloatRows  # A Solid in each row.
    used: Ints  # One number. It goes on counting when the rows are full, so that more room can be made.


class Ground(NamedTuple):
    """A chequered plain at z = 0, which fades into the sky."""

    colour: Vec3 = Vec3(168.0, 205.0, 140.0)
    tile: float = 4.0  # m
    haze: float = 30.0  # m that a camera on the ground sees clearly.


class Scene(NamedTuple):
    """What a camera in a world sees, as two rules: one gives the camera, and the other adds the solids."""

    camera: Callable[[Any, Any], Camera]  # (s, w)
    things: Callable[[Any, Any, Stage], None]  # (s, w, stage)
    classes: tuple[str, ...]  # The segmentation's classes, after the sky and the ground.
    ground: Ground = Ground()
    near: float = 0.1  # m. Nothing closer to the camera is seen.
    far: float = 200.0  # m. Depths are clipped to this, and the sky has it.


class Takes(NamedTuple):
    """What is in front of the camera, for several pictures."""

    cameras: FloatRows  # A Camera in each row.
    solids: FloatRows  # Each picture's, one picture after another.
    ends: Ints  # Where each picture's solids end.

    @classmethod
    def of_one(cls, camera: Camera, solids: FloatRows) -> Takes:
        return cls(np.array([list(flattened(camera, Camera))]), solids, np.array([len(solids)]))


def fields_of(solids: FloatRows) -> Any:
    """A Solid whose fields are arrays over many. They share the rows' memory."""
    shape, style, label = solids[:, :3].T
    return Solid(shape, style, label, solids[:, 3:6], solids[:, 6:9], solids[:, 9:].reshape(-1, 3, 3))  # type: ignore[arg-type]


def solids_from(fill: Callable[[Stage], object]) -> FloatRows:
    """The rows that a Python function adds to a stage that has no camera."""
    rows, no_camera = np.empty((64, SOLID_WIDTH)), Camera(Vec3(0.0, 0.0, 0.0), UPRIGHT, 0.0)
    while True:
        fill(stage := Stage(no_camera, 1.0, rows, np.zeros(1, np.int64)))
        if stage.used[0] <= len(rows):
            return rows[: stage.used[0]]
        rows = np.empty((stage.used[0], SOLID_WIDTH))


@rule
def add_shape(stage: Stage, look: Look, shape: int, centre: Vec3, axes: Axes) -> None:
    """Adds a `BOX`, `BALL`, `CYLINDER` or `CONE`. Each of the axes reaches from its centre to one side."""
    if stage.used[0] < len(stage.solids):
        row = stage.solids[stage.used[0]]
        row[0], row[1], row[2] = shape, SOLID, look.label
        row[3], row[4], row[5] = look.colour
        row[6], row[7], row[8] = centre
        (row[9], row[10], row[11]), (row[12], row[13], row[14]), (row[15], row[16], row[17]) = axes
    stage.used[0] += 1


@rule
def stretched(axes: Axes, factors: Vec3) -> Axes:
    """The axes, each made longer by its own factor."""
    return Axes(factors.x * axes.forward, factors.y * axes.left, factors.z * axes.up)


@rule
def add_box(stage: Stage, look: Look, centre: Vec3, size: Vec3, axes: Axes) -> None:
    """`size` is its length along each of the axes."""
    add_shape(stage, look, BOX, centre, stretched(axes, 0.5 * size))


@rule
def add_ball(stage: Stage, look: Look, centre: Vec3, radius: float) -> None:
    """Adds a sphere."""
    add_shape(stage, look, BALL, centre, stretched(UPRIGHT, Vec3(1.0, 1.0, 1.0) * radius))


@rule
def _around(start: Vec3, end: Vec3, radius: float) -> Axes:
    """The axes of a round shape that runs between two points."""
    along = 0.5 * (end - start)
    aside = cross(along, UPRIGHT.forward if abs(along.z) > abs(along.x) else UPRIGHT.up)
    across = cross(along, aside)
    return Axes(radius / max(length(aside), 1e-30) * aside, radius / max(length(across), 1e-30) * across, along)


@rule
def add_cylinder(stage: Stage, look: Look, start: Vec3, end: Vec3, radius: float) -> None:
    """Adds a cylinder, from the centres of its two ends."""
    add_shape(stage, look, CYLINDER, 0.5 * (start + end), _around(start, end, radius))


@rule
def add_cone(stage: Stage, look: Look, base: Vec3, tip: Vec3, radius: float) -> None:
    """Adds a cone, from the centre of its base and its tip."""
    add_shape(stage, look, CONE, 0.5 * (base + tip), _around(base, tip, radius))


@rule
def add_triangle(stage: Stage, look: Look, a: Vec3, b: Vec3, c: Vec3) -> None:
    """Adds a triangle, which is seen from both sides."""
    normal = cross(b - a, c - a)
    thin = 1e-3 / math.sqrt(max(length(normal), 1e-30))
    add_shape(stage, look, TRIANGLE, 0.5 * (b + c), Axes(0.5 * (b - a), 0.5 * (c - a), thin * normal))


@rule
def in_sight(stage: Stage, centre: Vec3, radius: float) -> bool:
    """Whether a ball may reach into the picture. A scene of many things saves time by leaving the others out."""
    seen = to_local(stage.camera.axes, centre - stage.camera.eye)
    up = 1 / stage.camera.focal_length  # The slopes of the picture's edges.
    aside = stage.aspect_ratio * up
    beyond_a_side = abs(seen.y) - aside * seen.x > radius * math.sqrt(1 + aside**2)
    return not (beyond_a_side or abs(seen.z) - up * seen.x > radius * math.sqrt(1 + up**2))


@rule
def view_box(stage: Stage, depth: float) -> tuple[Vec3, Vec3]:
    """The least and the greatest corner of a box around all that the camera sees up to this depth."""
    eye, (forward, left, up), focal_length = stage.camera
    middle, high, wide = (
        eye + depth * forward,
        depth / focal_length * up,
        stage.aspect_ratio * depth / focal_length * left,
    )
    half = Vec3(abs(high.x) + abs(wide.x), abs(high.y) + abs(wide.y), abs(high.z) + abs(wide.z))
    low, top = middle - half, middle + half
    return (
        Vec3(min(eye.x, low.x), min(eye.y, low.y), min(eye.z, low.z)),
        Vec3(max(eye.x, top.x), max(eye.y, top.y), max(eye.z, top.z)),
    )
