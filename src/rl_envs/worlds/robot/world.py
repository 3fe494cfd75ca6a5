"""The robot's spaces, starts and expert."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import Column, Policy, Rules, Several, View, World
from rl_envs.worlds.robot.floor import clear_of
from rl_envs.worlds.robot.parameters import Parameters
from rl_envs.worlds.robot.rules import ACTIONS, FORWARD, LEFT, RULES

AHEAD, ASIDE = 2.2, 1.5  # The box that the expert keeps clear, in radii from the centre.


class SonarRobot(Parameters, World):
    """Walk as far as possible without touching a wall, by two infrared sensors and four sonars."""

    frame_size: ClassVar[tuple[int, int]] = (640, 512)
    trail: ClassVar[tuple[str, ...]] = ("x", "y")

    def rules(self) -> Rules:
        return RULES

    def array_sizes(self) -> Mapping[str, int]:
        return {"covered": math.prod(self.patches) if self.reward == "coverage" else 0}

    def columns(self) -> Sequence[Column]:
        return [
            Column(f"{s.kind} at {math.degrees(s.angle):+.0f}°", "m", 0, s.range, noise="sensor_noise")
            for s in self.sensors
        ]

    def actions(self) -> tuple[str, ...]:
        return ACTIONS

    def parse_start(self, start: Any) -> Sequence[float]:
        x, y, heading = Several(3)("start (x, y, heading)", start)
        if not (clear_of(self.walls_by_place, np.array([[x, y]]), self.radius)[0] and self.floor.contains(x, y)):
            raise ValueError(f"start {x, y} touches a wall or is beyond one; the robot's radius is {self.radius:g} m")
        return x, y, heading

    def expert(self) -> Policy:
        """Goes forward while a box ahead is clear, and else turns left: with no memory, two ways would dither."""
        angles = np.array([sensor.angle for sensor in self.sensors])
        ahead, aside = AHEAD * self.radius + self.step_length, ASIDE * self.radius
        to_the_box = np.minimum(ahead / np.cos(angles).clip(1e-9), aside / np.abs(np.sin(angles)).clip(1e-9))
        least = np.where(np.cos(angles) > 0.1, np.minimum(to_the_box - self.radius, 0.9 * self.reaches), 0)
        return lambda readings: np.where((readings < least).any(axis=1), LEFT, FORWARD)

    def frames_per_second(self) -> int:
        return 20

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.robot.view import RobotView

        return RobotView(self, width, height)

    def keys(self) -> Mapping[str, Any]:
        return {key: action for action, key in enumerate(("up", "down", "left", "right"))}
