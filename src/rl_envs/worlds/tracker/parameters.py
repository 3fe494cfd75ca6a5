"""The tracker's options, and what its rules derive from them."""

from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import POSITIVE, Number, OneOf, Several, derived, given_or, option, rule
from rl_envs.worlds.drone.contact import AmongObstacles
from rl_envs.worlds.drone.path_files import Log, path_check, refuse_idle_speed
from rl_envs.worlds.drone.track import Track
from rl_envs.worlds.tracker import paths

ACTIONS = {
    "motors": ("rotor 1", "rotor 2", "rotor 3", "rotor 4"),
    "rates": ("thrust", "roll rate", "pitch rate", "yaw rate"),
    "velocity": ("x velocity", "y velocity", "z velocity", "yaw rate"),
}


class Sigma(NamedTuple):
    position: float
    angle: float


class Parameters(AmongObstacles):
    path: Any = option(
        "wander",
        f"one of {', '.join(paths.NAMES)}; (x, y, z) waypoints in world axes; or a CSV file",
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

    def check(self) -> None:
        super().check()
        refuse_idle_speed(self)
        if not isinstance(self.path, str) and (lowest := self._points[:, 2].min()) <= self.vehicle.half_height:
            raise ValueError(f"a waypoint has z = {lowest:g}; z is the height above the ground")

    @derived
    def _points(self) -> Any:
        points = self.path.points if isinstance(self.path, Log) else self.path
        return np.column_stack([points, np.full(len(points), paths.HEIGHT)])[:, :3]

    @derived
    def track(self) -> Track:
        if isinstance(self.path, str):
            return paths.named_track(self.path)
        if isinstance(self.path, Log):
            return Track.through_log(self.path.times, self._points)
        return Track.through_waypoints(self._points)

    @derived
    def is_still(self) -> bool:
        return isinstance(self.path, str) and self.path == "still"

    @derived
    @rule
    def target_speed(self) -> float:
        return 0.0 if self.is_still else given_or(self.track.pace, self.speed)

    @derived
    def first_height(self) -> float:
        """The lowest that the target can be at the start."""
        return float(self.track.rows[: None if self.track.shuffled else 1, 2].min())

    @derived
    def wide_start(self) -> bool:
        return self.start_spread == "wide"

    @derived
    @rule
    def loop_delay(self) -> float:
        """Whoever commands the motors directly must allow for the delay of its actions."""
        return 0.0 if self.by_rates or self.by_velocity else self.action_delay

    @derived
    def by_rates(self) -> bool:
        return self.control == "rates"

    @derived
    def by_velocity(self) -> bool:
        return self.control == "velocity"
