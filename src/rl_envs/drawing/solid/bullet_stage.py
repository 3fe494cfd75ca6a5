"""Draws a scene with PyBullet: by its software renderer into a frame, or in its own window."""

from __future__ import annotations

import collections
import ctypes
import math
import sys
import time
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
import pygame
from gymnasium.error import Error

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
from rl_envs.drawing.window import NoDisplay, has_display, surface_of
from rl_envs.engine.vectors import Vec3

_FAR = 2000.0
_OFFSTAGE = (0, 0, -1e5)
Prop = tuple[str, Any, Any]
"""A URDF file's path, position and attitude."""


class BulletStage:
    """Bodies are placed around a nearby origin, because PyBullet draws in single precision."""

    def __init__(self, pybullet: Any, props: Sequence[Prop], window: str | None = None) -> None:
        self.client = Client(pybullet, window)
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
        from scipy.spatial.transform import Rotation  # Slow to import, and only pictures need it.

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

    def photograph(self, camera: Camera, origin: Vec3, width: int, height: int) -> Any:
        client, eye = self.client, camera.eye - origin
        view = client.computeViewMatrix(eye, eye + camera.axes.forward, camera.axes.up)
        lens = client.computeProjectionMatrixFOV(
            math.degrees(2 * math.atan(1 / camera.focal_length)), width / height, NEAR, _FAR
        )
        light = {"lightAmbientCoeff": AMBIENT, "lightDiffuseCoeff": DIFFUSE, "lightSpecularCoeff": 0}
        return client.getCameraImage(width, height, view, lens, SUN.tolist(), renderer=client.ER_TINY_RENDERER, **light)

    def draw(self, surface: pygame.Surface, scene: Scene, camera: Camera) -> None:
        self.arrange(scene, camera.eye)
        width, height = surface.get_size()
        _, _, rgba, _, bodies = self.photograph(camera, camera.eye, width, height)
        # A PyBullet built without NumPy returns flat tuples.
        photo = np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3].copy()
        bodies = np.reshape(bodies, (height, width))
        photo[bodies < 0] = SKY
        # Its software renderer has no lines, so pygame adds them, behind whatever stands above the ground.
        lined = photo.copy()
        draw_lines(surface_of(lined), camera, scene.lines)
        standing = ~np.isin(bodies, [-1, *self._ground])
        lined[standing] = photo[standing]
        surface.blit(surface_of(lined), (0, 0))

    def close(self) -> None:
        self.client.close()


_windows: weakref.WeakSet[BulletWindow] = weakref.WeakSet()


class BulletWindow(BulletStage):
    def __init__(self, pybullet: Any, props: Sequence[Prop], size: tuple[int, int], frames_per_second: int) -> None:
        # Left to find these out for itself, PyBullet ends the process.
        if not (_x_server_answers() if sys.platform == "linux" else has_display()):
            raise NoDisplay
        if any(window.client.close.alive for window in _windows):
            raise Error("PyBullet allows one window a process; close the other env first, or use 'rgb_array'")
        sky = " ".join(f"--background_color_{c}={v / 255}" for c, v in zip(("red", "green", "blue"), SKY, strict=True))
        super().__init__(pybullet, props, f"--width={size[0]} --height={size[1]} {sky}")
        _windows.add(self)
        self.closed_by_user = False
        self._period, self._due = 1 / frames_per_second, 0.0
        self._dots = self._caption = -1
        client = self.client
        for feature in (
            "GUI",
            "SHADOWS",
            "MOUSE_PICKING",
            "DEPTH_BUFFER_PREVIEW",
            "SEGMENTATION_MARK_PREVIEW",
        ):
            client.configureDebugVisualizer(getattr(client, f"COV_ENABLE_{feature}"), 0)
        client.configureDebugVisualizer(lightPosition=(100 * SUN).tolist())

    def show(self, scene: Scene, camera: Camera, inset: Camera | None, caption: str) -> None:
        try:
            if not self.closed_by_user:
                self._show(scene, camera, inset, caption)
        except self.client.module.error:
            if self.client.isConnected():
                raise
            self.closed_by_user = True
            self.close()
        time.sleep(max(0.0, self._due - time.monotonic()))
        self._due = time.monotonic() + self._period

    def _show(self, scene: Scene, camera: Camera, inset: Camera | None, caption: str) -> None:
        client, (forward, left, up) = self.client, camera.axes
        origin = camera.eye
        client.configureDebugVisualizer(client.COV_ENABLE_RENDERING, 0)
        self.arrange(scene, origin)
        # Its camera looks along y at zero yaw.
        yaw, pitch = math.atan2(-left.x, left.y) - math.pi / 2, math.atan2(forward.z, up.z)
        client.resetDebugVisualizerCamera(1.0, math.degrees(yaw), max(-89.0, min(89.0, math.degrees(pitch))), forward)
        if scene.lines:
            dots = [_dotted(line.points) - np.array(origin) for line in scene.lines]
            colours = np.repeat([line.colour for line in scene.lines], [len(d) for d in dots], axis=0) / 255
            self._dots = client.addUserDebugPoints(
                np.vstack(dots).tolist(), colours.tolist(), 2, replaceItemUniqueId=self._dots
            )
        at = forward + 0.6 * left - 0.8 * up
        self._caption = client.addUserDebugText(caption, at, (0.1, 0.15, 0.2), 1.2, replaceItemUniqueId=self._caption)
        if inset:
            client.configureDebugVisualizer(client.COV_ENABLE_GUI, 1)
            self.photograph(inset, origin, 160, 120)
        client.configureDebugVisualizer(client.COV_ENABLE_RENDERING, 1)


def _dotted(points: np.ndarray, count: int = 600) -> np.ndarray:
    along = np.linspace(0, len(points) - 1, count)
    return np.column_stack([np.interp(along, np.arange(len(points)), axis) for axis in points.T])


def _x_server_answers() -> bool:
    """SDL may be on Wayland or its dummy driver, and PyBullet's window needs X."""
    try:
        xlib = ctypes.CDLL("libX11.so.6")
    except OSError:
        return False
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    if connection := xlib.XOpenDisplay(None):
        xlib.XCloseDisplay(ctypes.c_void_p(connection))
    return bool(connection)
