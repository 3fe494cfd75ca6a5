"""What a view adds to a scene for a person's sake: an outside camera, lines, and models that Python moves."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rl_envs.compiler.jit import compiled
from rl_envs.compiler.layout import FloatRows, Ints
from rl_envs.drawing.palette import Colour
from rl_envs.maths.camera import Camera, gimbal_axes
from rl_envs.maths.rotations import Axes
from rl_envs.maths.vec3 import Vec3, dot, vector_at
from rl_envs.spec.scene import MARK, SOLID_WIDTH, Look, Stage, add_cylinder, fields_of

_CIRCLE = np.linspace(0, math.tau, 49)[:, None]


class Line(NamedTuple):
    colour: Colour
    points: FloatRows
    thickness: float = 1.0  # In 480ths of the picture's height.
    lift: float = 0.0  # m towards the camera. It puts the line in front of another that runs the same way.


class Shot(NamedTuple):
    camera: Camera
    solids: FloatRows
    lines: Sequence[Line] = ()
    distance: float = 0.0  # From an outside camera to what it watches.
    joints: Mapping[int, float] = {}  # For PyBullet: the positions of its first prop's joints.


def watching(point: Vec3, pan: float, tilt: float, distance: float) -> Camera:
    axes = gimbal_axes(pan, tilt)
    return Camera(point - distance * axes.forward, axes, 2.1)


def circle(centre: Vec3, across: Vec3, up: Vec3) -> FloatRows:
    return np.array(centre) + np.cos(_CIRCLE) * across + np.sin(_CIRCLE) * up


def placed(model: FloatRows, position: Vec3, axes: Axes, scale: float) -> FloatRows:
    """A copy of some solids that were made about the origin."""
    solids, turn = model.copy(), scale * np.array(axes)
    fields = fields_of(solids)
    fields.centre[...], fields.axes[...] = fields.centre @ turn + position, fields.axes @ turn
    return solids


def solids_of(lines: Sequence[Line], camera: Camera, height: int) -> FloatRows:
    """Each stretch of a line is a thin cylinder, so it is hidden by whatever is in front of it."""
    solids, count = np.empty((sum(len(line.points) for line in lines), SOLID_WIDTH)), np.zeros(1, np.int64)
    for colour, points, thickness, lift in lines:
        rays = points - np.array(camera.eye)
        lifted = points - rays * np.minimum(lift / np.linalg.norm(rays, axis=1, keepdims=True).clip(1e-9), 0.5)
        _add_line(solids, count, camera, np.array(colour), lifted, max(thickness / 480, 0.7 / height))
    fields_of(solids).style[:] = MARK
    return solids[: count[0]]


@compiled
def _add_line(solids: FloatRows, count: Ints, camera: Camera, colour: Ints, points: FloatRows, share: float) -> None:
    """The line's thickness is this share of the picture's height, however far away it is."""
    stage, look = Stage(camera, 1.0, solids, count), Look((colour[0], colour[1], colour[2]), 0)
    for k in range(1, len(points)):
        start, end = vector_at(points[k - 1], 0), vector_at(points[k], 0)
        depth = dot(0.5 * (start + end) - camera.eye, camera.axes.forward)
        add_cylinder(stage, look, start, end, share * max(depth, 0.0) / camera.focal_length)
