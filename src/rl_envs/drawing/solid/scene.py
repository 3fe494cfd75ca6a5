"""What a 3-D picture is made of."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.drawing import palette
from rl_envs.drawing.palette import Colour
from rl_envs.maths.camera import gimbal_axes
from rl_envs.maths.rotations import Axes
from rl_envs.maths.vec3 import Vec3

Points = NDArray[np.float64]

SKY = palette.pale(palette.SKY, 0.62)
SUN = np.array([-0.35, -0.45, 0.82])
AMBIENT, DIFFUSE = 0.66, 0.4
NEAR = 0.1  # m. Nothing closer to the camera is drawn.


class Solid(NamedTuple):
    """Flat convex faces of one colour. A face is seen from the side on which its corners run anticlockwise."""

    colour: Colour
    faces: Sequence[Points]
    smooth: bool = True  # Whether pygame blends its edges, which costs more than filling them.

    def moved(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> Solid:
        turn = about_z(yaw)
        return self._replace(faces=[face @ turn.T + (x, y, z) for face in self.faces])

    def scaled(self, factor: float) -> Solid:
        return self._replace(faces=[factor * face for face in self.faces])


@dataclasses.dataclass(frozen=True, eq=False)
class Mesh:
    solids: Sequence[Solid]
    on_ground: bool = False  # Flat on the ground: never in front of anything else, and drawn in order.


class Placed(NamedTuple):
    """Copies of a mesh, all turned alike."""

    mesh: Mesh
    positions: Any  # One point or several.
    rotation: Points = np.eye(3)


class Line(NamedTuple):
    colour: Colour
    points: Points
    width: float = 1  # Pixels


class Scene(NamedTuple):
    things: Sequence[Placed]
    lines: Sequence[Line] = ()


class Camera(NamedTuple):
    eye: Vec3
    axes: Axes
    focal_length: float  # In half-heights of the picture.
    distance: float = 0.0  # To what it watches, for an outside camera.

    @classmethod
    def watching(cls, point: Vec3, pan: float, tilt: float, distance: float) -> Camera:
        axes = gimbal_axes(pan, tilt)
        return cls(point - distance * axes.forward, axes, 2.1, distance)


def about_z(angle: float) -> Points:
    sine, cosine = math.sin(angle), math.cos(angle)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def normal_of(face: Points) -> Points:
    normal = np.cross(face[1] - face[0], face[2] - face[0])
    return normal / np.linalg.norm(normal)


def ring(radius: float, sides: int, z: float = 0.0) -> Points:
    angles = (np.arange(sides) + 0.5) * math.tau / sides
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(sides, z)])


def lathe(colour: Colour, sides: int, *profile: tuple[float, float]) -> Solid:
    """A shape about the z axis, from (radius, height) pairs that run from its bottom to its top."""
    rings = [ring(radius, sides, z) for radius, z in profile]
    faces = [rings[0][::-1]] * (profile[0][0] > 0) + [rings[-1]] * (profile[-1][0] > 0)
    for level, (below, above) in enumerate(itertools.pairwise(rings)):
        for k in range(sides):
            corners = [below[k - 1], below[k], above[k], above[k - 1]]
            faces.append(
                np.array(corners[1:] if profile[level][0] == 0 else corners[: 4 - (profile[level + 1][0] == 0)])
            )
    return Solid(colour, faces)


def box(colour: Colour, length: float, width: float, height: float) -> Solid:
    cube = lathe(colour, 4, (math.sqrt(0.5), -0.5), (math.sqrt(0.5), 0.5))
    return Solid(colour, [face * (length, width, height) for face in cube.faces])


def ball(colour: Colour, radius: float, sides: int = 10) -> Solid:
    angles = np.linspace(0, math.pi, sides // 2 + 1)
    return lathe(colour, sides, *((round(radius * math.sin(a), 12), -radius * math.cos(a)) for a in angles))


def disc(colour: Colour, radius: float, sides: int = 14) -> Solid:
    return Solid(colour, [ring(radius, sides)])
