"""Two wheels, a lidar, and a goal in another room."""

import math
from typing import Any

from rl_envs.authoring import (
    Floats,
    Rules,
    Singles,
    Vec2,
    across,
    along,
    choice,
    direction,
    distance,
    rotated,
    rule,
    uniform,
    wrap_angle,
)
from rl_envs.worlds.navigation.parameters import ROOMY, Parameters
from rl_envs.worlds.navigation.plan import Plan, generate, table_of
from rl_envs.worlds.robot.geometry import Cone, count_touched, nearest_of


class State(Plan):
    position: Vec2  # m
    heading: float  # rad, anticlockwise from x
    wheels: Vec2  # The last action: left and right.
    goal: Vec2
    crashed: bool
    is_success: bool


@rule
def spot_in(s: State, w: Parameters, room: int) -> Vec2:
    row, column = divmod(room, w.rooms.columns)
    margin = ROOMY * w.radius
    x = uniform(s, s.xs[column] + margin, s.xs[column + 1] - margin)
    return Vec2(x, uniform(s, s.ys[row] + margin, s.ys[row + 1] - margin))


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    """`start` is empty, or the numbers of the robot's room and the goal's."""
    generate(s, w)
    rooms = w.rooms.rows * w.rooms.columns
    home = choice(s, rooms)
    away = (home + 1 + choice(s, rooms - 1)) % rooms  # Any other room, if there is one.
    if len(start):
        home, away = int(start[0]), int(start[1])
    s.position, s.goal = spot_in(s, w, home), spot_in(s, w, away)
    s.heading = uniform(s, -math.pi, math.pi)


@rule
def is_blocked(walls: Floats, start: Vec2, move: Vec2, radius: float) -> bool:
    table = table_of(walls)
    return count_touched(table, 0, len(table[0]), start.x, start.y, move.x, move.y, radius) > 0


@rule
def drive(s: State, w: Parameters, action: tuple[float, float]) -> None:
    left, right = s.wheels = Vec2(action[0], action[1])
    arc = w.max_speed * w.dt * (left + right) / 2
    turn = w.max_speed * w.dt * (right - left) / (2 * w.radius)
    # The robot follows an arc of a circle. Its chord points half way round the turn.
    chord = arc * direction(turn / 2).y / (turn / 2) if turn else arc
    move = chord * direction(s.heading + turn / 2)

    before = distance(s.position, s.goal)
    s.crashed = is_blocked(s.walls, s.position, move, w.radius)
    if not s.crashed:
        s.position, s.heading = s.position + move, wrap_angle(s.heading + turn)
    after = distance(s.position, s.goal)
    s.is_success = after <= w.goal_radius and not s.crashed
    s.terminated = s.crashed or s.is_success
    s.reward = w.step_reward + w.progress_reward * (before - after)
    s.reward += w.goal_reward * s.is_success + w.collision_reward * s.crashed


@rule
def scan(w: Parameters, walls: Floats, at: Vec2, ahead: Vec2, readings: Any) -> None:
    table = table_of(walls)
    for beam in range(w.beams):
        dx, dy = rotated(Vec2(w.beam_directions[beam, 0], w.beam_directions[beam, 1]), ahead)
        readings[beam] = math.sqrt(nearest_of(table, 0, len(table[0]), Cone(at.x, at.y, dx, dy, dx, dy), w.reach**2))


@rule
def observe(s: State, w: Parameters, out: Singles) -> None:
    ahead, away = direction(s.heading), distance(s.position, s.goal)
    to_goal = (s.goal - s.position) / max(away, 1e-9)
    out[0], out[1], out[2] = along(ahead, to_goal), across(ahead, to_goal), away
    out[3], out[4] = s.wheels
    scan(w, s.walls, s.position, ahead, out[5:])


RULES = Rules(State, reset, drive, observe)
