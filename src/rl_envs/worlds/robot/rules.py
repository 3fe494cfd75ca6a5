"""The robot's moves, its reward and its readings."""

import math

from rl_envs.authoring import (
    Bytes,
    Episode,
    Floats,
    Rules,
    Singles,
    choice,
    normals,
    rule,
    sin_cos,
    uniform,
    wrap_angle,
)
from rl_envs.worlds.robot.geometry import Cone, reading, touches
from rl_envs.worlds.robot.parameters import TIGHT, Parameters

ACTIONS = ("forward", "backward", "left", "right")
FORWARD, BACKWARD, LEFT, RIGHT = range(4)
_START_TRIES = 1000
_ROOMY = 1.8  # How clear of the walls a start is, in radii.


class State(Episode):
    x: float  # m
    y: float
    heading: float  # rad, anticlockwise from x
    covered: Bytes  # For the coverage reward: the patches of floor that the robot's centre has been in.


@rule
def cover(s: State, w: Parameters) -> bool:
    """Marks the patch under the robot, and says whether it was new."""
    column, row = (s.x - w.walls_by_place.left) / w.patch_size, (s.y - w.walls_by_place.bottom) / w.patch_size
    if not (0 <= column < w.patch_columns and 0 <= row < len(s.covered) // w.patch_columns):
        return False
    patch = int(row) * w.patch_columns + int(column)
    new, s.covered[patch] = s.covered[patch] == 0, 1
    return bool(new)


@rule
def place_at_random(s: State, w: Parameters) -> None:
    """Well clear of the walls if that can be found, and else wherever the robot fits."""
    s.heading = uniform(s, -math.pi, math.pi)
    for attempt in range(_START_TRIES + len(w.spots)):
        if attempt < _START_TRIES:
            spot, half = w.spots[choice(s, len(w.spots))], w.spot_size / 2
            s.x, s.y = spot[0] + uniform(s, -half, half), spot[1] + uniform(s, -half, half)
        else:
            s.x, s.y = w.spots[attempt - _START_TRIES, 0], w.spots[attempt - _START_TRIES, 1]
        room = _ROOMY if attempt < _START_TRIES // 5 else TIGHT
        if not touches(w.walls_by_place, s.x, s.y, 0.0, 0.0, room * w.radius):
            return


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    if len(start):
        s.x, s.y, s.heading = start[0], start[1], wrap_angle(start[2])
    else:
        place_at_random(s, w)
    for patch in range(len(s.covered)):
        s.covered[patch] = 0
    cover(s, w)


@rule
def move(s: State, w: Parameters, action: int) -> None:
    forward, left = (action == FORWARD) - (action == BACKWARD), (action == LEFT) - (action == RIGHT)
    slip, drift = normals(s) if w.motion_noise else (0.0, 0.0)
    s.heading = wrap_angle(s.heading + w.turn_angle * (left + w.motion_noise * drift))
    if not forward:
        s.reward = w.turn_reward
        return
    distance = w.step_length * forward * (1 + w.motion_noise * slip)
    sine, cosine = sin_cos(s.heading)
    s.terminated = touches(w.walls_by_place, s.x, s.y, distance * cosine, distance * sine, w.radius)
    if s.terminated:
        s.reward = w.collision_reward
        return
    s.x, s.y = s.x + distance * cosine, s.y + distance * sine
    if len(s.covered):
        s.reward = w.coverage_reward if cover(s, w) else 0.0
    else:
        s.reward = w.forward_reward if forward > 0 else w.backward_reward


@rule
def cone_of(w: Parameters, sensor: int, x: float, y: float, sine: float, cosine: float) -> Cone:
    """A sensor's cone in world axes, for a robot at (x, y) whose heading has this sine and cosine."""
    c = w.cones[sensor]
    return Cone(
        x + w.radius * (cosine * c[0] - sine * c[1]),
        y + w.radius * (sine * c[0] + cosine * c[1]),
        cosine * c[2] - sine * c[3],
        sine * c[2] + cosine * c[3],
        cosine * c[4] - sine * c[5],
        sine * c[4] + cosine * c[5],
    )


@rule
def observe(s: State, w: Parameters, out: Singles) -> None:
    sine, cosine = sin_cos(s.heading)
    for sensor in range(len(out)):
        out[sensor] = reading(w.walls_by_place, cone_of(w, sensor, s.x, s.y, sine, cosine), w.reaches[sensor])


RULES = Rules(State, reset, move, observe)
