"""The driving tasks from above: tarmac and markings, the cars, and the speed."""

import math
from typing import Any

import numpy as np

from rl_envs.authoring import Ground, Vec2
from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.view import Trail, View
from rl_envs.worlds.driving.road import LANE_WIDTH, NONE, Road, Segment, beside, point_on, segment_at
from rl_envs.worlds.driving.scenery import TARMAC
from rl_envs.worlds.driving.sprites import SPRITE, car_icon, tree
from rl_envs.worlds.driving.state import OURS, Drive

GRASS = tuple(map(int, Ground().colour))
_COLOURS = (palette.MIST, palette.ORANGE, palette.WHITE, palette.PINK, palette.GREEN, palette.GREY, palette.YELLOW)
_DASH, _DASH_EVERY = 3.0, 9.0  # m
_BRAKE_LIGHTS = -1.0  # m/s²


class TopView[W](View[W]):
    """Subclasses set `metre`, in pixels, and `middle`, the place at the picture's centre."""

    glides = True
    metre: float
    middle = Vec2(0.0, 0.0)

    def score(self, s: Drive) -> str:
        return f"{3.6 * s.speed:z.0f} km/h    {super().score(s)}"

    def pixel(self, point: Vec2) -> tuple[float, float]:
        x, y = point - self.middle
        return self.area.centerx + self.metre * x, self.area.centery - self.metre * y

    def place_of(self, car: Any) -> Vec2:
        return car.earlier_position + self.step_share * (car.position - car.earlier_position)

    def indicator(self, car: Any) -> int:
        """1 for left and −1 for right."""
        return -int(np.sign(car.offset)) if car.other_lane != car.lane and car.offset * car.skew <= 0 else 0

    def draw(self, canvas: Canvas, s: Any, trail: Trail) -> None:
        size, cars = max(4, round(SPRITE * self.metre)), s.cars
        is_lit = ((s.steps + self.step_share) * self.parameters.dt) % 0.5 < 0.3
        for k in reversed(range(s.count)):
            car = cars[k]
            centre = self.pixel(self.place_of(car))
            if -size < centre[0] < self.width + size and -size < centre[1] < self.height + size:
                x, y = car.earlier_ahead + self.step_share * (car.ahead - car.earlier_ahead)
                is_wrecked = (s.crashed or s.off_road) and self.step_share == 1
                colour = palette.ORANGE if self.is_for_an_agent else _COLOURS[k % len(_COLOURS)]
                colour = colour if k != OURS else palette.RED if is_wrecked else palette.SKY
                icon = car_icon(colour, self.is_braking(car), is_lit and self.indicator(car))
                canvas.stamp(icons.sprite(icon, size, round(math.degrees(math.atan2(y, x))) % 360), centre)

    def is_braking(self, car: Any) -> bool:
        return bool(car.acceleration * math.copysign(1, car.speed) < _BRAKE_LIGHTS or abs(car.speed) < 0.3)

    def stripe(self, canvas: Canvas, colour: Any, segment: Segment, span: Any, left: float, right: float) -> None:
        """Paints a segment between two distances along it and two offsets."""
        corners = zip((*span, *span[::-1]), (left, left, right, right), strict=True)
        canvas.polygon(colour, [self.pixel(point_on(segment, at, offset)) for at, offset in corners])

    def paint_road(self, canvas: Canvas, road: Road) -> None:
        reach = math.hypot(*self.area.size) / 2 / self.metre + 10
        pieces = []
        for lane in range(len(road.ends)):
            for k in range(road.first[lane], road.first[lane + 1]):
                segment = segment_at(road.segments, k)
                (x, y), ahead = self.middle - segment.start, segment.ahead
                nearest = segment.begins + ahead.x * x + ahead.y * y
                span = max(segment.begins, nearest - reach), min(segment.begins + segment.length, nearest + reach)
                pieces += [(lane, segment, span)] * (span[0] < span[1])
        for _, segment, (first, last) in pieces:  # They overlap a little, to close the gaps in a bend.
            self.stripe(canvas, TARMAC, segment, (first - 0.2, last + 0.2), 0.6 * LANE_WIDTH, -0.6 * LANE_WIDTH)
        for lane, segment, span in pieces:
            for side in (1, -1) if road.is_marked[lane] and self.metre > 1.5 else ():
                edge, (first, last) = side * LANE_WIDTH / 2, span
                if beside(road, lane, side > 0, (first + last) / 2) == NONE:
                    self._mark(canvas, segment, span, edge)
                elif side > 0:
                    for at in np.arange(first // _DASH_EVERY * _DASH_EVERY, last, _DASH_EVERY).tolist():
                        if at + _DASH > first:
                            self._mark(canvas, segment, (max(at, first), min(at + _DASH, last)), edge)

    def _mark(self, canvas: Canvas, segment: Segment, span: Any, offset: float) -> None:
        start, end = (self.pixel(point_on(segment, at, offset)) for at in span)
        canvas.line(palette.WHITE, start, end, max(0.25 * self.metre, 1))

    def plant(self, canvas: Canvas, place: Vec2, size: float) -> None:
        if self.is_for_an_agent:
            return
        if canvas.zoom > 1:
            tree(icons.Pen(canvas, self.pixel(place), size * self.metre))
        else:
            canvas.stamp(icons.sprite(tree, max(2, round(size * self.metre))), self.pixel(place))


class RoadView(TopView[Any]):
    """A straight road, which scrolls past our car."""

    def __init__(self, world: Any, width: int, height: int, lanes: int, length: float = 125.0) -> None:
        """The picture shows about this length of road."""
        super().__init__(world, width, height)
        self._lanes, length = lanes, length * (0.5 if self.is_for_an_agent else 1)
        self.metre = min(width / length, self.area.height / (LANE_WIDTH * (lanes + 1)))

    def backdrop(self, canvas: Canvas, s: Drive) -> None:
        canvas.surface.fill(GRASS)

    def draw(self, canvas: Canvas, s: Drive, trail: Trail) -> None:
        length, half_width = self.width / self.metre, LANE_WIDTH * self._lanes / 2
        self.middle = Vec2(self.place_of(s.cars[OURS]).x + 0.25 * length, LANE_WIDTH / 2 - half_width)
        # Trees show the speed, where the dashes would seem to stand still.
        first = math.floor((self.middle.x - length / 2) / 13)
        for k in range(first, first + int(min(length, 500) / 13) + 3):
            aside = (half_width + 4.5 + k * k % 7 * 0.6) * (1 if k * k % 5 < 2 else -1)
            self.plant(canvas, Vec2(13.0 * k, self.middle.y + aside), 4 + k % 3 * 0.7)
        self.paint_road(canvas, self.world.road)
        super().draw(canvas, s, trail)
