"""Turns shots and keyframes into the tables that the rules read, with a row for each step.

The words are from film: a *take* is one shot's rows, a *reel* is a table that holds takes, and a *cue* is one row.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import FloatRows, Floats, OneOf, Vec3, rows_of
from rl_envs.worlds.filming import shots
from rl_envs.worlds.filming.shots import FOLLOWING, RAIL, Move
from rl_envs.worlds.filming.subject import CENTRE_HEIGHT

LONGEST = 3600.0  # s


class Cue(NamedTuple):
    """All that a shot asks for at one step, besides its place."""

    weight: float  # It is below 1 where two shots are joined.
    follows: float  # 1 if its system goes along with the subject,
    first_step: float  # and if not, when that system was set down.
    slides: float  # 1 on a rail.
    look: Vec3  # From the drone to the point to look at. It is zero for a camera that is on the subject.
    swerve: float  # In a join, how far the point to look at bows sideways, so that the camera pans round.
    first_prop: float  # Its rows in the table of props.
    end_prop: float
    sunk: float  # m by which they are lowered into the ground.


class Take(NamedTuple):
    """One shot, at each step from `first` on."""

    name: str
    move: Move
    first: int
    places: FloatRows
    weights: Floats
    risen: Floats  # How far its props are out of the ground, from 0 to 1.
    swerves: Floats


def read_shot(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return OneOf((*shots.NAMES, "random", "any"))(name, value)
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


def eased(share: Any) -> Any:
    """Goes from 0 to 1 as `share` does, and is at rest at both ends."""
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def columns_of(values: Sequence[Any], count: int) -> FloatRows:
    return np.column_stack([value + np.zeros(count) for value in values])


def whole_take(name: str, move: Move, count: int) -> Take:
    """A shot that has the episode to itself."""
    return Take(name, move, 0, columns_of(move.place, count), np.ones(count), np.ones(count), np.zeros(count))


def through_keyframes(keyframes: FloatRows, seconds: Floats) -> Move:
    """A smooth curve that never overshoots, and is at rest at the first and the last keyframe."""
    from scipy.interpolate import PchipInterpolator  # Slow to import, and only keyframes need it.

    times, places = keyframes[:, 0], keyframes[:, 1:]
    held = np.concatenate([times[:1] - 1, times, times[-1:] + 1]), np.vstack([places[0], places, places[-1]])
    x, y, z = PchipInterpolator(*held)(seconds.clip(times[0], times[-1])).T
    return Move(FOLLOWING, (x, y, z))


def cues_of(take: Take, look_distance: float, first_prop: int) -> FloatRows:
    """A Cue in each row."""
    system, _, angles, props, _ = take.move
    (pan, tilt), distance = angles or (0, 0), look_distance if angles else 0.0
    look = distance * np.cos(tilt) * np.cos(pan), distance * np.cos(tilt) * np.sin(pan), distance * np.sin(tilt)
    tallest = max((prop.centre.z + prop.half_size.z for prop in props), default=0.0) + CENTRE_HEIGHT
    cue = [take.weights, system == FOLLOWING, take.first, system == RAIL, *look, take.swerves]
    cue += [first_prop, first_prop + len(props) * (take.risen > 0), tallest * (1 - take.risen)]
    return columns_of(cue, len(take.places))


def on_reels(takes: Sequence[Take], tables: Sequence[FloatRows], reels: int, frames: int) -> FloatRows:
    """One table, with `frames` rows for each reel. Takes go on the reels in turn, so two that overlap are apart."""
    whole = np.zeros((reels, frames, tables[0].shape[1]))
    for k, (take, rows) in enumerate(zip(takes, tables, strict=True)):
        whole[k % reels, take.first : take.first + len(rows)] = rows
    return whole.reshape(reels * frames, -1)
