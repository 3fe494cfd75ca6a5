"""What the drone views share: the renderer for each twin, the inset, and the drone on its ground."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import pygame

from rl_envs.authoring import Quaternion, Vec3, axes_of
from rl_envs.bullet import Client
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.bullet_process import WindowGone
from rl_envs.drawing.solid.bullet_stage import BulletStage, Prop
from rl_envs.drawing.solid.bullet_window import INSET, BulletWindow
from rl_envs.drawing.solid.painter import Painter
from rl_envs.drawing.solid.scene import Camera, Mesh, Placed, Scene
from rl_envs.drawing.view import Trail, View
from rl_envs.drawing.window import has_display
from rl_envs.worlds.drone import scenery
from rl_envs.worlds.drone.track import Pursuit
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.drone.world import Drone

D = TypeVar("D", bound=Drone)
Take = tuple[Scene, Camera]


def rotation_of(attitude: Quaternion) -> np.ndarray:
    return np.array(axes_of(attitude)).T


def below(point: Vec3) -> Vec3:
    return Vec3(point.x, point.y, 0.0)


class DroneView(View[D]):
    inset_name: str

    def __init__(self, world: D, width: int, height: int, drone_scale: float, meshes: Sequence[Mesh]) -> None:
        super().__init__(world, width, height)
        self._ground, self._drone = scenery.ground(), scenery.quadrotor(world.vehicle, drone_scale)
        self._shadow = scenery.shadow(0.8 * drone_scale * world.vehicle.radius)
        self._meshes = [self._ground, self._drone, self._shadow, *meshes]
        obstacles = world.obstacles if isinstance(world, OnBullet) else ()
        self._props: list[Prop] = [obstacle[1:] for obstacle in obstacles if obstacle.kind == "urdf"]
        self._obstacles = [
            Placed(scenery.obstacle_mesh(o), o.position, rotation_of(o.attitude)) for o in obstacles if o.kind != "urdf"
        ]

    def takes(self, s: Any, trail: Trail) -> tuple[Take, Take | None]:
        """The main picture and the inset."""
        raise NotImplementedError

    def surroundings(self, s: Pursuit) -> list[Placed]:
        x, y = (2 * scenery.TILE * round(axis / (2 * scenery.TILE)) for axis in s.target_position[:2])
        return [Placed(self._ground, (x, y, 0)), Placed(self._shadow, below(s.position)), *self._obstacles]

    def drone(self, s: Pursuit) -> Placed:
        return Placed(self._drone, s.position, rotation_of(s.attitude))

    @functools.cached_property
    def _renderer(self) -> Painter | BulletStage:
        if isinstance(self.world, OnBullet):
            return BulletStage(Client(self.world.pybullet()), self._props)
        return Painter(self._meshes)

    def is_film(self) -> bool:
        """The onboard camera's frame is the film itself, with nothing drawn over it."""
        return getattr(self.world, "camera", None) == "onboard"

    def draw(self, canvas: Canvas, s: Any, trail: Trail) -> None:
        main, inset = self.takes(s, trail)
        self._renderer.draw(canvas.surface.subsurface(self.area), *main)
        if inset:
            margin = round(0.02 * self.width)
            frame = pygame.Rect(0, 0, round(0.36 * self.width), round(0.36 * self.height))
            frame.bottomright = (self.width - margin, self.height - margin)
            self._draw_inset(canvas.surface.subsurface(frame.clip(self.area)), inset)

    def _draw_inset(self, surface: pygame.Surface, take: Take) -> pygame.Surface:
        self._renderer.draw(surface, *take)
        pygame.draw.rect(surface, palette.INK, surface.get_rect(), 2 if self.heading else 1)
        if self.heading:
            canvas, size = Canvas(surface), 0.4 * self.heading
            canvas.box(palette.INK, 0, 0, (1 + 0.55 * len(self.inset_name)) * size, 1.5 * size)
            canvas.text(self.inset_name, (0.4 * size, 0.7 * size), size, palette.WHITE, 0)
        return surface

    def show(self, s: Any, trail: Trail, frames_per_second: float) -> None:
        if self._window is None and isinstance(self.world, OnBullet) and has_display():
            with contextlib.suppress(WindowGone):  # With no OpenGL, pygame's window shows PyBullet's frames.
                self._window = BulletWindow(self.world.pybullet(), self._props, (self.width, self.height))
        if not isinstance(self._window, BulletWindow):
            super().show(s, trail, frames_per_second)
        elif not self.closed_by_user:
            main, inset = self.takes(s, trail)
            picture = inset and self._draw_inset(pygame.Surface(INSET), inset)
            self._window.show(*main, picture, self.score(s), frames_per_second)

    def take_over(self, old: View[D]) -> None:
        if isinstance(old._window, BulletWindow) and isinstance(old, DroneView) and old._props != self._props:
            old.close()  # Its window has the old obstacles in it.
        else:
            super().take_over(old)

    def close(self) -> None:
        super().close()
        if "_renderer" in vars(self):
            vars(self).pop("_renderer").close()
