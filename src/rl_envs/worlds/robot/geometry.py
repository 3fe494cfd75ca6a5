"""Exact distances from cones and moving discs to walls. The loops over walls have no branch, so they vectorise."""

import math
from typing import Any, NamedTuple

from rl_envs.authoring import Flags, FloatRows, clip, compiled, indices, larger, rule, smaller
from rl_envs.worlds.robot.walls import Walls, bucket_at

_UNSEEN = 1e300  # Given infinity, LLVM rewrites the running minimum in a form that it cannot vectorise.

Table = Any
"""Five rows, x0, y0, x1, y1 and 1 / length², with a column for each wall."""


class Cone(NamedTuple):
    """An apex, and unit vectors along the two edges. A ray is a cone whose edges coincide."""

    x: float
    y: float
    left_x: float
    left_y: float
    right_x: float
    right_y: float


@rule
def _wall_from(table: Table, k: int, x: float, y: float) -> tuple[float, float, float, float, float]:
    """A wall's ends as seen from (x, y), and 1 / its length²."""
    return table[0][k] - x, table[1][k] - y, table[2][k] - x, table[3][k] - y, table[4][k]


@rule
def _square_distance(table: Table, k: int, cone: Cone) -> float:
    """To the nearest point of wall k inside the cone, if there is one."""
    ax, ay, bx, by, inverse_square = _wall_from(table, k, cone.x, cone.y)
    # How far inside each edge each end lies. Walls that meet get the same number, so no ray slips between them.
    a_right, b_right = cone.right_x * ay - cone.right_y * ax, cone.right_x * by - cone.right_y * bx
    a_left, b_left = cone.left_y * ax - cone.left_x * ay, cone.left_y * bx - cone.left_x * by
    # The stretch of the wall inside the cone, from 0 at one end to 1 at the other.
    at_right, at_left = _crossing(a_right, b_right), _crossing(a_left, b_left)
    enters = larger(at_right if a_right < 0 else 0.0, at_left if a_left < 0 else 0.0)
    leaves = smaller(at_right if b_right < 0 else 1.0, at_left if b_left < 0 else 1.0)
    nearest = clip(-(ax * (bx - ax) + ay * (by - ay)) * inverse_square, enters, leaves)
    x, y = ax + nearest * (bx - ax), ay + nearest * (by - ay)
    ahead = x * cone.left_x + y * cone.left_y + x * cone.right_x + y * cone.right_y >= 0
    seen = larger(a_right, b_right) >= 0 and larger(a_left, b_left) >= 0 and enters <= leaves and ahead
    return x * x + y * y if seen else _UNSEEN


@rule
def _crossing(a: float, b: float) -> float:
    """Where a straight line from a to b is zero."""
    return a / (a - b if a != b else 1.0)


@rule
def nearest_of(table: Table, first: int, end: int, cone: Cone, square: float) -> float:
    """The squared distance to the nearest of these walls in a cone, or `square` if none is nearer."""
    for k in indices(first, end):
        square = smaller(square, _square_distance(table, k, cone))
    return square


@rule
def _nearest_in_bucket(walls: Walls, bucket: int, cone: Cone, square: float) -> float:
    return nearest_of(walls.table, walls.first[bucket], walls.first[bucket + 1], cone, square)


@rule
def reading(walls: Walls, cone: Cone, reach: float) -> float:
    """The distance to the nearest wall point in a cone of up to 120°, or `reach` if there is none nearer."""
    column, row = bucket_at(walls, cone.x, cone.y)
    home = row * walls.columns + column
    square = _nearest_in_bucket(walls, home, cone, reach * reach)
    if len(walls.first) > 2:
        # Only what lies in the box around the cone, cut off at the best reading so far, can be nearer.
        far = math.sqrt(square)
        bulge = 1 / (1 + cone.left_x * cone.right_x + cone.left_y * cone.right_y)
        xs = (0.0, cone.left_x, cone.right_x, bulge * (cone.left_x + cone.right_x))
        ys = (0.0, cone.left_y, cone.right_y, bulge * (cone.left_y + cone.right_y))
        left, bottom = bucket_at(walls, cone.x + far * min(xs) - 1e-9, cone.y + far * min(ys) - 1e-9)
        right, top = bucket_at(walls, cone.x + far * max(xs) + 1e-9, cone.y + far * max(ys) + 1e-9)
        for row in range(bottom, top + 1):
            for bucket in range(row * walls.columns + left, row * walls.columns + right + 1):
                if bucket != home:
                    square = _nearest_in_bucket(walls, bucket, cone, square)
    return math.sqrt(square)


@rule
def _square_gap(table: Table, k: int, x: float, y: float, dx: float, dy: float, inverse_move: float) -> float:
    """Between wall k and the segment from (x, y) to (x + dx, y + dy), leaving out that segment's start."""
    ax, ay, bx, by, inverse_square = _wall_from(table, k, x, y)
    ex, ey = bx - ax, by - ay
    straddles_move = (dx * ay - dy * ax) * (dx * by - dy * bx) < 0
    straddles_wall = (ey * ax - ex * ay) * (ey * (ax - dx) - ex * (ay - dy)) < 0
    from_ends = smaller(_to_segment(ax, ay, dx, dy, inverse_move), _to_segment(bx, by, dx, dy, inverse_move))
    gap = smaller(from_ends, _to_segment(dx - ax, dy - ay, ex, ey, inverse_square))
    return 0.0 if straddles_move and straddles_wall else gap


@rule
def _to_segment(x: float, y: float, dx: float, dy: float, inverse_square: float) -> float:
    """The squared distance from (x, y) to the segment from the origin to (dx, dy)."""
    along = clip((x * dx + y * dy) * inverse_square, 0.0, 1.0)
    return (x - along * dx) ** 2 + (y - along * dy) ** 2


@rule
def count_touched(table: Table, first: int, end: int, x: float, y: float, dx: float, dy: float, radius: float) -> int:
    """How many of these walls a disc meets on its way from a clear place (x, y) to (x + dx, y + dy)."""
    inverse_move, touched = 1 / max(dx * dx + dy * dy, 1e-300), 0
    for k in indices(first, end):
        touched += _square_gap(table, k, x, y, dx, dy, inverse_move) <= radius * radius
    return touched


@rule
def touches(walls: Walls, x: float, y: float, dx: float, dy: float, radius: float) -> bool:
    """Whether the disc meets any wall. Only those in the buckets that it passes through are tried."""
    left, bottom = bucket_at(walls, x + min(dx, 0.0) - radius, y + min(dy, 0.0) - radius)
    right, top = bucket_at(walls, x + max(dx, 0.0) + radius, y + max(dy, 0.0) + radius)
    touched = 0
    for row in range(bottom, top + 1):
        first, end = walls.first[row * walls.columns + left], walls.first[row * walls.columns + right + 1]
        touched += count_touched(walls.table, first, end, x, y, dx, dy, radius)
    return touched > 0


@compiled
def find_clear(walls: Walls, points: FloatRows, radius: float, clear: Flags) -> None:
    for k in range(len(points)):
        clear[k] = not touches(walls, points[k, 0], points[k, 1], 0.0, 0.0, radius)
