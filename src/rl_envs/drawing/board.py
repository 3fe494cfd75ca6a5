"""The base of the views of grids: cells, the route taken, and overlays."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas, number
from rl_envs.drawing.overlay import OverlaidView, Overlay
from rl_envs.drawing.view import Trail
from rl_envs.drawing.window import surface_of

DETAILED = 14  # Pixels a cell from which icons and arrows can be made out.


class BoardView[W](OverlaidView[W]):
    is_windy = False  # If so, a step of several rows is not a jump.

    def lay_out(self, shape: Sequence[int], steps: Sequence[Sequence[int] | str], within: Any = None) -> None:
        """`steps` has each action's (rows down, columns right) or, if it is not a move, its name."""
        (self.rows, self.columns), self.steps, within = shape, steps, within or self.area
        margin = 0.035 * min(self.area.size) if self.heading else 0
        fit = min((within.width - 2 * margin) / self.columns, (within.height - 2 * margin) / self.rows)
        self.cell = float(int(fit)) if fit >= 8 else fit
        self.left = round(within.centerx - self.cell * self.columns / 2)
        self.top = round(within.centery - self.cell * self.rows / 2)

    def overlay_shape(self) -> tuple[tuple[int, ...], int]:
        return (self.rows, self.columns), len(self.steps)

    def centre(self, cell: Any) -> tuple[Any, Any]:
        row, column = divmod(cell, self.columns)
        return self.left + (column + 0.5) * self.cell, self.top + (row + 0.5) * self.cell

    def paint_cells(
        self, canvas: Canvas, colours: NDArray[np.uint8], open_cells: NDArray[np.bool_], shown: Overlay | None = None
    ) -> None:
        """Paints a colour for each cell, and the overlay on those where the agent has a choice to make."""
        values, policy, q, _ = shown = shown or self.shown
        cells: Any = np.flatnonzero(open_cells)
        if shown.best is not None:
            colours[cells] = shown.shades(shown.best[cells])
        width, height, zoom = self.cell * self.columns, self.cell * self.rows, canvas.zoom
        size = max(1, round(width * zoom)), max(1, round(height * zoom))
        scale = pygame.transform.scale if self.cell * zoom >= 1 else pygame.transform.smoothscale
        canvas.box(palette.SLATE, self.left - 2, self.top - 2, width + 4, height + 4, 3)
        picture = scale(surface_of(colours.reshape(self.rows, self.columns, 3)), size)
        canvas.surface.blit(picture, (self.left * zoom, self.top * zoom))
        if self.cell < DETAILED:
            return
        if q is not None:
            for cell, shade in zip(cells, shown.shades(q[cells]).tolist(), strict=True):
                self._paint_q(canvas, cell, q[cell], shade)
        rule = palette.SLATE if self.has_overlay else palette.mix(palette.MIST, palette.GREY, 0.3)
        for row in range(1, self.rows):
            canvas.box(rule, self.left, self.top + row * self.cell, width, 1)
        for column in range(1, self.columns):
            canvas.box(rule, self.left + column * self.cell, self.top, 1, height)
        for cell in cells if self.has_overlay else ():
            x, y = self.centre(cell)
            labelled = values is not None and q is None and self.cell >= 32
            if labelled and values is not None:
                below = 0 if policy is None else 0.33 * self.cell
                canvas.text(number(round(values[cell], 3)), (x, y + below), min(22, 0.23 * self.cell))
            if policy is not None:
                reach = self.cell * (0.12 if q is not None else 0.22 if labelled else 0.3)
                self._paint_policy(canvas, (x, y - 0.1 * self.cell * labelled), policy[cell], reach)

    def _paint_q(self, canvas: Canvas, cell: int, q: NDArray[np.float64], colours: Any) -> None:
        x, y = self.centre(cell)
        for step, value, colour in zip(self.steps, q, colours, strict=True):
            if isinstance(step, str) or all(step):  # A cell has a triangle for each side, and no more.
                continue
            down, right = step
            dx, dy = right * self.cell / 2, down * self.cell / 2
            corners = (x + dx - dy, y + dy + dx), (x + dx + dy, y + dy - dx)
            canvas.polygon(colour, [(x, y), *corners])
            canvas.path(palette.WHITE, [corners[0], (x, y), corners[1]], 0.7)
            if self.cell >= 56:
                label = number(value, 4 if self.cell > 100 else 2)
                canvas.text(label, (x + 0.62 * dx, y + 0.72 * dy), min(0.16 * self.cell, 6 + 0.06 * self.cell))

    def _paint_policy(self, canvas: Canvas, at: tuple[float, float], chances: Any, reach: float) -> None:
        (x, y), alone = at, np.count_nonzero(chances) == 1
        if isinstance(likeliest := self.steps[chances.argmax()], str) and len(self.steps) > 1 and chances.any():
            canvas.text(likeliest, at, min(2 * reach, 1.7 * self.cell / (len(likeliest) + 1), 22))
        for step, chance in zip(self.steps, chances, strict=True):
            if chance > 0 and not isinstance(step, str):
                down, right = step
                dx, dy = reach * chance / chances.max() * right, reach * chance / chances.max() * down
                tail = (x - dx, y - dy) if alone else at
                canvas.arrow(palette.INK, tail, (x + dx, y + dy), 0.2 * reach, (0.8 if alone else 0.5) * reach)

    def draw_walker(self, canvas: Canvas, cell: int, trail: Trail) -> None:
        self.draw_route(canvas, trail)
        canvas.stamp(icons.sprite(icons.walker, min(110, round(self.agent_size))), self.place(cell))

    def draw_route(self, canvas: Canvas, trail: Trail) -> None:
        """Joins the cells walked through. A jump, as after a fall, is left open."""
        if len(trail) < 2 or self.shown.q is not None:  # The numbers of Q leave no room.
            return
        cells = trail[:, 0].astype(int).tolist()
        thickness, colour = max(1.0, 0.07 * min(self.cell, 80)), palette.ORANGE if self.has_overlay else palette.SKY
        for a, b in {(min(pair), max(pair)) for pair in itertools.pairwise(cells)}:
            (x0, y0), (x1, y1) = self.place(a), self.place(b)
            if 0 < abs(x1 - x0) + abs(y1 - y0) < 1.5 * self.cell:
                corner = x0 - thickness / 2, y0 - thickness / 2
                canvas.box(colour, *corner, x1 - x0 + thickness, y1 - y0 + thickness)
            elif self.is_windy and abs(x1 - x0) + abs(y1 - y0) > 0 and abs(x1 - x0) < 1.5 * self.cell:
                canvas.line(colour, (x0, y0), (x1, y1), thickness)

    def place(self, cell: int) -> tuple[float, float]:
        """Where the agent stands: in a corner of its cell when an overlay needs the middle."""
        x, y = self.centre(cell)
        return (x - 0.32 * self.cell, y - 0.32 * self.cell) if self.has_overlay else (x, y)

    @property
    def agent_size(self) -> float:
        return max(8.0, self.cell * (0.36 if self.has_overlay else 1.0))
