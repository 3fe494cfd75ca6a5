"""The view of a scene for an id that runs on PyBullet, which then draws the bodies and has a window of its own."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_envs.bullet import Client
from rl_envs.compiler.layout import FloatRows
from rl_envs.drawing.solid.bullet_process import WindowGone
from rl_envs.drawing.solid.bullet_stage import BulletStage, Prop
from rl_envs.drawing.solid.bullet_window import INSET, BulletWindow
from rl_envs.drawing.solid.extras import Shot
from rl_envs.drawing.solid.view import SceneView
from rl_envs.drawing.view import Trail, View, W
from rl_envs.drawing.window import Frame, has_display
from rl_envs.spec.scene import GHOST, fields_of


def _as_ghosts(solids: FloatRows) -> FloatRows:
    fields_of(ghosts := solids.copy()).style[:] = GHOST
    return ghosts


class BulletView(SceneView[W]):
    """Without `pybullet`, it is a plain SceneView."""

    pybullet: Any = None
    props: Sequence[Prop] = ()  # PyBullet reads these files itself,

    @functools.cached_property
    def plain_fixtures(self) -> FloatRows:
        """and is given the rest of the fixtures as solids."""
        return self.scenes.fixtures

    @functools.cached_property
    def _stage(self) -> BulletStage:
        return BulletStage(Client(self.pybullet), self.props)

    @functools.cached_property
    def _ghostly_fixtures(self) -> FloatRows:
        return _as_ghosts(self.scenes.fixtures)

    def picture(self, shot: Shot, height: int, width: int) -> Frame:
        if not self.pybullet:
            return super().picture(shot, height, width)
        # PyBullet's software renderer has no sky, haze or lines, so its bodies go in front of ours of those.
        scene, solids = self.scenes.scene, np.vstack([self.plain_fixtures, shot.solids])
        photograph = self._stage.photograph(solids, shot.camera, scene.near, height, width)
        depth, setting = np.empty((1, height, width), np.float32), shot._replace(solids=_as_ghosts(shot.solids))
        pixels = self.rendered(setting, self._ghostly_fixtures, height, width, depth=depth)
        in_front = photograph.depth < np.where(depth[0] < scene.far, depth[0], np.inf)
        pixels[in_front] = photograph.pixels[in_front]
        return pixels

    def show(self, s: Any, trail: Trail, frames_per_second: float) -> None:
        if self._window is None and self.pybullet and has_display():
            with contextlib.suppress(WindowGone):  # With no OpenGL, pygame's window shows PyBullet's frames.
                size = self.width, self.height
                self._window = BulletWindow(self.pybullet, self.props, self.scenes.scene.ground, size)
        if not isinstance(self._window, BulletWindow):
            super().show(s, trail, frames_per_second)
        elif not self.closed_by_user:
            main, inset = self.shots(s, trail)
            main = main._replace(solids=np.vstack([self.plain_fixtures, main.solids]))
            self._window.show(main, inset and self.inset(inset, *INSET[::-1]), self.score(s), frames_per_second)

    def take_over(self, old: View[W]) -> None:
        if isinstance(old._window, BulletWindow) and isinstance(old, BulletView) and old.props != self.props:
            old.close()  # Its window has the old props in it.
        else:
            super().take_over(old)

    def close(self) -> None:
        super().close()
        if "_stage" in vars(self):
            vars(self).pop("_stage").close()
