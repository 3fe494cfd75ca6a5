"""The views that keep still while the cars move: the junction, the track and the car park."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from rl_envs.authoring import Vec2, direction, left_of, rotated
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.view import SceneView
from rl_envs.drawing.view import Trail
from rl_envs.worlds.driving import intersection, parking
from rl_envs.worlds.driving.intersection import Intersection, Junction, has_right_of_way
from rl_envs.worlds.driving.lane_keep import LaneKeep
from rl_envs.worlds.driving.parking import Lot, Parking, bay_at
from rl_envs.worlds.driving.road import LANE_WIDTH, edge_of, next_lane, segment_at
from rl_envs.worlds.driving.scenery import KERB, TARMAC
from rl_envs.worlds.driving.state import OURS, OnRoad
from rl_envs.worlds.driving.view import GRASS, TopView

_WIDEST = 260.0  # m of a track across the picture. Of a larger one, it shows the part that the car is in.


class IntersectionView(TopView[Intersection]):
    def __init__(self, world: Intersection, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.metre, self.middle = min(self.area.size) / 88, Vec2(0.0, -9.0)

    def scenery(self, s: Junction) -> Hashable:
        return s.cars[OURS].turn

    def backdrop(self, canvas: Canvas, s: Junction) -> None:
        road, half = self.world.road, intersection.HALF
        canvas.surface.fill(GRASS)
        self.paint_road(canvas, road)
        for by in (direction(side * math.pi / 2) for side in range(4)):
            kerb = [Vec2(half, -half) + (half - LANE_WIDTH) * direction(math.pi - k * math.pi / 24) for k in range(13)]
            for line, width in ((kerb, 0.25), ([Vec2(0.3, -half), Vec2(LANE_WIDTH - 0.3, -half)], 0.5)):
                canvas.path(palette.WHITE, [self.pixel(rotated(point, by)) for point in line], width * self.metre)
            for x, y, size in ((17, -15, 6), (26, -24, 7.5), (13, -33, 5), (35, -11, 5.5)):
                self.plant(canvas, rotated(Vec2(x, y), by), size)
        way = next_lane(road, 0, s.cars[OURS].turn)
        points = [self.pixel(segment_at(road.segments, k).start) for k in range(*road.first[way : way + 2])]
        canvas.path(palette.SKY, points[:-1], 0.3 * self.metre)
        canvas.arrow(palette.SKY, points[-3], points[-1], 0.3 * self.metre, 1.6 * self.metre)

    def indicator(self, car: Any) -> int:
        return (1 - car.turn) * (car.along > 1.5 * intersection.ARRIVES and car.lane < intersection.FIRST_EXIT)

    def draw(self, canvas: Canvas, s: Junction, trail: Trail) -> None:
        ours = s.cars[OURS]
        if intersection.ARRIVES < ours.along <= intersection.LINE:  # Who goes first is part of the state.
            for car in (s.cars[k] for k in range(1, s.count) if has_right_of_way(self.world, s.cars[k], ours)):
                canvas.disc(palette.mix(TARMAC, palette.RED, 0.6), self.pixel(self.place_of(car)), 3.1 * self.metre)
        super().draw(canvas, s, trail)


class TrackView(TopView[LaneKeep], SceneView[LaneKeep]):
    inset_name, inset_share = "camera", 0.27

    def title(self, s: OnRoad) -> str:
        return "Lane keeping"

    def scenery(self, s: OnRoad) -> Hashable:
        """Also frames the picture: the whole track beside the inset if it is small, or else the car's part."""
        road, car = self.world.road, s.cars[OURS]
        points = road.segments[road.first[car.lane] : road.first[car.lane + 1], :2]
        low, high, size = points.min(axis=0) - 9, points.max(axis=0) + 9, np.array(self.area.size)
        if (high - low).max() <= _WIDEST:
            self.metre = float(min(size * (1, 0.7) / (high - low)))
            self.middle = Vec2(*((low + high) / 2 - (0, 0.15 * size[1] / self.metre)).tolist())
        else:
            self.metre = self.width / _WIDEST
            part = size * (0.8, 0.3) / self.metre
            self.middle = Vec2(*(np.round(car.position / part) * part).tolist())
        return car.lane, self.middle

    def backdrop(self, canvas: Canvas, s: OnRoad) -> None:
        road, lane = self.world.road, s.cars[OURS].lane
        canvas.surface.fill(GRASS)
        first, end = road.first[lane : lane + 2].tolist()
        near = first + np.flatnonzero((np.abs(road.segments[first:end, :2] - self.middle) < _WIDEST).all(axis=1))

        def band(colour: Any, k: int, *edges: tuple[float, float]) -> None:
            corners = zip((k, k + 1, k + 1, k), np.repeat(edges, 2, axis=0).tolist(), strict=True)
            canvas.polygon(colour, [self.pixel(edge_of(road, lane, at, *edge)) for at, edge in corners])

        for k in near.tolist():
            band(palette.WHITE if (k - first) % 4 < 2 else palette.RED, k, (1, KERB), (-1, KERB))
        for k in near.tolist():
            band(TARMAC, k, (1, 0), (-1, 0))
        for segment in (segment_at(road.segments, k) for k in near.tolist() if (k - first) % 4 == 0):
            self.stripe(canvas, palette.WHITE, segment, (segment.begins, segment.begins + segment.length), 0.15, -0.15)

    def draw(self, canvas: Canvas, s: OnRoad, trail: Trail) -> None:
        super().draw(canvas, s, trail)
        if self.heading:
            self.draw_inset(canvas, self.shot())


class ParkingView(TopView[Parking]):
    def __init__(self, world: Parking, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.metre = min(self.area.width / (2 * parking.WALLS.x + 3), self.area.height / (2 * parking.WALLS.y + 3))

    def scenery(self, s: Lot) -> Hashable:
        return s.bay

    def backdrop(self, canvas: Canvas, s: Lot) -> None:
        canvas.surface.fill(GRASS)
        for colour, beyond in ((palette.MIST, 0.6), (TARMAC, 0.0)):
            x, y = parking.WALLS + Vec2(beyond, beyond)
            canvas.box(colour, *self.pixel(Vec2(-x, y)), 2 * x * self.metre, 2 * y * self.metre)
        for bay in sorted(range(parking.BAYS), key=lambda bay: bay != s.bay):
            middle, ahead = bay_at(bay)
            deep, wide = parking.BAY_LENGTH / 2 * ahead, parking.BAY_WIDTH / 2 * left_of(ahead)
            corners = [self.pixel(middle + point) for point in (wide - deep, wide + deep, deep - wide, -deep - wide)]
            if bay == s.bay:
                canvas.polygon(palette.GREEN, corners)
                tail, tip = self.pixel(middle - 0.5 * deep), self.pixel(middle + 0.5 * deep)
                canvas.arrow(palette.WHITE, tail, tip, 0.35 * self.metre, 1.3 * self.metre)
            canvas.path(palette.WHITE, corners, 0.2 * self.metre)

    def is_braking(self, car: Any) -> bool:
        return bool(car.acceleration and super().is_braking(car))  # Parked cars have their lights off.
