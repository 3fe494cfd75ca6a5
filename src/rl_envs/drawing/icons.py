"""Small figures, each drawn in a square from −1 to 1 with y downward."""

import functools
import math
from collections.abc import Callable

import pygame

from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas, Point, painted
from rl_envs.drawing.palette import Colour


class Pen:
    def __init__(self, canvas: Canvas, centre: Point, size: float) -> None:
        self._canvas, self._centre, self._half = canvas, centre, size / 2

    def _at(self, x: float, y: float) -> Point:
        return self._centre[0] + x * self._half, self._centre[1] + y * self._half

    def oval(self, colour: Colour, x: float, y: float, across: float, down: float | None = None) -> None:
        self._canvas.ellipse(colour, self._at(x, y), across * self._half, (down or across) * self._half)

    def shape(self, colour: Colour, *corners: Point) -> None:
        self._canvas.polygon(colour, [self._at(*corner) for corner in corners])

    def stroke(self, colour: Colour, width: float, *points: Point) -> None:
        self._canvas.path(colour, [self._at(*point) for point in points], width * self._half)


Icon = Callable[[Pen], None]


@functools.lru_cache(512)
def sprite(icon: Icon, size: int, degrees: int = 0) -> pygame.Surface:
    """The icon as a picture, turned anticlockwise."""
    if degrees:
        return pygame.transform.rotozoom(sprite(icon, 2 * size), degrees, 0.5)
    return painted(size, size, lambda canvas: icon(Pen(canvas, (size / 2, size / 2), size)))


def walker(pen: Pen) -> None:
    pen.oval(palette.WHITE, 0, 0, 0.64)
    pen.oval(palette.BLUE, 0, 0, 0.58)
    for x in (-0.2, 0.2):
        pen.oval(palette.WHITE, x, -0.13, 0.13, 0.16)
        pen.oval(palette.INK, x + 0.02, -0.11, 0.07)
    pen.stroke(palette.WHITE, 0.06, *[(0.26 * math.sin(k / 4), 0.06 + 0.26 * math.cos(k / 4)) for k in range(-4, 5)])


def flag(pen: Pen) -> None:
    pen.oval(palette.pale(palette.GREEN, 0.4), -0.25, 0.58, 0.3, 0.09)
    pen.shape(palette.GREEN, (-0.25, -0.62), (0.55, -0.32), (-0.25, -0.02))
    pen.stroke(palette.INK, 0.08, (-0.27, -0.64), (-0.27, 0.56))


def coin(pen: Pen) -> None:
    pen.oval(palette.ORANGE, 0, 0, 0.5)
    pen.oval(palette.YELLOW, 0, 0, 0.4)
    pen.stroke(palette.ORANGE, 0.1, (0, -0.18), (0, 0.18))


def hole(pen: Pen) -> None:
    pen.oval(palette.GREY, 0, 0, 0.8, 0.66)
    pen.oval(palette.INK, 0, 0.05, 0.74, 0.58)


def rocks(pen: Pen) -> None:
    pen.shape(palette.mix(palette.RED, palette.INK, 0.3), (-1, 1), (-0.5, 0.3), (-0.1, 0.75), (0.45, 0.2), (1, 1))
    pen.shape(palette.mix(palette.RED, palette.INK, 0.55), (-0.8, 1), (-0.1, 0.5), (0.3, 0.85), (0.7, 0.62), (1, 1))


def cheese(pen: Pen) -> None:
    pen.shape(palette.YELLOW, (-0.72, -0.05), (0.3, -0.6), (0.62, -0.4), (0.72, -0.1))
    pen.shape(palette.ORANGE, (-0.72, -0.05), (0.72, -0.1), (0.72, 0.5), (-0.72, 0.55))
    for x, y, radius in ((-0.38, 0.27, 0.13), (0.08, 0.13, 0.09), (0.42, 0.27, 0.14)):
        pen.oval(palette.mix(palette.ORANGE, palette.RED, 0.7), x, y, radius)
    pen.oval(palette.ORANGE, 0.22, -0.3, 0.14, 0.06)


def rat(pen: Pen) -> None:
    """From above, facing right."""
    fur = palette.mix(palette.SLATE, palette.GREY, 0.45)
    pen.stroke(palette.PINK, 0.07, *[(-0.55 - 0.3 * math.sin(k / 4), 0.3 - 0.3 * math.cos(k / 4)) for k in range(13)])
    for side in (-1, 1):
        pen.oval(palette.PINK, -0.35, 0.36 * side, 0.13, 0.07)
        pen.stroke(palette.INK, 0.02, (0.62, 0.32 * side), (0.72, 0), (0.84, 0.3 * side))
    pen.oval(fur, -0.17, 0, 0.5, 0.35)
    pen.shape(fur, (0.15, -0.26), (0.48, -0.19), (0.82, 0), (0.48, 0.19), (0.15, 0.26))
    pen.oval(palette.PINK, 0.82, 0, 0.07)
    for side in (-1, 1):
        pen.oval(palette.SLATE, 0.24, 0.29 * side, 0.17)
        pen.oval(palette.pale(palette.PINK, 0.35), 0.26, 0.3 * side, 0.11)
        pen.oval(palette.INK, 0.53, 0.1 * side, 0.05)


def rover(pen: Pen) -> None:
    """From above, facing right. Its body fills the square."""
    pen.oval(palette.INK, 0, 0, 1)
    pen.oval(palette.BLUE, 0, 0, 0.9)
    for side in (-1, 1):
        pen.stroke(palette.INK, 0.24, (-0.3, 0.68 * side), (0.3, 0.68 * side))
    pen.shape(palette.WHITE, (0.75, 0), (-0.3, -0.4), (-0.08, 0), (-0.3, 0.4))
