"""The controller that keeps a car to its lane and its speed, and how an action reaches our car."""

from rl_envs.authoring import Floats, clip, rule
from rl_envs.worlds.driving.car import LENGTH, MOST_ACCELERATION, MOST_STEERING, TIGHTEST_BEND, Car, bend_of
from rl_envs.worlds.driving.road import NONE, Road, beside, change_to, segment_at

MANOEUVRES = ("left", "keep", "right", "faster", "slower")
LEFT, KEEP, RIGHT, FASTER, SLOWER = range(5)
SPEED_TIME, OFFSET_TIME, HEADING_TIME = 0.6, 0.6, 0.2  # s: the time constant with which each error fades.
_MOST_SKEW = 0.35  # Any more, and a slow car's corners would swing into the next lane but one.
_CRAWL = 3.0  # m/s. A slower car steers as it would at this speed.


@rule
def keep_to_the_lane(road: Road, car: Car) -> None:
    """The offset sets the wanted heading, and the heading's error sets the steering."""
    bend, per_metre = segment_at(road.segments, car.segment).bend, 1 / max(car.speed, _CRAWL)
    slip = bend * (LENGTH / 2)  # In a bend, a car points outward of the way that it goes.
    wanted_skew = clip(-car.offset * (1 / OFFSET_TIME) * per_metre, -_MOST_SKEW, _MOST_SKEW) - slip
    car.bend = clip(bend + (wanted_skew - car.skew) * (1 / HEADING_TIME) * per_metre, -TIGHTEST_BEND, TIGHTEST_BEND)


@rule
def nearest_level(speeds: Floats, speed: float) -> int:
    """Which of the evenly spaced `speeds` is nearest to this one."""
    return int(clip((speed - speeds[0]) / (speeds[1] - speeds[0]) + 0.5, 0.0, len(speeds) - 1))


@rule
def begin_manoeuvre(road: Road, car: Car, speeds: Floats, manoeuvre: int) -> None:
    if manoeuvre in (FASTER, SLOWER):
        level = nearest_level(speeds, car.speed) + (1 if manoeuvre == FASTER else -1)
        car.wanted_speed = speeds[min(max(level, 0), len(speeds) - 1)]
    elif manoeuvre != KEEP:
        lane = beside(road, car.lane, manoeuvre == LEFT, car.along)
        if lane != NONE:
            change_to(road, car, lane)


@rule
def carry_out_manoeuvre(road: Road, car: Car) -> None:
    car.acceleration = (car.wanted_speed - car.speed) * (1 / SPEED_TIME)
    keep_to_the_lane(road, car)


@rule
def work_the_controls(car: Car, action: tuple[float, float]) -> None:
    """A positive steering action turns right."""
    car.acceleration, car.bend = MOST_ACCELERATION * action[0], bend_of(-MOST_STEERING * action[1])
