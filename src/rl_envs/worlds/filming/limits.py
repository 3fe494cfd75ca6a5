"""Refuses a shot that the drone could not fly, whichever way the target goes."""

from __future__ import annotations

import numpy as np

from rl_envs.authoring import FloatRows, Vec3
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.rules import clearance
from rl_envs.worlds.filming.shots import OVER_THE_GROUND

MARGIN = 0.25  # m that a shot keeps from the ground and the subject.


def refuse_impossible(w: Parameters, name: str, places: FloatRows, bend: float) -> None:
    """`bend` is the sharpest turn of the target's path, in radians a metre."""
    if (gap := float(np.min(clearance(w, Vec3(*places.T))))) < MARGIN:
        raise ValueError(
            f"the {name} shot comes within {max(gap, 0):.2f} m of the ground or the target; the limit is "
            f"{MARGIN} m. Raise the radius or the altitude"
        )
    speed = 0.0 if name in OVER_THE_GROUND else w.target_speed
    for turn in bend * speed * np.array([[0, 0, 1], [0, 0, -1]]):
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
