"""What every world with a camera drone shares: its actions, what it feels, its starts and its keys."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rl_envs.authoring import ANY, Column, Number, Vec3, keys_for
from rl_envs.worlds.drone.world import FASTEST, HEIGHT, Drone, measured
from rl_envs.worlds.filming.gimbal import HIGHEST_TILT, LOWEST_TILT, Order, WithCamera
from rl_envs.worlds.filming.subject import clearance

_KEYS = (
    ("up", "down", 0.4),
    ("left", "right", 0.4),
    ("r", "f", 0.25),
    ("a", "d", 0.4),
    ("w", "s", 0.3),
    ("z", "x", 0.5),
)


class CameraDrone(WithCamera, Drone):
    def felt_columns(self) -> list[Column]:
        """The columns for the numbers that `gimbal.feel` gives."""
        return [
            HEIGHT,
            measured("drone's velocity", "m/s", FASTEST),
            measured("drone's thrust axis", "unit vector", 1),
            measured("drone's angular velocity", "rad/s", self.max_spin),
            Column("tilt", "rad", LOWEST_TILT, HIGHEST_TILT),
        ]

    def target_columns(self) -> list[Column]:
        return [
            measured("target minus the drone's position", "m", 1e4),
            measured("target's velocity", "m/s", FASTEST),
            measured("direction to the target in the camera's axes: ahead, left, up", "unit vector", 1),
        ]

    def actions(self) -> tuple[str, ...]:
        return Order._fields[:-1]

    def parse_start(self, start: Any) -> Sequence[float]:
        numbers = self.read_start(start, "pan", "tilt")
        if "position" not in start:
            numbers[0] = math.nan
        elif clearance(self, Vec3(*numbers[:3])) <= 0:
            raise ValueError(f"start's position {numbers[:3]} is in the ground or inside the target")
        tilt = Number(LOWEST_TILT, HIGHEST_TILT)("start's tilt", start.get("tilt", 0))
        return [*numbers, ANY("start's pan", start.get("pan", 0)), tilt]

    def keys(self) -> Mapping[str, Any]:
        return keys_for(*_KEYS[: len(self.actions())])
