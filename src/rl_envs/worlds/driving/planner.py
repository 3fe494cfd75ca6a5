"""The expert for straight roads: value iteration over the next few seconds, from the rows of the observation.

It takes the other cars to keep their speeds. Ours is in a lane, at one of the manoeuvres' speeds, and at a place on a
lattice that moves along at the slowest of them.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import FloatRows, Floats, Policy, clip, compiled, row_reader, rule
from rl_envs.worlds.driving.car import LENGTH
from rl_envs.worlds.driving.chauffeur import actions_for
from rl_envs.worlds.driving.control import OFFSET_TIME, SPEED_TIME, nearest_level
from rl_envs.worlds.driving.parameters import Driving
from rl_envs.worlds.driving.road import ENDLESS, LANE_WIDTH
from rl_envs.worlds.driving.senses import SPEED_SCALE

_CRASH, _DISCOUNT, _LANE_CHANGE = 60.0, 0.9, 0.05  # The costs are in seconds at top speed.
_UNEASE = 3.0  # m beyond the least gap over which the cost fades to nothing.
_ONCOMING_GAP = 25.0  # m more. An oncoming car covers nearly this much between two looks.
_MOVES = ((0, 0), (0, 1), (0, -1), (-1, 0), (1, 0))  # Changes of lane and of level.


class Row(NamedTuple):
    """A row of the observation, in metres and seconds. The other cars' rows are relative to ours."""

    presence: float
    x: float
    y: float
    vx: float
    vy: float


_ROW, _row_at = len(Row._fields), row_reader(Row)


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    worths: Floats  # What a second in each lane pays.
    sight: float  # m for an x of 1.
    horizon: int  # s
    doubt: float  # m/s by which another car's speed may turn out lower.
    opens: float  # The x between which the last lane is a ramp that can be left.
    ends: float

    @classmethod
    def of(
        cls, worths: Sequence[float], sight: float, horizon: int, doubt: float, ramp: Any = (-ENDLESS, ENDLESS)
    ) -> Layout:
        return cls(np.array(worths), sight, horizon, doubt, *ramp)


def planning_expert(w: Driving, layout: Layout) -> Policy:
    lanes, levels = len(layout.worths), len(w.speeds)
    places = 2 * (levels - 1) * layout.horizon + 1
    costs, values = np.empty((2 * layout.horizon + 1, lanes * places)), np.empty((2, lanes * levels * places))
    scales = 1, layout.sight, LANE_WIDTH * lanes, SPEED_SCALE, SPEED_SCALE

    def policy(observations: Any) -> Any:
        rows, plans = observations * np.array(scales), np.empty((len(observations), 3))
        _plan_each(layout, w.speeds, 0.0 if w.by_manoeuvres else 1.0, rows.reshape(len(rows), -1), costs, values, plans)
        (lane, shift, wanted_speed), (_, _, y, forward, drift) = plans.T, rows[:, 0].T
        speed = np.hypot(forward, drift)
        return actions_for(w, speed, wanted_speed, LANE_WIDTH * lane - y, -drift / speed.clip(1e-9), shift=shift)

    return policy


@rule
def _lane_of(layout: Layout, y: float) -> int:
    return int(clip(y / LANE_WIDTH + 0.5, 0.0, len(layout.worths) - 1))


@rule
def _held_up(rows: Floats, car: Row, speed: float) -> float:
    """The speed that a car may lose because it is close behind another. It is a rough guess at what IDM will do."""
    lost = 0.0
    for k in range(1, len(rows) // _ROW):
        other = _row_at(rows, k)
        if other.presence and other.x > car.x and speed > 0 and abs(other.y - car.y) < 0.75 * LANE_WIDTH:
            lost = max(lost, min(1.2 * ((10 + 1.5 * speed) / (other.x - car.x)) ** 2, 7.0))
    return lost


@rule
def _keep_clear(costs: Floats, origin: float, stride: float, back: float, front: float) -> None:
    """Makes one lane's places costly between these two distances, and a little beyond them."""
    for place in range(max(0, int((back - _UNEASE - origin) / stride)), len(costs)):
        at = origin + place * stride
        if at > front + _UNEASE:
            break
        depth = min(at - back, front - at)
        costs[place] += _CRASH * clip(1 + depth / _UNEASE, 0.0, 1.0) ** 2 + max(depth, 0.0)


@rule
def _fill_costs(layout: Layout, speeds: Floats, slack: float, rows: Floats, lane: int, costs: FloatRows) -> None:
    """The cost of being in each lane and place, at every half second."""
    ours, places, stride = _row_at(rows, 0), costs.shape[1] // len(layout.worths), (speeds[1] - speeds[0]) / 2
    head_start = (ours.vx - speeds[nearest_level(speeds, ours.vx)]) * SPEED_TIME
    for tick in range(len(costs)):
        time, origin = tick / 2, head_start + speeds[0] * tick / 2
        for k in range(costs.shape[1]):
            is_in_the_last_lane, x = k >= costs.shape[1] - places, ours.x + origin + k % places * stride
            costs[tick, k] = _CRASH * (is_in_the_last_lane and x > layout.ends - 2 * LENGTH)
        for k in range(1, len(rows) // _ROW):
            car = _row_at(rows, k)
            y, speed, drift = ours.y + car.y, ours.vx + car.vx, ours.vy + car.vy
            # One that drifts sideways is on its way to the next lane's middle.
            now, soon = (
                _lane_of(layout, y),
                _lane_of(layout, y + clip(5 * drift, -0.47 * LANE_WIDTH, 0.47 * LANE_WIDTH)),
            )
            if not car.presence or (car.x < -LENGTH and now == soon == lane):  # One behind ours keeps its distance.
                continue
            gap = LENGTH + 1 + 3 * slack + (_ONCOMING_GAP + 10 * slack if speed < 0 else 0.0)
            slowed = (layout.doubt + _held_up(rows, car, speed) * min(time / 3, 1.0)) * time
            back, front = car.x + speed * time - slowed - gap, car.x + speed * time + gap
            for taken in range(min(now, soon), max(now, soon) + 1):
                _keep_clear(costs[tick, taken * places : (taken + 1) * places], origin, stride, back, front)


@rule
def _worth(
    layout: Layout,
    slack: float,
    costs: FloatRows,
    later: Floats,
    second: int,
    lane: int,
    level: int,
    place: int,
    move: Any,
) -> float:
    """A move's worth: what it pays and costs in this second, plus the value of where it leads."""
    lanes = len(layout.worths)
    places = costs.shape[1] // lanes
    levels = len(later) // (lanes * places)
    new_lane, new_level = lane + move[0], level + move[1]
    if not (0 <= new_lane < lanes and 0 <= new_level < levels):
        return -math.inf
    end = place + level + new_level
    middle, tick = (place + end + 1) // 2, 2 * second + 1
    cost = max(costs[tick, lane * places + middle], costs[tick, new_lane * places + middle])
    cost += max(costs[tick + 1, new_lane * places + end], 0.2 * slack * costs[tick + 1, lane * places + end])
    cost += _LANE_CHANGE * abs(move[0])
    pay = (level + new_level) / 2 / (levels - 1) + layout.worths[new_lane]
    return pay - cost + _DISCOUNT * later[(new_lane * levels + new_level) * places + end]


@compiled
def _plan_each(
    layout: Layout,
    speeds: Floats,
    slack: float,
    observations: FloatRows,
    costs: FloatRows,
    values: FloatRows,
    plans: FloatRows,
) -> None:
    """Each plan is the lane that the car is in, the change of lane, and the speed to aim at.

    `slack` is 1 for steering that is held for a step, which changes lanes more slowly, and 0 for manoeuvres.
    """
    lanes, levels, stride = len(layout.worths), len(speeds), (speeds[1] - speeds[0]) / 2
    places = costs.shape[1] // lanes
    for env in range(len(observations)):
        rows = observations[env]
        ours = _row_at(rows, 0)
        own_lane, own_level = _lane_of(layout, ours.y + OFFSET_TIME * ours.vy), nearest_level(speeds, ours.vx)
        _fill_costs(layout, speeds, slack, rows, own_lane, costs)
        for k in range(values.shape[1]):  # A plan should not end in a lane that it would soon have to leave.
            values[layout.horizon % 2, k] = 30 * min(layout.worths[k // (levels * places)], 0.0)
        for second in range(layout.horizon - 1, -1, -1):
            now, later = values[second % 2], values[(second + 1) % 2]
            for lane in range(max(own_lane - second, 0), min(own_lane + second + 1, lanes)):
                for level in range(max(own_level - second, 0), min(own_level + second + 1, levels)):
                    for place in range(2 * (levels - 1) * second + 1):
                        best, is_shut = -math.inf, ours.x + speeds[0] * second + place * stride < layout.opens + 1
                        for move in _MOVES:
                            worth = _worth(layout, slack, costs, later, second, lane, level, place, move)
                            if worth > best and not (is_shut and move[0]):
                                best, plans[env, 1] = worth, move[0]
                                plans[env, 0], plans[env, 2] = lane, speeds[level + move[1]]
                        now[(lane * levels + level) * places + place] = best
