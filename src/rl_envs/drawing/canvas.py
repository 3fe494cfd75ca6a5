"""Anti-aliased shapes and text on a pygame surface, in pixels from the top left."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import pygame

from rl_envs.drawing.palette import INK, Colour

Point = Sequence[float]
_PIECES = re.compile(r"\d|\D+")
# The original pygame's aalines reads every surface as 32-bit, so on our 24-bit frames it runs past their end.
blended_lines: Any = pygame.draw.aalines if getattr(pygame, "IS_CE", False) else pygame.draw.lines


@functools.lru_cache(4096)
def _lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    # No Font is kept, because other libraries' pygame.quit() would invalidate it.
    pygame.font.init()
    return pygame.font.Font(None, size).render(text, True, colour)


def number(value: float, digits: int = 3, sign: str = "") -> str:
    """A short label, with a true minus sign."""
    text = f"{value:{sign}z.0f}" if 10**digits <= abs(value) + 0.5 < 1e6 else f"{value:{sign}z.{digits}g}"
    return text.replace("-", "−")


class Canvas:
    """With `zoom`, shapes are drawn that many times larger, to be shrunk later; without, edges are blended."""

    def __init__(self, surface: pygame.Surface, zoom: int = 1) -> None:
        self.surface, self.zoom = surface, zoom

    def polygon(self, colour: Colour, points: Sequence[Point]) -> None:
        if self.zoom > 1:
            pygame.draw.polygon(self.surface, colour, [(x * self.zoom, y * self.zoom) for x, y in points])
        else:
            smooth_polygon(self.surface, colour, points)

    def line(self, colour: Colour, start: Point, end: Point, width: float) -> None:
        (x0, y0), (x1, y1) = start, end
        # Blending an edge makes a shape about a pixel wider.
        half = (width if self.zoom > 1 else width - 1) / 2 / (math.hypot(x1 - x0, y1 - y0) or 1)
        if half <= 0:
            smooth_path(self.surface, colour, [start, end], 1)
            return
        dx, dy = (y1 - y0) * half, (x0 - x1) * half
        self.polygon(colour, [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)])

    def path(self, colour: Colour, points: Sequence[Point], width: float) -> None:
        if self.zoom == 1:
            smooth_path(self.surface, colour, points, width)
            return
        for start, end in itertools.pairwise(points):
            self.line(colour, start, end, width)
        for point in points:
            self.disc(colour, point, width / 2)

    def outline(self, colour: Colour, centre: Point, across: float, down: float, width: float) -> None:
        """A rectangle's edge."""
        corners = (-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)
        self.path(colour, [(centre[0] + x * across / 2, centre[1] + y * down / 2) for x, y in corners], width)

    def arrow(self, colour: Colour, start: Point, tip: Point, width: float, head: float) -> None:
        span = math.dist(start, tip)
        if span > 0:
            head = min(head, span)
            dx, dy = (tip[0] - start[0]) / span * head, (tip[1] - start[1]) / span * head
            x, y = tip[0] - dx, tip[1] - dy
            self.line(colour, start, (x + 0.1 * dx, y + 0.1 * dy), width)
            self.polygon(colour, [tip, (x + 0.55 * dy, y - 0.55 * dx), (x - 0.55 * dy, y + 0.55 * dx)])

    def ellipse(self, colour: Colour, centre: Point, across: float, down: float) -> None:
        self.polygon(colour, [(centre[0] + across * x, centre[1] + down * y) for x, y in _CIRCLE])

    def disc(self, colour: Colour, centre: Point, radius: float) -> None:
        if self.zoom > 1:
            self.ellipse(colour, centre, radius, radius)
        else:
            self.stamp(_disc(colour, round(radius, 1)), centre)

    def box(self, colour: Colour, x: float, y: float, width: float, height: float, rounding: float = 0) -> None:
        zoom = self.zoom
        left, top = round(x * zoom), round(y * zoom)
        area = (left, top, round((x + width) * zoom) - left, round((y + height) * zoom) - top)
        pygame.draw.rect(self.surface, colour, area, border_radius=round(rounding * self.zoom))

    def text(self, text: str, at: Point, size: float, colour: Colour = INK, align: float = 0.5) -> None:
        """`align` is 0 to start at `at`, 0.5 to centre on it and 1 to end at it."""
        height = max(4, round(size * self.zoom * 1.4))
        # Digits are cached one by one, so that a changing number needs no new lettering.
        pieces = [_lettering(piece, height, colour) for piece in _PIECES.findall(text)]
        x = at[0] * self.zoom - align * sum(piece.get_width() for piece in pieces)
        for piece in pieces:
            self.surface.blit(piece, (round(x), round(at[1] * self.zoom - 0.46 * piece.get_height())))
            x += piece.get_width()

    def stamp(self, sprite: pygame.Surface, centre: Point) -> None:
        width, height = sprite.get_size()
        self.surface.blit(sprite, (round(centre[0] - width / 2), round(centre[1] - height / 2)))


_CIRCLE = [(math.cos(k * math.tau / 48), math.sin(k * math.tau / 48)) for k in range(48)]


def smooth_polygon(surface: pygame.Surface, colour: Any, points: Sequence[Point]) -> None:
    pygame.draw.polygon(surface, colour, [(x + 0.5, y + 0.5) for x, y in points])
    blended_lines(surface, colour, True, points)


def smooth_path(surface: pygame.Surface, colour: Any, points: Sequence[Point], width: float) -> None:
    """A line through many points, thickened by drawing it again a pixel to the side and below."""
    if len(points) == 2:  # Given only two points, pygame-ce's aalines varies with what memory held before.
        (x0, y0), (x1, y1) = points
        points = (x0, y0), ((x0 + x1) / 2, (y0 + y1) / 2), (x1, y1)
    if len(points) > 1:
        blended_lines(surface, colour, False, points)
        for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1))[: 2 * (round(width) - 1)]:
            blended_lines(surface, colour, False, [(x + dx, y + dy) for x, y in points])


def painted(width: float, height: float, paint: Callable[[Canvas], object]) -> pygame.Surface:
    """A picture with a clear background, painted large and shrunk. Slow and smooth: for what is kept."""
    size = max(1, round(width)), max(1, round(height))
    zoom = 4 if size[0] * size[1] < 1e5 else 3 if size[0] * size[1] < 1e6 else 2
    large = pygame.Surface((size[0] * zoom, size[1] * zoom), pygame.SRCALPHA)
    large.fill((150, 150, 150, 0))
    paint(Canvas(large, zoom))
    return pygame.transform.smoothscale(large, size)


@functools.lru_cache(256)
def _disc(colour: Colour, radius: float) -> pygame.Surface:
    side = 2 * math.ceil(radius) + 2

    def paint(canvas: Canvas) -> None:
        canvas.surface.fill((*colour, 0))
        canvas.disc(colour, (side / 2, side / 2), radius)

    return painted(side, side, paint)
