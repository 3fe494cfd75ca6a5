"""A camera operator that works from the observation. Of a fan of velocities it takes the best that misses the trees."""

import math

import numpy as np

from rl_envs.authoring import (
    FloatRows,
    Floats,
    Vec2,
    clip,
    compiled,
    direction,
    distance,
    exp,
    left_of,
    log,
    rotated,
    rule,
    vector_at,
)
from rl_envs.worlds.cinema.parameters import SECTORS, USUAL_HEIGHT, Parameters
from rl_envs.worlds.cinema.rules import level
from rl_envs.worlds.filming.expert import gimbal_actions

# Where things are in an observation.
_HEIGHT, _VELOCITY, _TILT, _RANGES = 0, 1, 10, 11
_SUBJECT = _RANGES + SECTORS
_WALK, _SIZE, _IN_FRAME = _SUBJECT + 3, _SUBJECT + 9, _SUBJECT + 10

_ORIGIN = Vec2(0.0, 0.0)
_TURNS, _TURN = 10, 0.16  # The wanted velocity is tried turned this many times to each side, by this many rad.
_SLUGGISH = 0.33  # s, the time constant with which the drone takes up a new velocity.
_FORESIGHT, _MOMENTS = 0.55, 8  # The way is tested for this many seconds, at this many moments.
_HEEDED = 3.5  # m. Trees that are farther off are of no concern yet.
_BERTH = 0.33  # m that it likes to keep from a tree.
_FEAR = 12.0  # The m/s of its wanted velocity that it gives up to avoid a unit of danger.


@rule
def _find_trees(w: Parameters, ranges: Floats, trees: FloatRows) -> int:
    """Returns how many there are. One that fills several sectors with the same range is put in their middle."""
    found = 0
    for first in range(SECTORS):
        if ranges[first] < _HEEDED and ranges[first] != ranges[first - 1]:
            count = 1
            while ranges[(first + count) % SECTORS] == ranges[first]:
                count += 1
            bearing = (first + (count - 1) / 2) * math.tau / SECTORS
            trees[found, 0], trees[found, 1] = (ranges[first] + w.tree_radius) * direction(bearing)
            found += 1
    return found


@rule
def _danger(w: Parameters, trees: FloatRows, velocity: Vec2, tried: Vec2) -> float:
    """How far the drone would come inside the trees' berths if it asked for a velocity. Sooner is worse."""
    danger, lag = 0.0, _SLUGGISH + w.action_delay
    for moment in range(1, _MOMENTS + 1):
        time = moment * _FORESIGHT / _MOMENTS
        place = time * tried + lag * (1 - exp(-time / lag)) * (velocity - tried)
        for k in range(len(trees)):
            gap = distance(place, Vec2(trees[k, 0], trees[k, 1])) - w.tree_radius - w.vehicle.radius
            danger += max(0.0, 1 - gap / _BERTH) ** 2 / moment
    return danger


def circle(w: Parameters, observations: FloatRows, actions: FloatRows) -> None:
    _circle(w, observations, actions, np.empty((SECTORS, 2)))


@compiled
def _circle(w: Parameters, observations: FloatRows, actions: FloatRows, room: FloatRows) -> None:
    for env in range(len(actions)):
        seen, action = observations[env], actions[env]
        velocity, subject, walk = vector_at(seen, _VELOCITY), vector_at(seen, _SUBJECT), vector_at(seen, _WALK)
        trees = room[: _find_trees(w, seen[_RANGES:_SUBJECT], room)]
        inward = level(subject) / max(distance(level(subject), _ORIGIN), 1e-9)
        closing = clip(4 * w.ideal_distance * log(w.wanted_size / max(seen[_SIZE], 1e-3)), -1.5, 1.5)
        around = w.circling_speed * (1.1 if seen[_IN_FRAME] else 1.25)  # It hurries while a tree hides the subject.
        # The drone takes time to turn, so it must aim a little inside its circle to stay on it.
        wanted = level(walk) - around * left_of(inward) + (closing + 0.2 * around**2 / w.ideal_distance) * inward

        best, least = wanted, math.inf
        for pace in (1.0, 0.6, 0.25):
            for turn in range(-_TURNS, _TURNS + 1):
                tried = pace * rotated(wanted, direction(_TURN * turn))
                cost = distance(tried, wanted)
                if cost < least:
                    cost += _FEAR * _danger(w, trees, level(velocity), tried)
                if cost < least:
                    best, least = tried, cost
        action[0], action[1] = best / w.max_speed
        action[2] = 2.5 * (USUAL_HEIGHT - seen[_HEIGHT]) / w.max_speed
        action[3], action[4] = gimbal_actions(w, subject, walk - velocity, seen[_TILT])
