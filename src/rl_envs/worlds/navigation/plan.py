"""Generates a floor plan: rooms in rows and columns, with a door at a random place between each two neighbours."""

from typing import Any

from rl_envs.authoring import Episode, Floats, Vec2, rule, uniform
from rl_envs.worlds.navigation.parameters import UNEVEN, Parameters, Rooms

_ROWS = 5  # A table of walls has this many, in the form that `robot.geometry` reads.
_AT_ONCE = 8  # The processor measures this many walls together, so a table is filled up to a multiple of it.


class Plan(Episode):
    xs: Floats  # m, of the walls that run along y, from left to right
    ys: Floats  # m, of those that run along x
    doors: Floats  # Two for each room: the y of its door towards +x, and the x of its door towards +y.
    walls: Floats  # Every wall's x0, then every y0, x1, y1 and 1 / length².


def plan_sizes(rooms: Rooms) -> dict[str, int]:
    rows, columns = rooms
    walls = 4 + (columns - 1) * (rows + 1) + (rows - 1) * (columns + 1)
    walls += -walls % _AT_ONCE
    return {"xs": columns + 1, "ys": rows + 1, "doors": 2 * rows * columns, "walls": _ROWS * walls}


@rule
def table_of(walls: Floats) -> Any:
    n = len(walls) // _ROWS
    return walls[:n], walls[n : 2 * n], walls[2 * n : 3 * n], walls[3 * n : 4 * n], walls[4 * n :]


@rule
def door_index(w: Parameters, row: int, column: int, towards_y: bool) -> int:
    return 2 * (row * w.rooms.columns + column) + towards_y


@rule
def _build_wall(s: Plan, k: int, start: Vec2, end: Vec2) -> int:
    """Returns the next wall's number."""
    x0, y0, x1, y1, inverse_square = table_of(s.walls)
    x0[k], y0[k], x1[k], y1[k] = start.x, start.y, end.x, end.y
    inverse_square[k] = 1 / max((end.x - start.x) ** 2 + (end.y - start.y) ** 2, 1e-18)
    return k + 1


@rule
def _space_out(s: Plan, w: Parameters, lines: Floats) -> None:
    for k in range(len(lines)):
        is_inner = 0 < k < len(lines) - 1
        lines[k] = w.room_size * (k + is_inner * uniform(s, -UNEVEN, UNEVEN))


@rule
def _point(at: float, along: float, towards_y: bool) -> Vec2:
    return Vec2(along, at) if towards_y else Vec2(at, along)


@rule
def generate(s: Plan, w: Parameters) -> None:
    _space_out(s, w, s.xs)
    _space_out(s, w, s.ys)
    k, half = 0, w.door_width / 2
    s.doors[:] = 0.0
    for towards_y in (False, True):
        lines, crossings = (s.ys, s.xs) if towards_y else (s.xs, s.ys)
        for line in range(len(lines)):
            # An inner wall is broken by a door in each room that it passes. An outer wall has none.
            at, start = lines[line], 0.0
            for room in range(len(crossings) - 1 if 0 < line < len(lines) - 1 else 0):
                door = uniform(s, crossings[room] + half, crossings[room + 1] - half)
                row, column = (line - 1, room) if towards_y else (room, line - 1)
                s.doors[door_index(w, row, column, towards_y)] = door
                k = _build_wall(s, k, _point(at, start, towards_y), _point(at, door - half, towards_y))
                start = door + half
            k = _build_wall(s, k, _point(at, start, towards_y), _point(at, crossings[-1], towards_y))
    while k < len(s.walls) // _ROWS:
        k = _build_wall(s, k, Vec2(0.0, 0.0), Vec2(s.xs[-1], 0.0))
