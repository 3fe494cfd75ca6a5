"""The tracker's spaces, starts and expert."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import Column, Described, Number, Rules, View, keys_for
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.drone.world import FASTEST, HEIGHT, Drone, measured
from rl_envs.worlds.tracker.expert import Pilot
from rl_envs.worlds.tracker.parameters import ACTIONS, Parameters
from rl_envs.worlds.tracker.rules import RULES, WITH_OBSTACLES, feel


class Tracker(Parameters, Drone):
    """Fly a quadrotor after a moving target."""

    keyboard_options: ClassVar[Mapping[str, Any]] = {"control": "velocity"}

    def rules(self) -> Rules:
        return WITH_OBSTACLES if self.obstacles else RULES

    def columns(self) -> Sequence[Column]:
        return [
            measured("position minus the target's", "m", self.bound + FASTEST * self.dt),
            measured("body-to-world rotation matrix", "by rows", 1, 9),
            measured("angular velocity", "rad/s", self.max_spin),
            measured("velocity minus the target's", "m/s", FASTEST),
            Column("previous action", "", -1, 1, 4),
        ]

    def named_observations(self) -> Mapping[str, Described]:
        _, rotation, spin, _, action = columns = self.columns()
        felt = [HEIGHT, rotation, spin, measured("velocity", "m/s", FASTEST), action]
        return {"state": Described(columns, RULES.observe), "proprioception": Described(felt, feel)}

    def actions(self) -> tuple[str, ...]:
        return ACTIONS[self.control]

    def parse_start(self, start: Any) -> Sequence[float]:
        numbers = self.read_start(start)
        Number(0, self.bound)("start's distance from the target (limited by bound)", np.linalg.norm(numbers[:3]))
        if numbers[2] + self.first_height <= self.vehicle.half_height:
            raise ValueError(f"start's position {numbers[:3]} is from the target, and puts the drone in the ground")
        return numbers

    def controller(self) -> Pilot:
        return Pilot(self)

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.tracker.view import TrackerView

        return TrackerView(self, width, height)

    def keys(self) -> Mapping[str, Any]:
        return keys_for(("up", "down", 0.4), ("left", "right", 0.4), ("w", "s", 0.4), ("a", "d", 0.6))


class TrackerOnBullet(Tracker, OnBullet):
    fast_twin: ClassVar[str] = "QuadrotorFast-v0"
