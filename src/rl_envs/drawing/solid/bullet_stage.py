"""Draws a scene with PyBullet's software renderer."""

from __future__ import annotations

import collections
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pygame
from scipy.spatial.transform import Rotation

from rl_envs.bullet import Client
from rl_envs.drawing.solid.painter import draw_lines
from rl_envs.drawing.solid.scene import (
    AMBIENT,
    DIFFUSE,
    NEAR,
    SKY,
    SUN,
    Camera,
    Mesh,
    Scene,
    Solid,
    normal_of,
)
from rl_envs.drawing.window import Frame, surface_of
from rl_envs.maths.vec3 import ZERO, Vec3

_FAR = 2000.0
_OFFSTAGE = (0, 0, -1e5)
Prop = tuple[str, Any, Any]
"""A URDF file's path, position and attitude."""


class BulletStage:
    """Bodies are placed around a nearby origin, because PyBullet draws in single precision."""

    def __init__(self, client: Client, props: Sequence[Prop]) -> None:
        self.client = client
        self._copies: dict[Mesh, list[list[int]]] = collections.defaultdict(list)
        self._ground: list[int] = []
        self._props = [(self.client.load_urdf(*prop), prop[1]) for prop in props]
        self._prop_poses = [self.client.getBasePositionAndOrientation(body) for body, _ in self._props]

    def _body(self, solid: Solid) -> int:
        triangles = [(face[[0, k, k + 1]], normal_of(face)) for face in solid.faces for k in range(1, len(face) - 1)]
        shape = self.client.createVisualShape(
            self.client.GEOM_MESH,
            vertices=np.vstack([corners for corners, _ in triangles]).tolist(),
            normals=np.repeat([normal for _, normal in triangles], 3, axis=0).tolist(),
            indices=list(range(3 * len(triangles))),
            rgbaColor=[*np.divide(solid.colour, 255), 1],
            specularColor=[0, 0, 0],
        )
        return int(self.client.createMultiBody(baseVisualShapeIndex=shape, useMaximalCoordinates=True))

    def arrange(self, scene: Scene, origin: Vec3) -> None:
        place, used = self.client.resetBasePositionAndOrientation, collections.Counter[Mesh]()
        attitudes = Rotation.from_matrix(np.array([thing.rotation for thing in scene.things])).as_quat().tolist()
        for (mesh, positions, _), attitude in zip(scene.things, attitudes, strict=True):
            copies = self._copies[mesh]
            for position in (np.reshape(positions, (-1, 3)) - np.array(origin)).tolist():
                if used[mesh] == len(copies):
                    copies.append([self._body(solid) for solid in mesh.solids])
                    self._ground += copies[-1] if mesh.on_ground else []
                for body in copies[used[mesh]]:
                    place(body, position, attitude)
                used[mesh] += 1
        for mesh, copies in self._copies.items():
            for body in (body for copy in copies[used[mesh] :] for body in copy):
                place(body, _OFFSTAGE, (0, 0, 0, 1))
        for (body, _), (position, attitude) in zip(self._props, self._prop_poses, strict=True):
            place(body, Vec3(*position) - origin, attitude)

    def _photograph(self, camera: Camera, width: int, height: int) -> tuple[Frame, Any]:
        """The picture from the origin, and the body at each pixel."""
        client, field = self.client, math.degrees(2 * math.atan(1 / camera.focal_length))
        view = client.computeViewMatrix(ZERO, camera.axes.forward, camera.axes.up)
        lens = client.computeProjectionMatrixFOV(field, width / height, NEAR, _FAR)
        light = {"lightAmbientCoeff": AMBIENT, "lightDiffuseCoeff": DIFFUSE, "lightSpecularCoeff": 0}
        image = client.getCameraImage(
            width, height, view, lens, SUN.tolist(), renderer=client.ER_TINY_RENDERER, **light
        )
        # A PyBullet built without NumPy returns flat tuples.
        return np.asarray(image[2], np.uint8).reshape(height, width, 4)[..., :3].copy(), np.reshape(
            image[4], (height, width)
        )

    def draw(self, surface: pygame.Surface, scene: Scene, camera: Camera) -> None:
        self.arrange(scene, camera.eye)
        photo, bodies = self._photograph(camera, *surface.get_size())
        photo[bodies < 0] = SKY
        # Its software renderer has no lines, so pygame adds them, behind whatever stands above the ground.
        lined = photo.copy()
        draw_lines(surface_of(lined), camera, scene.lines)
        standing = ~np.isin(bodies, [-1, *self._ground])
        lined[standing] = photo[standing]
        surface.blit(surface_of(lined), (0, 0))

    def close(self) -> None:
        self.client.close()
