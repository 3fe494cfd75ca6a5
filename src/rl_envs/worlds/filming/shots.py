"""The camera moves. Each gives the drone's place in the target's system: x ahead of it, y to its left, z up.

All but the orbit take the radius r, the altitude h and the shot's progress, which eases from 0 to 1.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import OneOf, Vec3, rows_of, rule, sin_cos


@rule
def orbit(radius: float, altitude: float, angular_speed: float, bearing: float, seconds: float) -> Vec3:
    """The lecture's X(t) = [λ cos(t ω / T + θ0), λ sin(t ω / T + θ0), h], where t / T is the time."""
    sine, cosine = sin_cos(seconds * angular_speed + bearing)
    return Vec3(radius * cosine, radius * sine, altitude)


MOVES: dict[str, Callable[[float, float, Any], tuple[Any, Any, Any]]] = {
    "chase": lambda r, h, progress: (-r, 0, h),
    "lead": lambda r, h, progress: (r, 0, h),
    "lateral": lambda r, h, progress: (0, r, h),
    "vertical": lambda r, h, progress: (0, 0, h),
    "flyby": lambda r, h, progress: (r * (4 * progress - 2), r / 2, h),
    "flyover": lambda r, h, progress: (r * (2 - 4 * progress), 0, h),
    "elevator": lambda r, h, progress: (r, r, h + 2 * r * progress),
    "establish": lambda r, h, progress: (r * (2 * progress - 3), 0, h + 1.5 * r * (1 - progress)),
    "static": lambda r, h, progress: (r, r, h),
}
OVER_THE_GROUND = ("elevator", "static")
"""These keep to the target's system as it was at the start."""

NAMES = ("orbit", *MOVES)


def read_shot(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return OneOf((*NAMES, "random"))(name, value)
    if isinstance(value, list | tuple):
        value = [(key[0], *key[1]) if _is_nested(key) else key for key in value]
    keyframes = rows_of(name, value, "keyframes (seconds, (x, y, z)), or a shot's name", (4,), 10_000)
    times = keyframes[:, 0]
    if len(backwards := np.flatnonzero(np.diff(times) <= 0)):
        k = backwards[0]
        raise ValueError(f"keyframes are out of order: {times[k + 1]:g} s follows {times[k]:g} s; times must rise")
    if times[0] < 0:
        raise ValueError(f"a keyframe's time must be 0 or more, got {times[0]:g}")
    return keyframes


def _is_nested(key: Any) -> bool:
    return isinstance(key, list | tuple) and len(key) == 2 and isinstance(key[1], list | tuple | np.ndarray)


def through_keyframes(keyframes: NDArray[np.float64], seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """A smooth curve that never overshoots, and is at rest at the first and the last keyframe."""
    from scipy.interpolate import PchipInterpolator  # Slow to import, and only keyframes need it.

    times, places = keyframes[:, 0], keyframes[:, 1:]
    held = np.concatenate([times[:1] - 1, times, times[-1:] + 1]), np.vstack([places[0], places, places[-1]])
    return PchipInterpolator(*held)(seconds.clip(times[0], times[-1]))
