"""A pair of axes, for views that are graphs of numbers."""

from collections.abc import Iterable
from typing import NamedTuple

import pygame

from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas, number


def part_of(area: pygame.Rect, left: float, top: float, right: float, bottom: float) -> pygame.Rect:
    """The edges are shares of the area's width and height."""
    x, y, width, height = area
    size = max(1, round((right - left) * width)), max(1, round((bottom - top) * height))
    return pygame.Rect((round(x + left * width), round(y + top * height)), size)


class Chart(NamedTuple):
    area: pygame.Rect
    across: tuple[float, float]  # The numbers at its left and its right.
    up: tuple[float, float]  # At its bottom and its top.

    def at(self, x: float, y: float) -> tuple[float, float]:
        """The pixel for a point. One that is off the chart goes on its edge."""
        shares = [min(max((v - low) / (high - low), 0), 1) for v, (low, high) in ((x, self.across), (y, self.up))]
        return self.area.left + shares[0] * self.area.width, self.area.bottom - shares[1] * self.area.height

    def bar(self, canvas: Canvas, colour: palette.Colour, x: float, width: float, low: float, high: float) -> None:
        (left, top), (right, bottom) = self.at(x - width / 2, max(low, high)), self.at(x + width / 2, min(low, high))
        canvas.box(colour, left, top, max(1, right - left), bottom - top)

    def paint_axes(self, canvas: Canvas, xs: Iterable[float], ys: Iterable[float], size: float) -> None:
        """Paints the axes, with a line across at each of `ys`. A `size` of 0 leaves the numbers out."""
        canvas.box(palette.WHITE, *self.area)
        for y in ys:
            left, height = self.at(self.across[0], y)
            canvas.box(palette.MIST, left, height - 0.5, self.area.width, 1)
            canvas.text(number(y) if size else "", (left - 0.4 * size, height), size, palette.SLATE, align=1)
        for x in xs if size else ():
            canvas.text(number(x), (self.at(x, 0)[0], self.area.bottom + 0.9 * size), size, palette.SLATE)
