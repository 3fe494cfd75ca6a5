"""The tracker's options, spaces and expert."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rl_envs.engine.layout import Floats, derived
from rl_envs.engine.options import POSITIVE, Number, OneOf, Several, option
from rl_envs.engine.world import Column, Rules, View
from rl_envs.worlds.drone.track import Track, path_check
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.drone.world import FASTEST, Drone, keys_for
from rl_envs.worlds.tracker import paths
from rl_envs.worlds.tracker.expert import Pilot
from rl_envs.worlds.tracker.rules import RULES

ACTIONS = {
    "motors": ("rotor 1", "rotor 2", "rotor 3", "rotor 4"),
    "rates": ("thrust", "roll rate", "pitch rate", "yaw rate"),
    "velocity": ("x velocity", "y velocity", "z velocity", "yaw rate"),
}


class Sigma(NamedTuple):
    position: float
    angle: float


class Tracker(Drone):
    """Fly a quadrotor after a moving target."""

    keyboard_options: ClassVar[Mapping[str, Any]] = {"control": "velocity"}

    path: Any = option(
        "wander",
        f"one of {', '.join(paths.NAMES)}; or (x, y, z) waypoints in world axes",
        path_check(paths.NAMES, "(x, y, z) or (x, y)", (2, 3)),
    )
    speed: float = option(0.5, "m/s of the target along its path", Number(0, 50))
    alive_bonus: float = option(4.0, "paid each step")
    distance_weight: float = option(1.2, "taken each step for each metre to the target")
    bound: float = option(3.2, "m from the target at which the episode ends", Number(1e-3, 1e9))
    start_spread: str = option("default", '`"wide"` draws from ±1.5 m and ±1.3 rad', OneOf(("default", "wide")))
    start_sigma: Sigma = option(
        (0.3, 0.6),
        "m and rad: the default start's standard deviations",
        lambda name, value: Sigma(*Several(2, Number(0, 100))(name, value)),
    )
    control: str = option("motors", "what the action sets: motors, rates or velocity", OneOf(tuple(ACTIONS)))
    max_rate: float = option(10.0, "rad/s at a full action, for `rates`", POSITIVE)
    max_speed: float = option(4.0, "m/s at a full action, for `velocity`", Number(1e-3, 100))
    max_yaw_rate: float = option(3.0, "rad/s at a full action, for `velocity`", POSITIVE)
    camera: str = option("follow", "follow or onboard", OneOf(("follow", "onboard")))

    @derived
    def track(self) -> Track:
        if isinstance(self.path, str):
            return paths.named_track(self.path)
        points = np.column_stack([self.path, np.full(len(self.path), paths.HEIGHT)])[:, :3]
        if points[:, 2].min() <= self.vehicle.half_height:
            raise ValueError(f"a waypoint has z = {points[:, 2].min():g}; z is the height above the ground")
        return Track.through_waypoints(points)

    @derived
    def target_speed(self) -> float:
        return 0.0 if isinstance(self.path, str) and self.path == "still" else self.speed

    @derived
    def lowest_start(self) -> float:
        """m above the ground: the drone's own width, or the target's height if that is less."""
        return min(2 * self.vehicle.radius, float(self._heights_at_start.min()))

    @property
    def _heights_at_start(self) -> Floats:
        return self.track.rows[: None if self.track.shuffled else 1, 2]

    @derived
    def wide_start(self) -> bool:
        return self.start_spread == "wide"

    @derived
    def by_rates(self) -> bool:
        return self.control == "rates"

    @derived
    def by_velocity(self) -> bool:
        return self.control == "velocity"

    def rules(self) -> Rules:
        return RULES

    def columns(self) -> Sequence[Column]:
        return [
            self.measured("position minus the target's", "m", self.bound + FASTEST * self.dt),
            self.measured("body-to-world rotation matrix", "by rows", 1, 9),
            self.measured("angular velocity", "rad/s", self.max_spin),
            self.measured("velocity minus the target's", "m/s", FASTEST),
            Column("previous action", "", -1, 1, 4),
        ]

    def actions(self) -> tuple[str, ...]:
        return ACTIONS[self.control]

    def parse_start(self, start: Any) -> Sequence[float]:
        numbers = self.read_start(start)
        Number(0, self.bound)("start's distance from the target (limited by bound)", np.linalg.norm(numbers[:3]))
        if numbers[2] + self._heights_at_start.min() <= self.vehicle.half_height:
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
