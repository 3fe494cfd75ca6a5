"""The shot from outside, with the wanted and the flown path and the camera's frustum, and the film itself."""

import math
from typing import Any

import numpy as np

from rl_envs.authoring import UPRIGHT, Axes, Camera, FloatRows, length
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.extras import Line, Shot, circle, watching
from rl_envs.drawing.view import Trail
from rl_envs.worlds.drone.view import DroneView
from rl_envs.worlds.filming import gimbal, rules, staging
from rl_envs.worlds.filming.camera_drone import CameraDrone
from rl_envs.worlds.filming.rules import State
from rl_envs.worlds.filming.script import eased
from rl_envs.worlds.filming.world import Filming

_STRETCH, _EVERY = 400, 5  # The wanted path is worked out for this many steps at a time, at every so many.
_LARGER_THAN_LIFE = 4.0  # From outside, a drone at its true size would be a speck.
_RIGHTING = math.radians(-93), math.radians(-118)  # Between these tilts, the film is turned by half a turn.


def righted(camera: Camera, tilt: float) -> Camera:
    """A gimbal that tilts past straight down is upside down. The film turns round before the horizon can show."""
    roll = math.pi * float(eased((tilt - _RIGHTING[0]) / (_RIGHTING[1] - _RIGHTING[0])))
    (forward, left, up), sine, cosine = camera.axes, math.sin(roll), math.cos(roll)
    return camera._replace(axes=Axes(forward, cosine * left + sine * up, cosine * up - sine * left))


class CameraDroneView[C: CameraDrone](DroneView[C]):
    inset_name = "film"
    outside_tilt = -0.42  # rad

    def guides(self, s: Any) -> list[Line]:
        """Lines that show what is wanted of the drone."""
        return []

    def span(self, s: Any) -> float:
        """m around the subject that the outside camera must take in."""
        return length(s.target_position - s.position)

    def shots(self, s: Any, trail: Trail) -> tuple[Shot, Shot | None]:
        drone, subject = s.position, s.target_position
        film = self.shot(righted(gimbal.camera(s, self.parameters), s.tilt))
        if self.is_film():
            return film, None
        lines = [
            Line(palette.RED, trail[::-6, 3:] * (1, 1, 0), 3, lift=0.3),
            *self.guides(s),
            Line(palette.BLUE, trail[::-3, :3], 3.5),
            Line(palette.INK, self._frustum(film.camera, 0.3 * length(subject - drone))),
        ]
        distance, has_inset = 6 + 1.9 * self.span(s), self.world.camera == "both"
        outside = watching(0.6 * subject + 0.4 * drone, 1.2, self.outside_tilt, distance)
        aside = distance * (-0.08 * outside.axes.left - 0.02 * outside.axes.up) * has_inset
        outside = outside._replace(eye=outside.eye + aside)
        scale = _LARGER_THAN_LIFE * max(1.0, 0.1 / self.parameters.vehicle.arm)
        return self.from_outside(s, outside, lines, scale), film if has_inset else None

    def _frustum(self, camera: Camera, depth: float) -> FloatRows:
        eye, (forward, left, up), half = camera.eye, camera.axes, depth / camera.focal_length
        a, b, c, d = (
            eye + depth * forward + half * (x * self.parameters.aspect_ratio * left + y * up)
            for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))
        )
        return np.array([a, b, eye, a, d, eye, c, d, c, b])


class FilmingView(CameraDroneView[Filming]):
    def __init__(self, world: Filming, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self._paths: dict[tuple[object, ...], FloatRows] = {}

    def _shot_name(self, s: State) -> str:
        takes = self.world.takes
        return (
            next(t.name for t in reversed(takes) if t.first <= s.steps)
            if self.world.is_sequence
            else takes[s.shot].name
        )

    def title(self, s: State) -> str:
        return f"Drone shot: {self._shot_name(s).upper().replace('_', ' ')}"

    def scenery(self, s: State) -> str:
        return self._shot_name(s)

    def _wanted_path(self, s: State) -> FloatRows:
        w, first = self.parameters, s.steps - max(s.steps - 1, 0) % _STRETCH - (s.steps > 0)
        key, steps = (first, s.episodes, s.shot, s.bearing, s.head_start), range(first, first + _STRETCH + 1, _EVERY)
        if key not in self._paths:
            if len(self._paths) > 1024:
                self._paths.clear()
            self._paths[key] = np.array(
                [staging.directions_at(s, w, k)[0] if w.is_staged else rules.wanted_at(s, w, k) for k in steps]
            )
        return self._paths[key]

    def guides(self, s: State) -> list[Line]:
        w, (forward, left, up) = self.parameters, UPRIGHT
        lines = [Line(palette.ORANGE, self._wanted_path(s), 7, lift=-0.3)]
        if self._shot_name(s) == "orbit":
            ring = circle(s.target_position + w.altitude * up, w.radius * forward, w.radius * left)
            lines.append(Line(palette.WHITE, ring))
        return lines

    def span(self, s: State) -> float:
        return max(super().span(s), self.parameters.radius)

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        super().draw(canvas, s, trail)
        self.legend(canvas, ("wanted", palette.ORANGE), ("flown", palette.BLUE), ("subject", palette.RED))
