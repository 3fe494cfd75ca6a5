"""The car: a kinematic bicycle, and a rectangle for collisions."""

import math

from rl_envs.authoring import Vec2, across, along, clip, direction, left_of, rotated, rule

LENGTH, WIDTH = 5.0, 2.0  # m. The axles are at the two ends.
MOST_STEERING = math.pi / 4
MOST_ACCELERATION = 5.0  # m/s² at a full action.
TIGHTEST_BEND = math.sin(math.atan(math.tan(MOST_STEERING) / 2)) / (LENGTH / 2)


class Car:
    position: Vec2  # m, of its centre
    ahead: Vec2 = Vec2(1.0, 0.0)  # The way that it points.
    speed: float  # m/s
    acceleration: float  # m/s²
    bend: float  # 1/m: the curvature that it steers, positive to the left
    earlier_position: Vec2  # When this step began. Pictures glide from there.
    earlier_ahead: Vec2

    wanted_speed: float
    lane: int  # The one that it keeps to, or is changing to.
    other_lane: int  # Another that it is partly in, or else the same.
    segment: int  # The straight piece of its lane that it is on.
    along: float  # m along its lane
    offset: float  # m to the left of the lane's middle
    skew: float  # The sine of its angle to the left of the lane.
    driven: float  # m along its lanes since the start
    turn: int  # Which way it goes where its lane forks.
    wait: float  # s until it next thinks of changing lanes


@rule
def bend_of(steering: float) -> float:
    """The centre slips sideways at an angle β, where tan β = ½ tan δ, and follows a curvature of sin β / (L / 2)."""
    cosine, sine = direction(steering)
    return sine / math.sqrt(4 * cosine**2 + sine**2) / (LENGTH / 2)


@rule
def course_of(car: Car) -> Vec2:
    """The way that its centre moves."""
    slip = car.bend * (LENGTH / 2)
    return rotated(car.ahead, Vec2(math.sqrt(1 - slip**2), slip))


@rule
def roll(car: Car, dt: float, slowest: float, fastest: float) -> None:
    """Moves the car along a chord of the circle that it steers."""
    course, half = course_of(car), 0.5 * car.speed * dt
    tangent = half * car.bend  # This is the tangent of half the angle that the car turns by.
    turn = (1 / (1 + tangent**2)) * Vec2(1 - tangent**2, 2 * tangent)
    car.position += half * (course + rotated(course, turn))
    car.ahead = rotated(car.ahead, turn)
    car.speed = clip(car.speed + dt * car.acceleration, slowest, fastest)


@rule
def reach(car: Car, way: Vec2) -> float:
    """How far its body extends from its centre in a direction."""
    return LENGTH / 2 * abs(along(car.ahead, way)) + WIDTH / 2 * abs(across(car.ahead, way))


@rule
def touched(a: Car, b: Car, dt: float) -> bool:
    """Whether two cars have overlapped at any moment of the last `dt` seconds.

    Two rectangles overlap unless one of their four sides' directions shows a gap between them.
    """
    apart = b.position - a.position
    if along(apart, apart) > (LENGTH + WIDTH + dt * (abs(a.speed) + abs(b.speed))) ** 2:
        return False
    moved, first, last = dt * (b.speed * course_of(b) - a.speed * course_of(a)), 0.0, 1.0
    for way in (a.ahead, left_of(a.ahead), b.ahead, left_of(b.ahead)):
        room, gap, change = reach(a, way) + reach(b, way), along(way, apart), along(way, moved) + 1e-30
        # Going back in time, these are the shares of `dt` between which this direction shows no gap.
        one, other = (gap - room) / change, (gap + room) / change
        first, last = max(first, min(one, other)), min(last, max(one, other))
    return first <= last


@rule
def corner(car: Car, k: int) -> Vec2:
    """They are numbered round the car, and repeat after four."""
    front, left = (1.0 if k % 4 < 2 else -1.0), (1.0 if (k + 1) % 4 < 2 else -1.0)
    return car.position + rotated(Vec2(front * LENGTH / 2, left * WIDTH / 2), car.ahead)
