"""The base of the views of 3-D worlds. By itself, it shows a scene through the scene's own camera."""

from typing import Any

import numpy as np
import pygame

from rl_envs.compiler.layout import assembled
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.extras import Shot, solids_of
from rl_envs.drawing.solid.renderer import Renderer
from rl_envs.drawing.view import Trail, View
from rl_envs.drawing.window import Frame, surface_of
from rl_envs.engine.scenes import SceneLister
from rl_envs.maths.camera import Camera
from rl_envs.spec.scene import Takes

_ONLY = np.zeros(1, np.int64)


class SceneView[W](View[W]):
    inset_name, inset_share = "", 0.34

    def __init__(self, world: W, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self._renderers: dict[tuple[int, int], Renderer] = {}

    def turn_to(self, w: Any, scenes: SceneLister, env: int) -> None:
        self.parameters, self.scenes, self._env = w, scenes, np.array([env])

    def shot(self, camera: Camera | None = None) -> Shot:
        """The scene's things, from this camera or from its own."""
        takes = self.scenes.takes(self._env, self.area.width / self.area.height, camera)
        return Shot(assembled(iter(takes.cameras[0].tolist()), Camera), takes.solids)

    def shots(self, s: Any, trail: Trail) -> tuple[Shot, Shot | None]:
        """The main picture and the inset."""
        return self.shot(), None

    def picture(self, shot: Shot, height: int, width: int) -> Frame:
        return self.rendered(shot, self.scenes.fixtures, height, width)

    def rendered(self, shot: Shot, fixtures: Any, height: int, width: int, **other_outputs: Any) -> Frame:
        if (height, width) not in self._renderers:
            self._renderers[height, width] = Renderer(self.scenes.scene, fixtures, height, width, smooth=True)
        solids = np.vstack([shot.solids, solids_of(shot.lines, shot.camera, height)]) if shot.lines else shot.solids
        pixels = np.empty((1, height, width, 3), np.uint8)
        self._renderers[height, width].draw(Takes.of_one(shot.camera, solids), _ONLY, pixels, **other_outputs)
        return pixels[0]

    def draw(self, canvas: Canvas, s: Any, trail: Trail) -> None:
        main, inset = self.shots(s, trail)
        canvas.surface.blit(surface_of(self.picture(main, self.area.height, self.area.width)), self.area)
        if inset:
            self.draw_inset(canvas, inset)

    def draw_inset(self, canvas: Canvas, shot: Shot) -> None:
        picture = self.inset(shot, round(self.inset_share * self.height), round(self.inset_share * self.width))
        corner = round(0.98 * self.width), round(self.height - 0.02 * self.width)
        canvas.surface.blit(picture, picture.get_rect(bottomright=corner))

    def inset(self, shot: Shot, height: int, width: int) -> pygame.Surface:
        surface = surface_of(self.picture(shot, height, width))
        pygame.draw.rect(surface, palette.INK, surface.get_rect(), 2 if self.heading else 1)
        if self.heading:
            canvas, size = Canvas(surface), 0.4 * self.heading
            canvas.box(palette.INK, 0, 0, (1 + 0.55 * len(self.inset_name)) * size, 1.5 * size)
            canvas.text(self.inset_name, (0.4 * size, 0.7 * size), size, palette.WHITE, 0)
        return surface

    def legend(self, canvas: Canvas, *entries: tuple[str, palette.Colour]) -> None:
        """Names the lines, in the bottom left corner."""
        size = 0.42 * self.heading
        top = self.height - (1.45 + 1.35 * len(entries)) * size
        if self.heading:
            canvas.box(palette.WHITE, 0.9 * size, top, 6.6 * size, (0.55 + 1.35 * len(entries)) * size, 4)
            for row, (name, colour) in enumerate(entries):
                y = top + (0.95 + 1.35 * row) * size
                canvas.box(colour, 1.4 * size, y - 1, 1.3 * size, 3)
                canvas.text(name, (3.1 * size, y), size, align=0)
