"""The shot from outside, with the wanted and the flown path and the camera's frustum, and the film itself."""

from __future__ import annotations

import numpy as np

from rl_envs.authoring import UPRIGHT, Camera, FloatRows, length
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.extras import Line, Shot, circle, watching
from rl_envs.drawing.view import Trail
from rl_envs.worlds.drone.view import DroneView
from rl_envs.worlds.filming.rules import State, wanted_at
from rl_envs.worlds.filming.world import Filming

_STRETCH, _EVERY = 400, 5  # The wanted path is worked out for this many steps at a time, at every so many.
_LARGER_THAN_LIFE = 4.0  # From outside, a drone at its true size would be a speck.


class FilmingView(DroneView[Filming]):
    inset_name = "film"

    def __init__(self, world: Filming, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self._paths: dict[tuple[object, ...], FloatRows] = {}

    def title(self, s: State) -> str:
        return f"Drone shot: {self.world.shot_names[s.shot].upper()}"

    def scenery(self, s: State) -> int:
        return s.shot

    def _wanted_path(self, s: State) -> FloatRows:
        first = s.steps - max(s.steps - 1, 0) % _STRETCH - (s.steps > 0)
        key = (first, s.episodes, s.shot, s.bearing, s.head_start)
        if key not in self._paths:
            if len(self._paths) > 1024:
                self._paths.clear()
            self._paths[key] = np.array(
                [wanted_at(s, self.parameters, k) for k in range(first, first + _STRETCH + 1, _EVERY)]
            )
        return self._paths[key]

    def shots(self, s: State, trail: Trail) -> tuple[Shot, Shot | None]:
        w, drone, subject, film = self.parameters, s.position, s.target_position, self.shot()
        if self.is_film():
            return film, None
        lines = [
            Line(palette.RED, trail[::-6, 3:] * (1, 1, 0), 3, lift=0.3),
            Line(palette.ORANGE, self._wanted_path(s), 7, lift=-0.3),
            Line(palette.BLUE, trail[::-3, :3], 3.5),
            Line(palette.INK, self._frustum(film.camera, 0.3 * length(subject - drone))),
        ]
        if self.world.shot_names[s.shot] == "orbit":
            forward, left, up = UPRIGHT
            lines.append(Line(palette.WHITE, circle(subject + w.altitude * up, w.radius * forward, w.radius * left)))
        distance, has_inset = 6 + 1.9 * max(length(subject - drone), w.radius), self.world.camera == "both"
        outside = watching(0.6 * subject + 0.4 * drone, 1.2, -0.42, distance)
        aside = distance * (-0.08 * outside.axes.left - 0.02 * outside.axes.up) * has_inset
        outside = outside._replace(eye=outside.eye + aside)
        return self.from_outside(s, outside, lines, _LARGER_THAN_LIFE), film if has_inset else None

    def _frustum(self, camera: Camera, depth: float) -> FloatRows:
        eye, (forward, left, up), half = camera.eye, camera.axes, depth / camera.focal_length
        a, b, c, d = (
            eye + depth * forward + half * (x * self.parameters.aspect_ratio * left + y * up)
            for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))
        )
        return np.array([a, b, eye, a, d, eye, c, d, c, b])

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        super().draw(canvas, s, trail)
        self.legend(canvas, ("wanted", palette.ORANGE), ("flown", palette.BLUE), ("subject", palette.RED))
