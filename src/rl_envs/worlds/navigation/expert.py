"""A driver that knows the floor plan. It heads for the goal if the way is clear, and otherwise for the best door."""

import math

from rl_envs.authoring import (
    FloatRows,
    Floats,
    Vec2,
    across,
    along,
    atan2,
    clip,
    compiled,
    direction,
    distance,
    rule,
)
from rl_envs.worlds.navigation.parameters import Parameters
from rl_envs.worlds.navigation.plan import door_index
from rl_envs.worlds.navigation.rules import is_blocked

_STRAIGHT_ENOUGH = 0.35  # rad off its course beyond which the robot turns on the spot.


@rule
def _room_along(lines: Floats, at: float) -> int:
    room = 0
    while room < len(lines) - 2 and at > lines[room + 1]:
        room += 1
    return room


@rule
def _best_door(w: Parameters, xs: Floats, ys: Floats, doors: Floats, here: Vec2, goal: Vec2) -> tuple[Vec2, Vec2]:
    """A door of this room that leads towards the goal's, and the way through it. In that room, it is the goal."""
    row, column = _room_along(ys, here.y), _room_along(xs, here.x)
    up, right = _room_along(ys, goal.y) - row, _room_along(xs, goal.x) - column
    best, through, shortest = goal, Vec2(0.0, 0.0), math.inf
    if right:
        best = Vec2(xs[column + (right > 0)], doors[door_index(w, row, column - (right < 0), False)])
        through, shortest = Vec2(math.copysign(1.0, right), 0.0), distance(here, best) + distance(best, goal)
    if up:
        door = Vec2(doors[door_index(w, row - (up < 0), column, True)], ys[row + (up > 0)])
        if distance(here, door) + distance(door, goal) < shortest:
            best, through = door, Vec2(0.0, math.copysign(1.0, up))
    return best, through


@rule
def _clear_of_walls(lines: Floats, at: float, margin: float) -> float:
    room = _room_along(lines, at)
    return clip(at, lines[room] + margin, lines[room + 1] - margin)


@rule
def _next_point(w: Parameters, xs: Floats, ys: Floats, doors: Floats, walls: Floats, here: Vec2, goal: Vec2) -> Vec2:
    door, through = _best_door(w, xs, ys, doors, here, goal)
    margin, berth = 1.7 * w.radius, min(1.3 * w.radius, (w.radius + w.door_width / 2) / 2)
    for point in (goal, door + margin * through, door - margin * through):
        if not is_blocked(walls, here, point - here, berth):
            return point
    # It is still in a doorway, or beside a wall, so it first moves out into the room.
    return Vec2(_clear_of_walls(xs, here.x, margin), _clear_of_walls(ys, here.y, margin))


@compiled
def steer(
    w: Parameters, xs: FloatRows, ys: FloatRows, doors: FloatRows, walls: FloatRows, poses: FloatRows, wheels: FloatRows
) -> None:
    """Each array has a row for each env. A pose is the robot's x, y and heading, and the goal's x and y."""
    for env in range(len(wheels)):
        pose, stride = poses[env], w.max_speed * w.dt
        here, ahead, goal = Vec2(pose[0], pose[1]), direction(pose[2]), Vec2(pose[3], pose[4])
        way = _next_point(w, xs[env], ys[env], doors[env], walls[env], here, goal) - here
        off_course = atan2(across(ahead, way), along(ahead, way))
        turn = clip(off_course * w.radius / stride, -1.0, 1.0)
        forward = clip(along(ahead, way) / stride, 0.0, 1 - abs(turn)) * (abs(off_course) < _STRAIGHT_ENOUGH)
        wheels[env, 0], wheels[env, 1] = forward - turn, forward + turn
