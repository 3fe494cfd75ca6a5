"""The robot's moves, its reward and its readings."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from rl_envs.engine.chance import choice, normals, uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Bytes, Floats, Singles
from rl_envs.engine.maths import sin_cos, wrap_angle
from rl_envs.engine.state import Episode
from rl_envs.engine.world import Rules
from rl_envs.worlds.robot.geometry import Cone, reading, touches

if TYPE_CHECKING:
    from rl_envs.worlds.robot.world import SonarRobot

ACTIONS = ("forward", "backward", "left", "right")
FORWARD, BACKWARD, LEFT, RIGHT = range(4)
_START_TRIES = 1000


class State(Episode):
    x: float  # m
    y: float
    heading: float  # rad, anticlockwise from x
    covered: Bytes  # For the coverage reward: the patches of floor that the robot's centre has been in.


@rule
def cover(s: State, w: SonarRobot) -> bool:
    """Marks the patch under the robot, and says whether it was new."""
    column, row = (s.x - w.walls_by_place.left) / w.patch_size, (s.y - w.walls_by_place.bottom) / w.patch_size
    if not (0 <= column < w.patch_columns and 0 <= row < len(s.covered) // w.patch_columns):
        return False
    patch = int(row) * w.patch_columns + int(column)
    new, s.covered[patch] = s.covered[patch] == 0, 1
    return bool(new)


@rule
def reset(s: State, w: SonarRobot, start: Floats) -> None:
    s.x, s.y, s.heading = w.spots[0, 0], w.spots[0, 1], uniform(s, -math.pi, math.pi)
    for _ in range(0 if len(start) else _START_TRIES):
        spot, half = w.spots[choice(s, len(w.spots))], w.spot_size / 2
        x, y = spot[0] + uniform(s, -half, half), spot[1] + uniform(s, -half, half)
        if not touches(w.walls_by_place, x, y, 0.0, 0.0, w.start_clearance):
            s.x, s.y = x, y
            break
    if len(start):
        s.x, s.y, s.heading = start[0], start[1], wrap_angle(start[2])
    for patch in range(len(s.covered)):
        s.covered[patch] = 0
    cover(s, w)


@rule
def move(s: State, w: SonarRobot, action: int) -> None:
    distance, turn = (
        w.step_length * ((action == FORWARD) - (action == BACKWARD)),
        (action == LEFT) - (action == RIGHT),
    )
    slip, drift = normals(s) if w.motion_noise else (0.0, 0.0)
    s.heading = wrap_angle(s.heading + w.turn_angle * (turn + w.motion_noise * drift))
    s.reward = w.action_rewards[action]
    if distance:
        sine, cosine = sin_cos(s.heading)
        dx, dy = (
            distance * (1 + w.motion_noise * slip) * cosine,
            distance * (1 + w.motion_noise * slip) * sine,
        )
        s.terminated = touches(w.walls_by_place, s.x, s.y, dx, dy, w.radius)
        if s.terminated:
            s.reward = w.collision_reward
        else:
            s.x, s.y = s.x + dx, s.y + dy
            if len(s.covered) and cover(s, w):
                s.reward += w.coverage_reward


@rule
def cone_of(w: SonarRobot, sensor: int, x: float, y: float, sine: float, cosine: float) -> Cone:
    """A sensor's cone in world axes, for a robot at (x, y) whose heading has this sine and cosine."""
    c = w.cones[sensor]
    return Cone(
        x + cosine * c[0] - sine * c[1],
        y + sine * c[0] + cosine * c[1],
        cosine * c[2] - sine * c[3],
        sine * c[2] + cosine * c[3],
        cosine * c[4] - sine * c[5],
        sine * c[4] + cosine * c[5],
    )


@rule
def observe(s: State, w: SonarRobot, out: Singles) -> None:
    sine, cosine = sin_cos(s.heading)
    for sensor in range(len(out)):
        out[sensor] = reading(w.walls_by_place, cone_of(w, sensor, s.x, s.y, sine, cosine), w.reaches[sensor])


RULES = Rules(State, reset, move, observe)
