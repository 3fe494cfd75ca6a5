"""A road is a set of lanes, and a lane is a chain of straight segments. Lanes lie side by side, join and fork."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import Flags, FloatRows, Floats, Ints, Vec2, across, along, left_of, row_reader, rule
from rl_envs.worlds.driving.car import WIDTH, Car

LANE_WIDTH = 4.0  # m
NONE = -1  # It stands for the number of a lane or a car where there is none.
ENDLESS = 1e7  # m. No episode reaches the end of a lane this long.
_CLEAR_OF_A_FORK = 12.0  # m after which the ways have parted.


class Segment(NamedTuple):
    start: Vec2
    ahead: Vec2
    begins: float  # m along its lane
    length: float
    bend: float  # 1/m, to the left, of the curve that it stands for
    room_left: float  # m from its middle to its edge
    room_right: float


segment_at = row_reader(Segment)


class Lane(NamedTuple):
    """How a world describes a lane. Neighbours must measure distance alike wherever a car can cross between them."""

    points: Any  # Its middle line, as complex numbers x + iy.
    begins: float = 0.0  # The distance along it of its first point.
    left: int = NONE
    right: int = NONE
    after: Sequence[int] = ()  # The lanes that it leads to, with consecutive numbers. With none, it is a dead end.
    opens: float = -ENDLESS  # The distance from which a car may cross its sides.
    room: Any = LANE_WIDTH / 2  # m to its left and right edge: one number, or a pair for each segment.
    is_marked: bool = True  # Whether its edges are painted.


@dataclasses.dataclass(frozen=True, eq=False)
class Road:
    """The lanes as tables, for rules to read."""

    segments: FloatRows  # A Segment in each row, one lane after another.
    first: Ints  # Each lane's first segment, and last of all their number.
    begins: Floats
    opens: Floats
    ends: Floats
    left: Ints
    right: Ints
    after: Ints  # The first of the lanes that it leads to.
    forks: Flags  # Whether there are several.
    forked_from: Ints
    is_marked: Flags

    @classmethod
    def of(cls, lanes: Sequence[Lane]) -> Road:
        tables = list(map(_segments_of, lanes))
        sources = {way: k for k, lane in enumerate(lanes) if len(lane.after) > 1 for way in lane.after}
        return cls(
            segments=np.vstack(tables),
            first=np.cumsum([0, *map(len, tables)]),
            begins=np.array([lane.begins for lane in lanes], float),
            opens=np.array([lane.opens for lane in lanes], float),
            ends=np.array([last.begins + last.length for last in (segment_at(t, len(t) - 1) for t in tables)]),
            left=np.array([lane.left for lane in lanes]),
            right=np.array([lane.right for lane in lanes]),
            after=np.array([lane.after[0] if lane.after else NONE for lane in lanes]),
            forks=np.array([len(lane.after) > 1 for lane in lanes]),
            forked_from=np.array([sources.get(k, NONE) for k in range(len(lanes))]),
            is_marked=np.array([lane.is_marked for lane in lanes]),
        )


def _segments_of(lane: Lane) -> FloatRows:
    points = np.array(lane.points, complex)
    chords = np.diff(points)
    lengths, turns = np.abs(chords), np.angle(chords / np.roll(chords, 1))  # The turn at each segment's start.
    after = np.roll(turns, -1)
    if points[0] != points[-1] and len(chords) > 1:  # At an open end, the curve is taken to go on as it was.
        turns[0], after[-1] = turns[1], after[-2]
    ahead, begins = chords / lengths, lane.begins + lengths.cumsum() - lengths
    columns = points.real[:-1], points.imag[:-1], ahead.real, ahead.imag, begins, lengths, (turns + after) / 2 / lengths
    return np.column_stack([*columns, np.broadcast_to(lane.room, (len(chords), 2))])


def straight_lane(number: int, count: int, through: Sequence[float] = ()) -> Lane:
    """One of several lanes that run along x, numbered from the left. It has a joint at each x of `through`."""
    points = np.array([-ENDLESS, *through, ENDLESS]) - 1j * LANE_WIDTH * number
    return Lane(points, -ENDLESS, number - 1 if number else NONE, number + 1 if number + 1 < count else NONE)


@rule
def beside(road: Road, lane: int, to_the_left: bool, at: float) -> int:
    """The neighbouring lane, if a car can cross to it at this distance."""
    other = road.left[lane] if to_the_left else road.right[lane]
    return other if other != NONE and max(road.opens[lane], road.opens[other]) <= at < road.ends[other] else NONE


@rule
def is_ramp(road: Road, lane: int) -> bool:
    """Whether it comes to a dead end."""
    return road.after[lane] == NONE and road.ends[lane] < ENDLESS / 2


@rule
def next_lane(road: Road, lane: int, turn: int) -> int:
    return road.after[lane] + turn * road.forks[lane]


@rule
def segment_of(road: Road, lane: int, at: float) -> int:
    """Found by halving."""
    low, high = road.first[lane], road.first[lane + 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if segment_at(road.segments, middle).begins <= at else (low, middle)
    return low


@rule
def point_on(segment: Segment, at: float, offset: float) -> Vec2:
    return segment.start + (at - segment.begins) * segment.ahead + offset * left_of(segment.ahead)


@rule
def put_on(road: Road, car: Car, lane: int, at: float, offset: float, speed: float) -> None:
    car.lane, car.other_lane, car.segment = lane, lane, segment_of(road, lane, at)
    segment = segment_at(road.segments, car.segment)
    car.position = car.earlier_position = point_on(segment, at, offset)
    car.ahead = car.earlier_ahead = segment.ahead
    car.along, car.offset, car.speed, car.wanted_speed = at, offset, speed, speed


@rule
def change_to(road: Road, car: Car, lane: int) -> None:
    car.other_lane, car.lane, car.segment = car.lane, lane, segment_of(road, lane, car.along)
    segment = segment_at(road.segments, car.segment)
    car.offset = across(segment.ahead, car.position - segment.start)


@rule
def _follow_the_lane(road: Road, car: Car) -> None:
    """Steps from the car's last segment to the one that it is on now, over any join."""
    was_ahead = False  # Outside a corner, a car is past one segment and before the next.
    for _ in range(len(road.segments)):
        segment, lane = segment_at(road.segments, car.segment), car.lane
        reached = along(segment.ahead, car.position - segment.start)
        if reached > segment.length and car.segment + 1 < road.first[lane + 1]:
            car.segment, was_ahead = car.segment + 1, True
        elif reached > segment.length and road.after[lane] != NONE:
            car.lane = next_lane(road, lane, car.turn)
            car.segment, was_ahead = road.first[car.lane], True
            car.along += road.begins[car.lane] - road.ends[lane]
        elif reached >= 0 or was_ahead:
            return
        elif car.segment > road.first[lane]:
            car.segment -= 1
        elif road.after[lane] == lane:  # Backwards over the start of a loop.
            car.segment = road.first[lane + 1] - 1
            car.along += road.ends[lane] - road.begins[lane]
        else:
            return


@rule
def locate(road: Road, car: Car) -> None:
    """Works out where on its lane a car is, after it has moved."""
    segment = segment_at(road.segments, car.segment)
    if not 0 <= along(segment.ahead, car.position - segment.start) <= segment.length:
        _follow_the_lane(road, car)
        segment = segment_at(road.segments, car.segment)
    reached = along(segment.ahead, car.position - segment.start)
    car.driven += segment.begins + reached - car.along
    car.along, car.offset = segment.begins + reached, across(segment.ahead, car.position - segment.start)
    car.skew = across(segment.ahead, car.ahead) - segment.bend * (reached - segment.length / 2)
    other = road.forked_from[car.lane] if car.along < _CLEAR_OF_A_FORK else NONE
    if abs(car.offset) > (LANE_WIDTH - WIDTH) / 2 and other == NONE:
        other = beside(road, car.lane, car.offset > 0, car.along)
    car.other_lane = car.lane if other == NONE else other


@rule
def is_off(road: Road, car: Car) -> bool:
    """Whether its centre is past a dead end, or over an edge that has no lane beyond it."""
    segment = segment_at(road.segments, car.segment)
    if -segment.room_right <= car.offset <= segment.room_left:
        return car.along > road.ends[car.lane]
    return beside(road, car.lane, car.offset > 0, car.along) == NONE


@rule
def edge_of(road: Road, lane: int, k: int, side: float, beyond: float) -> Vec2:
    """A point this far beyond a loop's left edge (side 1) or right edge (−1), where segment k starts."""
    segment = segment_at(road.segments, k if k < road.first[lane + 1] else road.first[lane])
    room = segment.room_left if side > 0 else segment.room_right
    outward = left_of(segment.ahead) + segment.bend * segment.length / 2 * segment.ahead  # Square to the curve.
    return segment.start + side * (room + beyond) * outward
