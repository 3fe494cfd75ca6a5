"""The subject, and the trees and bushes whose parallax shows the camera's motion."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rl_envs.authoring import Vec3
from rl_envs.drawing import palette
from rl_envs.drawing.solid.scene import Mesh, Placed, Points, Solid, about_z, ball, box, lathe

SKIN, BARK = (232, 190, 158), (128, 96, 70)
_SPACING, _SIGHT = 6.5, 28.0  # m between plants, and to the farthest that is shown.


class Figure:
    """A walker whose shirt is centred on the point that the camera should look at."""

    def __init__(self) -> None:
        self._trunk = Mesh(
            [
                box(palette.RED, 0.3, 0.46, 0.6),
                ball(SKIN, 0.17, 6).moved(z=0.48),
                lathe(palette.YELLOW, 7, (0.28, 0.56), (0, 0.76)).moved(x=0.03),
            ]
        )
        self._leg = Mesh([box(palette.INK, 0.17, 0.18, 0.7).moved(z=-0.35)])
        self._arm = Mesh([box(SKIN, 0.12, 0.11, 0.54).moved(z=-0.27)])
        self.meshes = [self._trunk, self._leg, self._arm]

    def posed(self, centre: Vec3, heading: float, swing: float) -> list[Placed]:
        facing = about_z(heading)
        things = [Placed(self._trunk, centre, facing)]
        left = Vec3(*facing[:, 1].tolist())
        for side in (-1, 1):
            sine, cosine = math.sin(side * swing), math.cos(swing)
            swung = facing @ np.array([[cosine, 0, sine], [0, 1, 0], [-sine, 0, cosine]])
            # Each arm swings with the other side's leg.
            things.append(Placed(self._leg, centre + 0.12 * side * left - Vec3(0.0, 0.0, 0.3), swung))
            things.append(Placed(self._arm, centre - 0.29 * side * left + Vec3(0.0, 0.0, 0.27), swung))
        return things


def _trunk(height: float) -> Solid:
    return Solid(BARK, lathe(BARK, 3, (0.25, 0), (0.2, height)).faces[2:])


PLANTS = (
    Mesh([_trunk(0.7), lathe(palette.GREEN, 5, (1.2, 0.7), (0, 4.2))]),
    Mesh([_trunk(1.1), lathe((96, 170, 84), 5, (0, 1.0), (1.3, 2.0), (0, 3.4))]),
    Mesh([lathe((130, 188, 118), 4, (0.45, 0), (0, 0.4))]),
)
"""Two trees and a tuft. None is solid, so trees are left out wherever the action is."""


class Park:
    """The plants around one stretch of one episode. The same ground always has the same plants."""

    def __init__(self, subject: Points, drone: Points) -> None:
        reach = math.ceil(_SIGHT / _SPACING)
        around = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
        visited = np.unique(np.round(subject[:, :2] / _SPACING).astype(int), axis=0)
        cells = np.unique((visited[:, None] + around).reshape(-1, 2), axis=0)
        chance = np.sin(cells @ [[12.99, 78.23, 39.35], [45.16, 11.14, 83.73]]) * 43758.55 % 1
        self._places = np.column_stack([(cells + 0.8 * chance[:, :2] - 0.4) * _SPACING, np.zeros(len(cells))])
        action = np.vstack([subject, (subject + drone) / 2, drone])
        gaps: Any = np.abs((self._places @ (1, 1j, 0))[:, None] - action @ (1, 1j, 0)).min(axis=1)
        self._kinds = np.where(gaps < 5, 2, np.digitize(chance[:, 2], (0.35, 0.55)))

    def around(self, point: Vec3) -> list[Placed]:
        distances = np.hypot(self._places[:, 0] - point.x, self._places[:, 1] - point.y)
        near = distances < np.where(self._kinds == 2, _SIGHT / 2, _SIGHT)
        return [Placed(mesh, self._places[near & (self._kinds == kind)]) for kind, mesh in enumerate(PLANTS)]
