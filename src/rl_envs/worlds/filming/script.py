"""Turns a shot, keyframes or a sequence of shots into the tables that the rules read, with a row for each step."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import FloatRows, Floats, Number, OneOf, Vec3, rows_of
from rl_envs.worlds.filming import shots
from rl_envs.worlds.filming.shots import FOLLOWING, RAIL, Move
from rl_envs.worlds.filming.subject import CENTRE_HEIGHT

LONGEST = 3600.0  # s
_SHORTEST_JOIN = 3.0  # s
_RISING = 1.0  # s that a prop takes to come out of the ground, or to go back.
_OVERHEAD = 2.5  # m above the subject's centre at which a join is half done, at least.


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


def read_sequence(name: str, value: Any) -> tuple[tuple[str, float], ...]:
    is_list = isinstance(value, list | tuple) and 1 <= len(value) <= 100
    if not (is_list and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in value)):
        raise ValueError(f'{name} must be a list of 1 to 100 pairs, such as [("establish", 8), ("orbit", 20)]')
    pairs = tuple(
        (OneOf(shots.NAMES)(f"shot in {name}[{k}]", shot), Number(0.5, LONGEST)(f"{name}[{k}]'s seconds", seconds))
        for k, (shot, seconds) in enumerate(value)
    )
    Number(0, LONGEST)(f"the {name}'s seconds in all", sum(seconds for _, seconds in pairs))
    return pairs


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


def takes_in_turn(w: Any, sequence: Sequence[tuple[str, float]], frames: int, bend: float) -> list[Take]:
    """Each shot begins with a join, in which it takes over from the one before. That one runs on meanwhile."""
    firsts = [round(seconds / w.dt) for seconds in itertools.accumulate((pair[1] for pair in sequence), initial=0)]
    takes: list[Take] = []
    for k, (name, seconds) in enumerate(sequence):
        is_last, own_steps = k == len(sequence) - 1, firsts[k + 1] - firsts[k]
        times = w.dt * np.arange((frames if k + 2 >= len(sequence) else firsts[k + 2]) - firsts[k])
        # Where the shot before may have left the drone, in the target's system now.
        ends = _seen_from_the_subject(w, takes[-1], firsts[k], bend) if k else [Vec3(-1.0, 0.0, 0.0)]
        bearing = math.atan2(ends[0].y, ends[0].x)
        opening = _move(w, name, np.zeros(1), np.zeros(1), bearing)
        start = columns_of(opening.place, 1)[0]
        # A shot that has props waits for its join to end, so that the drone meets them as planned.
        longest = w.dt * own_steps * (0.6 if opening.props else 1.0)
        join = min(_join_seconds(w, max(math.dist(end, start) for end in ends)), longest) if k else 0.0
        wait = join * bool(opening.props)
        move = _move(w, name, times, eased((times - wait) / (seconds - wait)), bearing)
        rising = eased((times - join) / _RISING + 1) if k else np.ones(len(times))
        risen = rising if is_last else rising * eased((seconds - times) / _RISING)
        take = whole_take(name, move, len(times))._replace(first=firsts[k], risen=risen)
        if k:
            _join(takes[-1], take, eased(times / join), ends[0])
        takes.append(take)
    return takes


def _move(w: Any, name: str, times: Floats, progress: Floats, bearing: float) -> Move:
    if name != "orbit":
        return shots.MOVES[name](w.radius, w.altitude, progress)
    x, y, z = np.transpose([shots.orbit(w.radius, w.altitude, w.angular_speed, bearing, time) for time in times])
    return Move(FOLLOWING, (x, y, z))


def _seen_from_the_subject(w: Any, take: Take, step: int, bend: float) -> list[Vec3]:
    """A take's place at this step: if the subject has walked straight since it began, or turned as hard as it can."""
    x, y, z = take.places[step - take.first]
    if take.move.system == FOLLOWING:
        return [Vec3(x, y, z)]
    walked, places = w.target_speed * w.dt * (step - take.first), []
    for turn in (0.0, bend * walked, -bend * walked):
        subject = walked * np.sinc(turn / math.tau) * np.exp(0.5j * turn)
        level = (complex(x + subject.real * (take.move.system == RAIL), y) - subject) * np.exp(-1j * turn)
        places.append(Vec3(level.real, level.imag, z))
    return places


def _join_seconds(w: Any, distance: float) -> float:
    """Long enough to use about a third of the drone's speed and acceleration, which leaves enough for the shots."""
    return max(_SHORTEST_JOIN, 4 * distance / w.max_speed, math.sqrt(18 * distance / w.most_acceleration))


def _join(before: Take, after: Take, weights: Floats, last_place: Vec3) -> None:
    """Hands the weight over, from a shot that has left the drone at `last_place`."""
    offset = after.first - before.first
    shared, bow = len(before.weights) - offset, 4 * weights * (1 - weights)
    after.weights[:], before.weights[offset:] = weights, before.weights[offset:] * (1 - weights[:shared])

    # The drone arches upwards, so that it does not fly through the subject.
    arch = max(0.0, _OVERHEAD - (last_place.z + after.places[0, 2]) / 2) * bow**2
    after.places[:, 2] += arch
    before.places[offset:, 2] += arch[:shared]

    # A point to look at that went straight across could pass under the drone, where the pan cannot keep up with it.
    if before.move.angles or after.move.angles:
        turn = math.sin(_pan_of(after, 0, Vec3(*after.places[0])) - _pan_of(before, offset, last_place))
        after.swerves[:] = -math.copysign(0.5, turn) * bow
        before.swerves[offset:] -= after.swerves[:shared]


def _pan_of(take: Take, row: int, place: Vec3) -> float:
    if not take.move.angles:
        return math.atan2(-place.y, -place.x)
    return float(np.broadcast_to(take.move.angles[0], len(take.places))[row])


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
