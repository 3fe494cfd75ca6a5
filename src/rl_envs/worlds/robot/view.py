"""The floor plan, the robot, each ray and cone out to its reading, and the trail."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pygame

from rl_envs.authoring import Floats, compiled, sin_cos
from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas, Point
from rl_envs.drawing.view import Trail, View
from rl_envs.drawing.window import surface_of
from rl_envs.worlds.robot.geometry import reading
from rl_envs.worlds.robot.rules import State, cone_of
from rl_envs.worlds.robot.world import SonarRobot

_WIDEST = 100  # Robot radii across the picture. Over a larger floor, it shows the robot's part.


@compiled
def _true_readings(w: SonarRobot, x: float, y: float, heading: float, out: Floats) -> None:
    sine, cosine = sin_cos(heading)
    for sensor in range(len(out)):
        out[sensor] = reading(w.walls_by_place, cone_of(w, sensor, x, y, sine, cosine), w.reaches[sensor])


def draw_robot(canvas: Canvas, centre: Point, radius: float, heading: float, has_crashed: bool) -> None:
    """The centre and the radius are in pixels."""
    size = min(max(6, round(2 * radius)), 512)
    if has_crashed:
        canvas.disc(palette.RED, centre, 0.7 * size)
    canvas.stamp(icons.sprite(icons.rover, size, 2 * round(math.degrees(heading) / 2) or 360), centre)


class RobotView(View[SonarRobot]):
    def __init__(self, world: SonarRobot, width: int, height: int) -> None:
        super().__init__(world, width, height)
        corners = world.floor.segments.reshape(-1, 2)
        self.low, self.extent = corners.min(axis=0), np.ptp(corners, axis=0).clip(8 * world.radius)
        self.part = np.minimum(self.extent, _WIDEST * world.radius * np.array(self.area.size) / width)
        self.metre = float(min(np.array(self.area.size) / self.part)) * (0.94 if all(self.part == self.extent) else 0.7)
        self._parts = np.column_stack([self.low, self.part, np.ceil(self.extent / self.part - 1e-9) - 1]).tolist()

    def scenery(self, s: State) -> Hashable:
        """The column and the row of the part that the robot is in."""
        return tuple(
            min(max((at - low) // part, 0), last) for at, (low, part, last) in zip((s.x, s.y), self._parts, strict=True)
        )

    def _pixels(self, s: State, points: Any) -> Any:
        middle = self.low + (np.array(self.scenery(s)) + 0.5) * self.part
        return (np.asarray(points) - middle) * (self.metre, -self.metre) + self.area.center

    def backdrop(self, canvas: Canvas, s: State) -> None:
        floor = self.world.floor
        if floor.outlines or floor.solid is not None:
            canvas.surface.fill(palette.MIST)
        for k, outline in enumerate(floor.outlines):
            canvas.polygon(palette.MIST if k else palette.WHITE, self._pixels(s, outline).tolist())
        if floor.solid is not None:
            self._paint_cells(canvas, s, floor.solid)
        ends = self._pixels(s, floor.segments.reshape(-1, 2, 2))
        in_view = ((ends.max(axis=1) > 0) & (ends.min(axis=1) < (self.width, self.height))).all(axis=1)
        for wall in ends[in_view].tolist():
            canvas.path(palette.SLATE, wall, max(1.0, 0.14 * self.world.radius * self.metre))

    def _paint_cells(self, canvas: Canvas, s: State, solid: Any) -> None:
        placement = self.world.floor.placement
        left, bottom = self._pixels(s, (placement.corner.real, placement.corner.imag))
        # Each pixel's place on the map, in cells from its bottom left corner, as x + iy.
        pixels = np.arange(self.width) + 0.5 - left - 1j * (np.arange(self.height)[:, None] + 0.5 - bottom)
        places = pixels / (self.metre * placement.stride)
        padded = np.pad(solid[::-1], 1, constant_values=True)
        rows, columns = (places.imag + 1).clip(0, len(padded) - 1), (places.real + 1).clip(0, padded.shape[1] - 1)
        picked = padded[rows.astype(int), columns.astype(int)]
        picture = surface_of(np.array([palette.WHITE, palette.MIST], np.uint8)[picked.astype(int)])
        canvas.surface.blit(pygame.transform.scale(picture, canvas.surface.get_size()), (0, 0))

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        centre = self._pixels(s, (s.x, s.y)).tolist()
        if not self.is_for_an_agent:
            self._draw_readings(canvas, s, centre)
            canvas.path(palette.ORANGE, self._pixels(s, trail).tolist(), 2)
        draw_robot(canvas, centre, self.parameters.radius * self.metre, s.heading, s.terminated)

    def _draw_readings(self, canvas: Canvas, s: State, centre: Any) -> None:
        world = self.world
        readings = np.empty(len(world.sensors))
        _true_readings(world, s.x, s.y, s.heading, readings)

        def outward(start: Any, angle: float, metres: float) -> tuple[float, float]:
            angle, pixels = angle + s.heading, min(metres * self.metre, 4 * self.width)
            return start[0] + pixels * math.cos(angle), start[1] - pixels * math.sin(angle)

        for sensor, distance in sorted(zip(world.sensors, readings, strict=True), key=lambda pair: -pair[0].cone):
            rim = outward(centre, sensor.angle, world.radius)
            if sensor.cone:
                arc = [outward(rim, sensor.angle + sensor.cone * (k / 8 - 0.5), distance) for k in range(9)]
                canvas.polygon(palette.pale(palette.SKY, 0.7), [rim, *arc])
                canvas.path(palette.BLUE if distance < sensor.range else palette.SKY, arc, 2)
            else:
                end = outward(rim, sensor.angle, distance)
                canvas.line(palette.RED, rim, end, 2)
                if distance < sensor.range:
                    canvas.disc(palette.RED, end, 4)
