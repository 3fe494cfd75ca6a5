"""The tracker's options, and what its rules derive from them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import POSITIVE, Number, OneOf, Several, derived, option
from rl_envs.worlds.drone.parameters import Flying
from rl_envs.worlds.drone.track import Track, path_check
from rl_envs.worlds.tracker import paths

ACTIONS = {
    "motors": ("rotor 1", "rotor 2", "rotor 3", "rotor 4"),
    "rates": ("thrust", "roll rate", "pitch rate", "yaw rate"),
    "velocity": ("x velocity", "y velocity", "z velocity", "yaw rate"),
}


class Sigma(NamedTuple):
    position: float
    angle: float


class Parameters(Flying):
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

    def check(self) -> None:
        super().check()
        if np.shape(self.path)[1:] == (3,) and (lowest := self.path[:, 2].min()) <= self.vehicle.half_height:
            raise ValueError(f"a waypoint has z = {lowest:g}; z is the height above the ground")

    @derived
    def track(self) -> Track:
        if isinstance(self.path, str):
            return paths.named_track(self.path)
        points = np.column_stack([self.path, np.full(len(self.path), paths.HEIGHT)])[:, :3]
        return Track.through_waypoints(points)

    @derived
    def is_still(self) -> bool:
        return isinstance(self.path, str) and self.path == "still"

    @derived
    def first_height(self) -> float:
        """The lowest that the target can be at the start."""
        return float(self.track.rows[: None if self.track.shuffled else 1, 2].min())

    @derived
    def wide_start(self) -> bool:
        return self.start_spread == "wide"

    @derived
    def by_rates(self) -> bool:
        return self.control == "rates"

    @derived
    def by_velocity(self) -> bool:
        return self.control == "velocity"
