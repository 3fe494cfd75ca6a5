"""What a step does on any road. Each task adds its own start, its traffic's habits and its reward."""

import functools

from rl_envs.authoring import Floats, Rule, clip, indices, rule, uniform
from rl_envs.worlds.driving.car import roll, touched
from rl_envs.worlds.driving.control import (
    begin_manoeuvre,
    carry_out_manoeuvre,
    keep_to_the_lane,
    nearest_level,
    work_the_controls,
)
from rl_envs.worlds.driving.parameters import Driving, Following
from rl_envs.worlds.driving.road import LANE_WIDTH, NONE, beside, change_to, is_off, locate, put_on, segment_at
from rl_envs.worlds.driving.state import OURS, Drive, OnRoad, Traffic
from rl_envs.worlds.driving.traffic import follow_leaders, sort_cars

FASTEST, FASTEST_BACKWARDS = 40.0, 5.0  # m/s
# Where each stands among the numbers of a start. Each car then has three: its lane, its lead over ours and its speed.
LANE, SPEED, HAS_TRAFFIC, FIRST_CAR = range(4)


@rule
def add_car(s: Traffic, w: Driving, lane: int, at: float, speed: float) -> None:
    """Puts one more car on the road. Our own must be the first that is added."""
    put_on(w.road, s.cars[s.count], lane, at, 0.0, speed)
    s.cars[s.count].wait, s.order[s.count] = uniform(s, 0.0, 1.0), s.count
    s.count += 1


@rule
def add_ours(s: Traffic, w: Driving, lane: int, at: float, speed: float, start: Floats) -> bool:
    """Adds our car, and any traffic that the start lists. Returns whether the usual traffic is wanted."""
    s.speed = speed if not len(start) or start[SPEED] < 0 else start[SPEED]
    add_car(s, w, lane if not len(start) or start[LANE] < 0 else int(start[LANE]), at, s.speed)
    s.cars[OURS].wanted_speed = w.speeds[nearest_level(w.speeds, s.speed)]
    for k in range(FIRST_CAR, len(start), 3):
        lane, ahead = int(start[k]), at + start[k + 1]
        is_oncoming = segment_at(w.road.segments, w.road.first[lane]).ahead.x < 0
        add_car(s, w, lane, -ahead if is_oncoming else ahead, start[k + 2])
    return not (len(start) and start[HAS_TRAFFIC])


@rule
def by_manoeuvre(s: Drive, w: Driving, action: int) -> None:
    begin_manoeuvre(w.road, s.cars[OURS], w.speeds, action)


@rule
def by_controls(s: Drive, w: Driving, action: tuple[float, float]) -> None:
    work_the_controls(s.cars[OURS], action)


@rule
def remember_places(s: Drive) -> None:
    for k in range(s.count):
        s.cars[k].earlier_position, s.cars[k].earlier_ahead = s.cars[k].position, s.cars[k].ahead


@rule
def has_crashed(s: Drive, dt: float) -> bool:
    cars = s.cars
    for k in indices(1, s.count):  # noqa: SIM110  A rule cannot use `any`.
        if touched(cars[OURS], cars[k], dt):
            return True
    return False


@rule
def move_ours(s: Drive, w: Driving, fastest: float) -> None:
    car, road = s.cars[OURS], w.road
    roll(car, w.substep, -FASTEST_BACKWARDS, fastest)
    locate(road, car)
    if not w.by_manoeuvres:  # Traffic takes it to want the lane that it is in and the speed that it has.
        lane, car.wanted_speed = beside(road, car.lane, car.offset > 0, car.along), car.speed
        if abs(car.offset) > LANE_WIDTH / 2 and lane != NONE:
            change_to(road, car, lane)
    s.speed, s.off_road = car.speed, is_off(road, car)


@rule
def move_traffic(s: Traffic, w: Driving, first: int) -> None:
    """Three short loops let the processor work on several cars at once."""
    cars, road = s.cars, w.road
    for k in indices(first, s.count):
        keep_to_the_lane(road, cars[k])
    for k in indices(first, s.count):
        roll(cars[k], w.substep, 0.0, FASTEST)
    for k in indices(first, s.count):
        locate(road, cars[k])


@rule
def plan_nothing(s: OnRoad, w: Driving) -> None:
    pass


def in_moves(plan: Rule, move: Rule) -> Rule:
    """The rule for a whole step. In each of its moves, traffic makes its `plan`, we steer, and all cars `move`."""

    @rule
    def drive(s: OnRoad, w: Driving) -> None:
        ours = s.cars[OURS]
        began, pedal, wheel = ours.driven, ours.acceleration, ours.bend
        remember_places(s)
        for moves in range(1, w.substeps + 1):
            plan(s, w)
            ours.acceleration, ours.bend = pedal, wheel  # Traffic's plan or a skid may have changed them.
            if w.by_manoeuvres:
                carry_out_manoeuvre(w.road, ours)
            move(s, w)
            s.forward_speed = (ours.driven - began) / (moves * w.substep)
            s.terminated = s.crashed or s.off_road
            if s.terminated:
                break

    return drive


def planning_with(habits: Rule) -> Rule:
    """`habits(s, w)` is what traffic does besides following, such as changing lanes."""

    @rule
    def plan(s: Traffic, w: Following) -> None:
        sort_cars(s)
        follow_leaders(s, w)
        habits(s, w)

    return plan


@rule
def move_in_traffic(s: Traffic, w: Following) -> None:
    move_ours(s, w, FASTEST)
    move_traffic(s, w, first=1)
    s.crashed = has_crashed(s, w.substep)


@functools.cache
def driver(habits: Rule) -> Rule:
    return in_moves(planning_with(habits), move_in_traffic)


@rule
def speed_share(s: OnRoad, w: Driving) -> float:
    """From 0 at the slowest of the manoeuvres' speeds to 1 at the fastest."""
    return clip((s.forward_speed - w.speeds[0]) / (w.speeds[-1] - w.speeds[0]), 0.0, 1.0)
