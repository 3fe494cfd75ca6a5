"""The flying target's paths, around a point 4 m up."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import cos, sin

from rl_envs.worlds.drone.track import Track, curve_parameter

HEIGHT = 4.0
NAMES = ("wander", "still", "line", "square", "sinusoid", "circle", "figure8")


@functools.cache
def named_track(name: str) -> Track:
    if name in ("still", "line"):
        return Track.line(HEIGHT)
    u = curve_parameter()
    curves: dict[str, Callable[[], Any]] = {
        # One long closed curve. Each episode flies a random stretch of it, turned at random.
        "wander": lambda: (
            1.0 * sin(11 * u + 5.1) + 0.3 * sin(23 * u + 2.0),
            1.0 * sin(13 * u + 0.6) + 0.3 * sin(19 * u + 1.7),
            0.6 * sin(17 * u + 5.0) + 0.2 * sin(7 * u + 6.0),
        ),
        "square": lambda: (0.72 * np.array([-1, 1, 1, -1, -1]), 0.72 * np.array([-1, -1, 1, 1, -1]), 0),
        "sinusoid": lambda: (u / math.tau, 0, 1.1 * sin(u)),
        "circle": lambda: (cos(u), sin(u), 0),
        "figure8": lambda: (sin(u), sin(2 * u) / 2, 0),
    }
    x, y, z = curves[name]()
    points = np.column_stack(np.broadcast_arrays(x, y, np.add(z, HEIGHT)))
    return Track.through(points, repeats=True, shuffled=name == "wander")
