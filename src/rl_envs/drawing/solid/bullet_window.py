"""Shows a scene in PyBullet's own window."""

import contextlib
import math
import tempfile
import time
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from gymnasium.error import Error
from scipy.spatial.transform import Rotation

from rl_envs.compiler.layout import FloatRows
from rl_envs.drawing.solid.bullet_process import WindowClient, WindowGone
from rl_envs.drawing.solid.bullet_stage import BulletStage, Prop
from rl_envs.drawing.solid.extras import Shot
from rl_envs.drawing.solid.light import HORIZON, SUN, ZENITH
from rl_envs.spec.scene import Ground

INSET = (192, 144)  # Pixels
_REACH = 200  # Pairs of tiles from the middle of the ground to its edge.
_CLUTTER = ("GUI", "MOUSE_PICKING")
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_windows: weakref.WeakSet[BulletWindow] = weakref.WeakSet()


class BulletWindow(BulletStage):
    """Its lens is fixed at 90° from top to bottom, so a point 1 m ahead and 1 m up is at the window's edge."""

    def __init__(self, pybullet: Any, props: Sequence[Prop], ground: Ground, size: tuple[int, int]) -> None:
        """Raises `WindowGone` where there is no display, or no OpenGL."""
        if any(window.client.close.alive for window in _windows):
            raise Error("PyBullet allows one window a process; close the other env first, or use 'rgb_array'")
        blue = (HORIZON + ZENITH) / 2 / 255
        sky = [f"--background_color_{name}={part}" for name, part in zip(("red", "green", "blue"), blue, strict=True)]
        super().__init__(WindowClient(pybullet, f"--width={size[0]} --height={size[1]} {' '.join(sky)}"), props)
        for feature in _CLUTTER:
            self.client.configureDebugVisualizer(getattr(pybullet, f"COV_ENABLE_{feature}"), 0)
        shadows = {"shadowMapWorldSize": math.ceil(15 * ground.tile), "shadowMapResolution": 2048}
        self.client.configureDebugVisualizer(lightPosition=12 * ground.tile * SUN, **shadows)
        # The window has no inset, so that is a picture held in front of the camera.
        corners: Any = [(0, 0.24 * (1 - x), 0.18 * y) for x, y in _SQUARE]
        self._screen, self._texture = self._hang(pygame.Surface(INSET, depth=24), corners, _SQUARE)
        self._period = 2 * ground.tile
        corners = np.column_stack([(2 * _SQUARE - 1) * _REACH * self._period, np.zeros(4)])
        self._ground = self._hang(_chequer(ground), corners, 2 * _REACH * _SQUARE)[0]
        _windows.add(self)
        self.closed_by_user = False
        self._half_width, self._shown = size[0] / size[1], 0.0
        self._dots = self._caption = -1

    def _hang(self, picture: pygame.Surface, corners: Any, places: Any) -> tuple[int, int]:
        """A body that is a rectangle, and its texture. `places` are those of the corners in the picture."""
        client = self.client
        shape = client.createVisualShape(
            client.GEOM_MESH,
            vertices=np.array(corners),
            uvs=places,
            normals=[tuple(SUN)] * 4,
            indices=[0, 1, 2, 0, 2, 3],
            specularColor=[0, 0, 0],
        )
        body = client.createMultiBody(baseVisualShapeIndex=shape, basePosition=(0, 0, -1e5))
        with tempfile.TemporaryDirectory() as folder:  # A texture can be made only from a file.
            pygame.image.save(picture, path := str(Path(folder, "picture.png")))
            texture = client.loadTexture(path)
        client.changeVisualShape(body, -1, textureUniqueId=texture)
        return body, texture

    def show(self, shot: Shot, inset: pygame.Surface | None, caption: str, rate: float) -> None:
        try:
            self._show(shot, inset, caption)
        except (WindowGone, self.client.module.error) as error:
            with contextlib.suppress(WindowGone):
                if not isinstance(error, WindowGone) and self.client.isConnected():
                    raise
            self.closed_by_user = True
            self.close()
        time.sleep(max(0.0, self._shown + 1 / rate - time.monotonic()))
        self._shown = time.monotonic()

    def _show(self, shot: Shot, inset: pygame.Surface | None, caption: str) -> None:
        client, camera, (forward, left, up) = self.client, shot.camera, shot.camera.axes
        eye = camera.eye + 0.35 * shot.distance * forward  # Closer, for the wider lens.
        client.configureDebugVisualizer(client.COV_ENABLE_RENDERING, 0)
        self.arrange(shot.solids, eye)
        self.pose(shot.joints)
        below = -(eye.x % self._period), -(eye.y % self._period), -eye.z
        client.resetBasePositionAndOrientation(self._ground, below, (0, 0, 0, 1))
        # Its camera looks along y at zero yaw, and cannot roll or tilt past the vertical.
        yaw, pitch = math.degrees(math.atan2(-left.x, left.y)) - 90, math.degrees(math.atan2(forward.z, up.z))
        client.resetDebugVisualizerCamera(1.0, yaw, max(-89.0, min(89.0, pitch)), forward)
        if shot.lines:
            dots = [_dotted(line.points) - np.array(eye) for line in shot.lines]
            colours = np.repeat([line.colour for line in shot.lines], len(dots[0]), axis=0) / 255
            self._dots = client.addUserDebugPoints(
                np.vstack(dots).tolist(), colours.tolist(), 2, replaceItemUniqueId=self._dots
            )
        at = forward + 0.95 * self._half_width * left + 0.9 * up
        self._caption = client.addUserDebugText(caption, at, (0.1, 0.15, 0.2), 1.2, replaceItemUniqueId=self._caption)
        if inset:
            client.changeTexture(self._texture, list(pygame.image.tobytes(inset, "RGB")), *INSET)
            corner = 0.25 * (forward - (self._half_width - 0.05) * left - 0.95 * up)
            attitude = Rotation.from_matrix(np.transpose(camera.axes)).as_quat()
            client.resetBasePositionAndOrientation(self._screen, corner, attitude)
        client.configureDebugVisualizer(client.COV_ENABLE_RENDERING, 1)


def _chequer(ground: Ground) -> pygame.Surface:
    shades = np.kron([[1.035, 0.965], [0.965, 1.035]], np.ones((128, 128)))
    return pygame.surfarray.make_surface((shades[..., None] * ground.colour).clip(0, 255).astype(np.uint8))


def _dotted(points: FloatRows, count: int = 600) -> FloatRows:
    along = np.linspace(0, len(points) - 1, count)
    return np.column_stack([np.interp(along, np.arange(len(points)), axis) for axis in points.T])
