"""The hill, the flag and the car, with its push as an arrow."""

import math

import numpy as np

from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.chart import Chart, part_of
from rl_envs.drawing.view import Trail, View
from rl_envs.worlds.mountain_car.rules import GOAL, LEFT_END, RIGHT_END, State
from rl_envs.worlds.mountain_car.world import MountainCar

_MARGIN = 0.1


def car(pen: icons.Pen) -> None:
    """From the side, standing on the middle of its square."""
    pen.shape(palette.BLUE, (-0.45, -0.4), (-0.3, -0.68), (0.15, -0.68), (0.38, -0.4))
    pen.shape(palette.WHITE, (-0.32, -0.45), (-0.23, -0.61), (0.11, -0.61), (0.24, -0.45))
    pen.stroke(palette.BLUE, 0.28, (-0.56, -0.3), (0.56, -0.3))
    for x in (-0.38, 0.38):
        pen.oval(palette.INK, x, -0.16, 0.16)
        pen.oval(palette.MIST, x, -0.16, 0.06)


class MountainCarView(View[MountainCar]):
    def __init__(self, world: MountainCar, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.chart = Chart(part_of(self.area, 0, 0.2, 1, 0.9), (LEFT_END - _MARGIN, RIGHT_END + _MARGIN), (-1, 1))
        self.size = max(8, round(0.14 * width))

    def title(self, s: State) -> str:
        return "Mountain car"

    def _ground(self, position: float) -> tuple[float, float]:
        return self.chart.at(position, math.sin(3 * position))

    def backdrop(self, canvas: Canvas, s: State) -> None:
        hill = list(map(self._ground, np.linspace(*self.chart.across, 120)))
        canvas.box(palette.pale(palette.SKY, 0.85), *self.area)
        canvas.polygon(palette.pale(palette.GREEN, 0.6), [*hill, (self.width, self.height), (0, self.height)])
        canvas.path(palette.SLATE, hill, 0.005 * self.width)
        x, y = self._ground(GOAL)
        icons.flag(icons.Pen(canvas, (x + 0.11 * self.size, y - 0.24 * self.size), 0.8 * self.size))

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        (x, y), (x_ahead, y_ahead) = self._ground(s.position), self._ground(s.position + 1e-3)
        angle = math.atan2(y - y_ahead, x_ahead - x)
        canvas.stamp(icons.sprite(car, self.size, round(math.degrees(angle))), (x, y))
        if s.push:
            cosine, sine = self.size * math.cos(angle), self.size * math.sin(angle)
            tail, tip = (
                (x + k * cosine - 0.5 * sine, y - k * sine - 0.5 * cosine) for k in (-0.2 * s.push, 0.25 * s.push)
            )
            canvas.arrow(palette.ORANGE, tail, tip, 0.05 * self.size, 0.16 * self.size)
