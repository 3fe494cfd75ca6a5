"""The view of a scene for an id that runs on PyBullet, which then draws the bodies and has a window of its own."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_envs.bullet import Client
from rl_envs.compiler.layout import Flags, FloatRows
from rl_envs.drawing.solid.bullet_process import WindowGone
from rl_envs.drawing.solid.bullet_stage import BulletStage, Prop
from rl_envs.drawing.solid.bullet_window import INSET, BulletWindow
from rl_envs.drawing.solid.extras import Shot
from rl_envs.drawing.solid.view import SceneView
from rl_envs.drawing.view import Trail, View
from rl_envs.drawing.window import Frame, has_display
from rl_envs.spec.scene import GHOST, fields_of


def _lie_flat(solids: FloatRows) -> Flags:
    """Which are part of the ground, such as a floor, for shadows to fall on."""
    fields = fields_of(solids)
    return fields.centre[:, 2] + np.abs(fields.axes[:, :, 2]).sum(axis=1) < 0.002


def _as_ghosts(solids: FloatRows) -> FloatRows:
    fields_of(ghosts := solids.copy()).style[~_lie_flat(solids)] = GHOST
    return ghosts


class BulletView[W](SceneView[W]):
    """Without `pybullet`, it is a plain SceneView."""

    pybullet: Any = None
    props: Sequence[Prop] = ()  # PyBullet reads these files itself.
    drawn_by_a_prop: int | None = None  # A class of the scene's things that it then has no need of.

    @functools.cached_property
    def plain_fixtures(self) -> FloatRows:
        """The solids that never move, but for those that PyBullet reads from files itself."""
        return self.scenes.fixtures

    @functools.cached_property
    def _stage(self) -> BulletStage:
        return BulletStage(Client(self.pybullet), self.props)

    @functools.cached_property
    def _ghostly_fixtures(self) -> FloatRows:
        return _as_ghosts(self.scenes.fixtures)

    def _bodies_in(self, shot: Shot) -> FloatRows:
        return np.vstack([self.plain_fixtures, shot.solids[fields_of(shot.solids).label != self.drawn_by_a_prop]])

    def picture(self, shot: Shot, height: int, width: int) -> Frame:
        if not self.pybullet:
            return super().picture(shot, height, width)
        # PyBullet's software renderer has no sky, shadows or lines, so its bodies go in front of ours of those.
        scene = self.scenes.scene
        self._stage.pose(shot.joints)
        bodies = self._bodies_in(shot)
        photograph = self._stage.photograph(bodies[~_lie_flat(bodies)], shot.camera, scene.near, height, width)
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
            main = main._replace(solids=self._bodies_in(main))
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
