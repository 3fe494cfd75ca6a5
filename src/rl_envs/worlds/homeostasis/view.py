"""The animal between its food and its water, and a gauge for each need."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pygame

from rl_envs.authoring import FiniteState
from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.chart import Chart, part_of
from rl_envs.drawing.places import PlacesView
from rl_envs.drawing.view import Trail
from rl_envs.worlds.homeostasis.world import FOOD, WATER, Homeostasis

NEEDS = {"food": palette.ORANGE, "water": palette.BLUE}


def drop(pen: icons.Pen) -> None:
    pen.oval(palette.BLUE, 0, 0.2, 0.45)
    pen.shape(palette.BLUE, (0, -0.7), (0.39, -0.03), (-0.39, -0.03))
    pen.oval(palette.pale(palette.SKY, 0.4), -0.17, 0.2, 0.09, 0.16)


class HomeostasisView(PlacesView[Homeostasis]):
    def __init__(self, world: Homeostasis, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.gauges = Chart(part_of(self.area, 0.77, 0.14, 0.97, 0.88), (-0.5, 1.5), (0, 2 * world.set_point))

    def room_for_the_grid(self) -> pygame.Rect:
        return part_of(self.area, 0, 0, 0.72, 1)

    def scenery(self, s: FiniteState) -> Hashable:
        """An overlay is drawn for the present levels of the needs."""
        return super().scenery(s) if self.has_overlay else None

    def backdrop(self, canvas: Canvas, s: FiniteState) -> None:
        cells, size, gauges, best = self.rows * self.columns, 0.42 * self.heading, self.gauges, self.world.set_point
        shown = self.shown.at(self.process.states_by_cell(beside=s.node).ravel())
        self.paint_cells(canvas, np.full((cells, 3), 255, np.uint8), np.ones(cells, bool), shown)
        for (row, column), icon in ((FOOD, icons.cheese), (WATER, drop)):
            x, y = self.centre(row * self.columns + column)
            shift, scale = (0.32 * self.cell, 0.3) if self.has_overlay else (0, 0.8)
            icon(icons.Pen(canvas, (x + shift, y - shift), scale * self.cell))
        gauges.paint_axes(canvas, (), (0, best, 2 * best), size)
        for limit, inside in ((0, 1), (2 * best, 2 * best - 1)):
            gauges.bar(canvas, palette.pale(palette.RED, 0.4), 0.5, 2, limit, inside)
        for k, (name, colour) in enumerate(NEEDS.items() if size else ()):
            canvas.text(name, (gauges.at(k, 0)[0], gauges.area.bottom + size), size, colour)

    def draw(self, canvas: Canvas, s: FiniteState, trail: Trail) -> None:
        animal: Any = self.process.states[s.node]
        gauges, size, best = self.gauges, 0.42 * self.heading, self.world.set_point
        for k, (name, colour) in enumerate(NEEDS.items()):
            gauges.bar(canvas, colour, k, 0.55, 0, getattr(animal, name))
        canvas.line(palette.GREEN, gauges.at(-0.5, best), gauges.at(1.5, best), 3)
        if size:
            text = f"drive {self.world.drive(animal):.1f}" if self.world.is_alive(animal) else "dead"
            canvas.text(text, (gauges.area.centerx, gauges.area.top - 1.2 * size), 1.15 * size)
        x, y = self.place(self.cell_of[s.node])
        facing = 180 if animal.column < self.columns // 2 else 0
        canvas.stamp(icons.sprite(icons.rat, round(0.8 * self.agent_size), facing), (x, y))
