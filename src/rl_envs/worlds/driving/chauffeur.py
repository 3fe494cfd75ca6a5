"""Turns what an expert wants into an action, for either kind of control. Each argument has a value for each env."""

from typing import Any

import numpy as np

from rl_envs.worlds.driving.car import LENGTH, MOST_ACCELERATION, MOST_STEERING, TIGHTEST_BEND
from rl_envs.worlds.driving.control import FASTER, KEEP, LEFT, RIGHT, SLOWER
from rl_envs.worlds.driving.road import LANE_WIDTH


def actions_for(w: Any, speed: Any, wanted_speed: Any, offset: Any, skew: Any, bend: Any = 0, shift: Any = 0) -> Any:
    """`offset`, `skew` and `bend` are as a Car has them, and `shift` is the number of lanes to move to the right."""
    if w.by_manoeuvres:
        step, top = w.speeds[1] - w.speeds[0], len(w.speeds) - 1
        level = np.rint((speed - w.speeds[0]) / step).clip(0, top)
        wanted = np.floor((wanted_speed - w.speeds[0]) / step + 1e-6).clip(0, top)
        # The speed that the car aims at is not observed, so at either end of the range it is set again.
        change = np.where(wanted == level, (wanted == top) * 1 - (wanted == 0), wanted - level)
        return np.select(
            [shift < 0 * speed, shift > 0 * speed, change > 0, change < 0], [LEFT, RIGHT, FASTER, SLOWER], KEEP
        )
    # The steering is held for a whole step, so these gains remove an error in two steps, or in two short distances.
    stretch = np.maximum(np.abs(speed) * max(w.dt, 0.35), 3.0)
    error = offset + LANE_WIDTH * shift
    correction = (error / stretch + 1.5 * (skew + bend * LENGTH / 2)) / (stretch + LENGTH / 2)
    slip = np.arcsin((bend - correction).clip(-TIGHTEST_BEND, TIGHTEST_BEND) * LENGTH / 2)
    pedal = (wanted_speed - speed) / max(w.dt, 0.3) / MOST_ACCELERATION
    return np.column_stack([pedal, -np.arctan(2 * np.tan(slip)) / MOST_STEERING]).clip(-1, 1).astype(np.float32)
