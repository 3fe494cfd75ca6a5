"""The shot from outside, with the wanted and the flown path and the camera's frustum, and the film itself."""

from __future__ import annotations

import math

import numpy as np

from rl_envs.authoring import Vec3, gimbal_axes, length
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.scene import Camera, Line, Placed, Points, Scene, ring
from rl_envs.drawing.view import Trail
from rl_envs.worlds.drone import scenery
from rl_envs.worlds.drone.view import DroneView, Take, below
from rl_envs.worlds.filming.rules import State, target_at, walked_by, wanted_at
from rl_envs.worlds.filming.scenery import PLANTS, Figure, Park
from rl_envs.worlds.filming.world import Filming

_STRETCH, _EVERY = 400, 5  # Paths are worked out for this many steps at a time, at every so many.
_LARGER_THAN_LIFE = 4.0  # From outside, a drone at its true size would be a speck.
LEGEND = (("wanted", palette.ORANGE), ("flown", palette.BLUE), ("subject", palette.RED))


class FilmingView(DroneView[Filming]):
    inset_name = "film"

    def __init__(self, world: Filming, width: int, height: int) -> None:
        self._figure, self._figure_shadow = Figure(), scenery.shadow(0.4)
        super().__init__(world, width, height, _LARGER_THAN_LIFE, [*self._figure.meshes, self._figure_shadow, *PLANTS])
        self._circle = ring(world.radius, 48, world.altitude)[np.arange(49) % 48]
        self._plans: dict[tuple[object, ...], tuple[Points, Park]] = {}

    def title(self, s: State) -> str:
        return f"Drone shot: {self.world.shot_names[s.shot].upper()}"

    def scenery(self, s: State) -> int:
        return s.shot

    def _plan(self, s: State) -> tuple[Points, Park]:
        """The wanted path over this stretch of the episode, and the plants that stand clear of it."""
        first = s.steps - max(s.steps - 1, 0) % _STRETCH - (s.steps > 0)
        key = (first, s.shot, s.bearing, s.head_start, s.track_sine)
        if key not in self._plans:
            if len(self._plans) > 1024:
                self._plans.clear()
            steps = range(first, first + _STRETCH + 1, _EVERY)
            wanted = np.array([wanted_at(s, self.world, step) for step in steps])
            subject = np.array([target_at(s, self.world, walked_by(s, self.world, step))[0] for step in steps[::4]])
            self._plans[key] = wanted, Park(subject, wanted[::4])
        return self._plans[key]

    def takes(self, s: State, trail: Trail) -> tuple[Take, Take | None]:
        world, drone, subject = self.world, s.position, s.target_position
        wanted, park = self._plan(s)
        swing = 0.55 * math.sin(7 * world.dt * s.steps) * min(1.0, length(s.target_velocity))
        things = [
            *self.surroundings(s),
            Placed(self._figure_shadow, below(subject)),
            *park.around(subject),
            *self._figure.posed(subject, s.target_heading, swing),
        ]
        onboard = Camera(drone, gimbal_axes(s.pan, s.tilt), world.focal_length)
        film = Scene(things), onboard
        if self.is_film():
            return film, None
        lines = [
            Line(palette.RED, trail[::-6, 3:] * (1, 1, 0), 2),
            Line(palette.ORANGE, wanted, 2),
            Line(palette.BLUE, trail[::-3, :3], 2),
            Line(palette.GREY, np.array([drone, below(drone)])),
            Line(palette.INK, self._frustum(onboard, 0.3 * length(subject - drone))),
        ]
        if world.shot_names[s.shot] == "orbit":
            lines.insert(0, Line(palette.WHITE, self._circle + np.array(subject)))
        middle = 0.6 * subject + 0.4 * drone
        outside = Camera.watching(middle, 1.2, -0.68, 6 + 1.65 * max(length(subject - drone), world.radius))
        aside = -0.12 * length(outside.eye - middle) * (world.camera == "both")
        outside = outside._replace(eye=outside.eye + aside * (outside.axes.left + 0.6 * outside.axes.up))
        return (Scene([*things, self.drone(s)], lines), outside), film if world.camera == "both" else None

    def _frustum(self, camera: Camera, depth: float) -> Points:
        eye, (forward, left, up), half = camera.eye, camera.axes, depth / camera.focal_length
        a, b, c, d = (
            eye + depth * forward + half * (x * self.world.aspect_ratio * left + y * up)
            for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))
        )
        corners: list[Vec3] = [a, b, eye, a, d, eye, c, d, c, b]
        return np.array(corners)

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        super().draw(canvas, s, trail)
        if self.heading:
            size = 0.42 * self.heading
            canvas.box(palette.WHITE, 0.9 * size, self.height - 5.5 * size, 6.6 * size, 4.6 * size, 4)
            for row, (name, colour) in enumerate(LEGEND):
                y = self.height - (4.55 - 1.35 * row) * size
                canvas.box(colour, 1.4 * size, y - 1, 1.3 * size, 3)
                canvas.text(name, (3.1 * size, y), size, align=0)
