"""What our car can observe: other cars as rows, a grid of speeds, and a lidar."""

import math
from typing import Any

from rl_envs.authoring import Vec2, across, along, clip, direction, distance, left_of, rotated, rule
from rl_envs.worlds.driving.car import LENGTH, Car, corner
from rl_envs.worlds.driving.parameters import Driving
from rl_envs.worlds.driving.road import LANE_WIDTH, NONE, point_on, segment_at
from rl_envs.worlds.driving.rules import FASTEST
from rl_envs.worlds.driving.state import OURS, Drive

SPEED_SCALE = 2 * FASTEST
GRID, GRID_BEHIND, CELL_LENGTH = (7, 40), 20.0, 2.5  # Rows a lane wide, and columns; m behind our car; m a column.
RAYS, RANGE = 32, 60.0


@rule
def clear(rows: Any, value: float) -> None:
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            rows[row, column] = value


@rule
def write_car(row: Any, s: Drive, k: int, length_scale: float, width_scale: float) -> None:
    """Presence, x, y, vx and vy, where y grows to the right. Another car's are relative to ours."""
    car, ours = s.cars[k], s.cars[OURS]
    share = 0.0 if k == OURS else 1.0
    place, velocity = car.position - share * ours.position, car.speed * car.ahead - share * ours.speed * ours.ahead
    row[0], row[1], row[2] = 1.0, clip(place.x / length_scale, -1.0, 1.0), clip(-place.y / width_scale, -1.0, 1.0)
    row[3], row[4] = velocity.x / SPEED_SCALE, -velocity.y / SPEED_SCALE


@rule
def write_lane(rows: Any, s: Drive, lane: int, sight: float, width_scale: float) -> None:
    """Three rows for the cars in a lane: the nearest behind ours, and the first and the second ahead."""
    cars, behind, first, second = s.cars, (sight, NONE), (sight, NONE), (sight, NONE)
    for k in range(1, s.count):
        lead = cars[k].position.x - cars[OURS].position.x
        if cars[k].lane != lane:
            continue
        if lead < 0:
            behind = (-lead, k) if -lead < behind[0] else behind
        elif lead < first[0]:
            first, second = (lead, k), first
        elif lead < second[0]:
            second = lead, k
    for row, (_, k) in enumerate((behind, first, second)):
        if k != NONE:
            write_car(rows[row], s, k, sight, width_scale)


@rule
def _paint(grid: Any, ours: Car, way: Vec2, middle: Vec2, ahead: Vec2, half: Vec2, value: float) -> None:
    """Gives a value to the cells whose centres are in a rectangle. The grid is about our car, and runs this way."""
    middle = Vec2(along(way, middle - ours.position), across(way, middle - ours.position))
    ahead = Vec2(along(way, ahead), across(way, ahead))
    length = half.x * abs(ahead.x) + half.y * abs(ahead.y)
    first = int(clip((middle.x - length + GRID_BEHIND) / CELL_LENGTH, 0.0, GRID[1]))
    for column in range(first, int(clip((middle.x + length + GRID_BEHIND) / CELL_LENGTH + 1, 0.0, GRID[1]))):
        for row in range(GRID[0]):
            cell = Vec2((column + 0.5) * CELL_LENGTH - GRID_BEHIND, (GRID[0] // 2 - row) * LANE_WIDTH) - middle
            if abs(along(ahead, cell)) <= half.x and abs(across(ahead, cell)) <= half.y:
                grid[row, column] = value


@rule
def observe_grid(s: Drive, w: Driving, grid: Any) -> None:
    """How fast one could go in each cell, as in DeepTraffic: 1 on free road, 0 off it, or a car's speed."""
    road, ours = w.road, s.cars[OURS]
    way, loops = segment_at(road.segments, ours.segment).ahead, road.after[ours.lane] == ours.lane
    clear(grid, 0.0)
    for k in range(road.first[ours.lane], road.first[ours.lane + 1]) if loops else range(len(road.segments)):
        segment = segment_at(road.segments, k)
        middle = point_on(segment, segment.begins + segment.length / 2, (segment.room_left - segment.room_right) / 2)
        half_width = (segment.room_left + segment.room_right) / 2
        # On the outside of a bend, the segments must be longer to meet.
        half = Vec2(segment.length / 2 * (1 + half_width * abs(segment.bend)), half_width)
        _paint(grid, ours, way, middle, segment.ahead, half, 1.0)
    for k in range(s.count):
        car = s.cars[k]
        half = Vec2(LENGTH / 2, LANE_WIDTH / 2)
        _paint(grid, ours, way, car.position, car.ahead, half, car.speed * along(way, car.ahead) / FASTEST)


@rule
def scan_edge(ours: Car, a: Vec2, b: Vec2, velocity: Vec2, distances: Any, closings: Any) -> None:
    """Shortens the rays that meet an edge. They go anticlockwise from straight ahead. `closings` may be empty."""
    ray, turn, relative = ours.ahead, direction(math.tau / len(distances)), velocity - ours.speed * ours.ahead
    a, b = a - ours.position, b - ours.position
    for k in range(len(distances)):
        left_a, left_b = across(ray, a), across(ray, b)
        if left_a * left_b <= 0 and left_a != left_b:
            reached = across(a, b) / (left_b - left_a) / RANGE
            if 0 <= reached < distances[k]:
                distances[k] = reached
                if len(closings):
                    closings[k] = -along(ray, relative) / SPEED_SCALE
        ray = rotated(ray, turn)


@rule
def scan_cars(s: Drive, distances: Any, closings: Any) -> None:
    ours = s.cars[OURS]
    for k in range(len(distances)):
        distances[k] = 1.0
    for k in range(len(closings)):
        closings[k] = 0.0
    for k in range(1, s.count):
        car = s.cars[k]
        for side in range(4 if distance(car.position, ours.position) < RANGE + LENGTH else 0):
            a, b = corner(car, side), corner(car, side + 1)
            if along(left_of(b - a), ours.position - a) > 0:  # Only the sides that face us can be hit first.
                scan_edge(ours, a, b, car.speed * car.ahead, distances, closings)


@rule
def observe_lidar(s: Drive, w: Driving, out: Any) -> None:
    scan_cars(s, out[0], out[1])
