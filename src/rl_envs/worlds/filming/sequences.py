"""Shots that are flown in turn. Each begins with a join, in which it takes over from the one before."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_envs.authoring import Floats, Number, OneOf, Vec3
from rl_envs.worlds.filming import shots
from rl_envs.worlds.filming.script import LONGEST, Take, columns_of, eased, whole_take
from rl_envs.worlds.filming.shots import FOLLOWING, RAIL, Move

_SHORTEST_JOIN = 3.0  # s
_JOIN_ACCELERATION = 4.0  # m/s²
_RISING = 1.0  # s that a prop takes to come out of the ground, or to go back.
_OVERHEAD = 2.5  # m above the subject's centre at which a join is half done, at least.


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


def takes_in_turn(w: Any, sequence: Sequence[tuple[str, float]], frames: int, bend: float) -> list[Take]:
    """Each take runs on to the end of the next, so that it is there for all of that one's join."""
    firsts = [round(seconds / w.dt) for seconds in itertools.accumulate((pair[1] for pair in sequence), initial=0)]
    takes: list[Take] = []
    for k, (name, seconds) in enumerate(sequence):
        times = w.dt * np.arange((firsts[k + 2] if k + 2 < len(sequence) else frames) - firsts[k])
        if k:
            take = _joined_take(w, takes[-1], name, times, firsts[k], firsts[k + 1], bend)
        else:
            take = whole_take(name, _move(w, name, times, eased(times / seconds), math.pi), len(times))
        if k + 1 < len(sequence):
            take.risen[:] *= eased((seconds - times) / _RISING)
        takes.append(take)
    return takes


def _joined_take(w: Any, before: Take, name: str, times: Floats, first: int, end: int, bend: float) -> Take:
    """A shot from step `first` to step `end`, joined to the one before."""
    seconds, lasts = w.dt * (end - first), _seen_from_the_subject(w, before, first, bend)
    bearing = math.atan2(lasts[0].y, lasts[0].x)
    opening = _move(w, name, np.zeros(1), np.zeros(1), bearing)
    join = _join_seconds(w, max(math.dist(last, columns_of(opening.place, 1)[0]) for last in lasts))
    # A shot that has props waits for its join to end, so that the drone meets them as planned.
    join = min(join, 0.6 * seconds if opening.props else seconds)
    wait = join if opening.props else 0.0

    move = _move(w, name, times, eased((times - wait) / (seconds - wait)), bearing)
    take = whole_take(name, move, len(times))._replace(first=first, risen=eased((times - join) / _RISING + 1))
    _join(before, take, eased(times / join), lasts[0])
    return take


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
    """Long enough to use about a third of the drone's speed, which leaves enough for the shots."""
    return max(_SHORTEST_JOIN, 4 * distance / w.max_speed, math.sqrt(6 * distance / _JOIN_ACCELERATION))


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
