"""Refuses a shot that the drone could not fly, whichever way the target goes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rl_envs.worlds.filming.paths import CENTRE_HEIGHT, fastest_turn
from rl_envs.worlds.filming.rules import SUBJECT_RADIUS

if TYPE_CHECKING:
    from rl_envs.worlds.filming.world import Filming

MARGIN = 0.25  # m that a shot keeps from the ground and the subject.
Places = NDArray[np.float64]


def clearance(w: Filming, places: Places) -> float:
    """The least gap between the drone and the ground or the subject."""
    beside = np.hypot(places[:, 0], places[:, 1]) - SUBJECT_RADIUS - w.vehicle.radius
    above = places[:, 2] - CENTRE_HEIGHT - w.vehicle.half_height
    return float(min(np.maximum(beside, above).min(), above.min() + 2 * CENTRE_HEIGHT))


def refuse_impossible(w: Filming, name: str, places: Places, over_the_ground: bool) -> None:
    if (gap := clearance(w, places)) < MARGIN:
        raise ValueError(
            f"the {name} shot comes within {max(gap, 0):.2f} m of the ground or the target; the limit is "
            f"{MARGIN} m. Raise the radius or the altitude"
        )
    speed = 0.0 if over_the_ground else w.target_speed
    for turn in fastest_turn(w.track, speed) * np.array([[0, 0, 1], [0, 0, -1]]):
        change = np.gradient(places, w.dt, axis=0)
        velocity = change + np.cross(turn, places)
        acceleration = np.gradient(velocity, w.dt, axis=0) + np.cross(turn, velocity)
        sweep = np.linalg.norm(np.cross(places, velocity), axis=1) / (places**2).sum(axis=1)
        sweep += (w.target_speed - speed) / max(np.abs(places[:, 2]).min(), w.radius / 2)
        pan = abs(w.angular_speed) + abs(turn[2]) if name == "orbit" else 0.0
        demands = (
            ("fly at", "m/s", speed + np.linalg.norm(velocity, axis=1).max(), w.max_speed),
            (
                "accelerate at",
                "m/s²",
                speed * abs(turn[2]) + np.linalg.norm(acceleration, axis=1).max(),
                w.most_acceleration,
            ),
            ("turn its camera at", "rad/s", max(sweep.max(), pan), w.max_gimbal_rate),
        )
        for doing, unit, needed, limit in demands:
            if needed > limit:
                raise ValueError(
                    f"for the {name} shot, with the target at {w.target_speed:g} m/s and turning at "
                    f"{abs(turn[2]):.2f} rad/s, the drone must {doing} {needed:.3g} {unit}; the limit is {limit:.3g}"
                )
