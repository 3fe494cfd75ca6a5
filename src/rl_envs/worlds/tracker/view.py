"""The quadrotor and its target from nearby, and an inset of the whole bound above the ground."""

from __future__ import annotations

import numpy as np

from rl_envs.authoring import axes_of, length
from rl_envs.drawing import palette
from rl_envs.drawing.solid.scene import Camera, Line, Mesh, Placed, Scene, ball, ring
from rl_envs.drawing.view import Trail
from rl_envs.worlds.drone import scenery
from rl_envs.worlds.drone.view import DroneView, Take, below
from rl_envs.worlds.tracker.rules import State
from rl_envs.worlds.tracker.world import Tracker

PAN = 1.1  # rad. The outside cameras keep one direction, so that motion in the picture is motion in the world.


class TrackerView(DroneView[Tracker]):
    inset_name = "bound"

    def __init__(self, world: Tracker, width: int, height: int) -> None:
        self._target, self._target_shadow = Mesh([ball(palette.ORANGE, 0.07)]), scenery.shadow(0.08)
        super().__init__(world, width, height, 1.0, [self._target, self._target_shadow])
        circle = ring(world.bound, 48)[np.arange(49) % 48]
        self._bound = [np.roll(circle, shift, axis=1) for shift in range(3)]

    def title(self, s: State) -> str:
        return "Quadrotor"

    def takes(self, s: State, trail: Trail) -> tuple[Take, Take | None]:
        drone, target = s.position, s.target_position
        things = [
            *self.surroundings(s),
            Placed(self._target_shadow, below(target)),
            Placed(self._target, target),
        ]
        if self.is_film():
            return (Scene(things), Camera(drone, axes_of(s.attitude), 1.0)), None
        lines = [Line(palette.PINK, circle + np.array(target)) for circle in self._bound]
        lines += [
            Line(palette.GREY, np.array([drone, below(drone)])),
            Line(palette.ORANGE, trail[-160:, 3:], 2),
            Line(palette.BLUE, trail[-160:, :3], 2),
        ]
        scene = Scene([*things, self.drone(s)], lines)
        distance = 7 * self.world.vehicle.radius + 1.2 * length(drone - target)
        close = Camera.watching(0.5 * (drone + target), PAN, -0.42, distance)
        whole = Camera.watching(0.85 * target + 0.15 * below(target), PAN, -0.3, 3.3 * min(self.world.bound, 20))
        return (scene, close), (scene, whole) if self.heading else None
