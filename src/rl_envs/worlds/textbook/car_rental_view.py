"""Jack's two car parks, beside the grid of all the states."""

import functools
import math
from typing import Any

import pygame

from rl_envs.authoring import FiniteState
from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.chart import part_of
from rl_envs.drawing.places import PlacesView
from rl_envs.drawing.view import Trail
from rl_envs.worlds.textbook.car_rental import CarRental

_IN_A_ROW = 5


def car(colour: palette.Colour, pen: icons.Pen) -> None:
    """From above, facing up."""
    pen.stroke(colour, 0.3, (-0.3, -0.68), (0.3, -0.68), (0.3, 0.68), (-0.3, 0.68), (-0.3, -0.68))
    pen.shape(colour, (-0.3, -0.68), (0.3, -0.68), (0.3, 0.68), (-0.3, 0.68))
    pen.shape(palette.WHITE, (-0.34, -0.42), (0.34, -0.42), (0.26, -0.15), (-0.26, -0.15))
    pen.shape(palette.WHITE, (-0.26, 0.38), (0.26, 0.38), (0.3, 0.56), (-0.3, 0.56))


_COLOURS = palette.BLUE, palette.RED
_CARS = [functools.partial(car, colour) for colour in _COLOURS]


class CarRentalView(PlacesView[CarRental]):
    def room_for_the_grid(self) -> pygame.Rect:
        return part_of(self.area, 0.4, 0, 1, 0.94)

    def _bays(self, place: int) -> tuple[pygame.Rect, float, list[tuple[float, float]]]:
        """A car park, the size of a bay, and the middle of each."""
        park = part_of(self.area, 0.04, 0.09 + 0.48 * place, 0.32, 0.47 + 0.48 * place)
        wide, deep = park.width / _IN_A_ROW, park.height / math.ceil(self.world.capacity / _IN_A_ROW)
        bays = (divmod(bay, _IN_A_ROW) for bay in range(self.world.capacity))
        return park, min(wide, deep), [(park.x + (x + 0.5) * wide, park.y + (y + 0.5) * deep) for y, x in bays]

    def backdrop(self, canvas: Canvas, s: FiniteState) -> None:
        super().backdrop(canvas, s)
        size, side, most = 0.4 * self.heading, self.cell * self.rows, self.world.capacity
        for place, name in enumerate(("first place", "second place")):
            park, bay, middles = self._bays(place)
            canvas.box(palette.GREY, park.x - 3, park.y - 3, park.width + 6, park.height + 6, 4)
            for x, y in middles:
                canvas.box(palette.MIST, x - 0.4 * bay, y - 0.47 * bay, 0.8 * bay, 0.94 * bay, 2)
            canvas.text(name if size else "", (park.left, park.top - size), size, _COLOURS[place], align=0)
        for cars in {0, most // 2, most} if size else ():
            x, y = self.centre((most - cars) * self.columns + cars)
            canvas.text(str(cars), (self.left - 0.5 * size, y), size, _COLOURS[0], align=1)
            canvas.text(str(cars), (x, self.top + side + size), size, _COLOURS[1])

    def draw(self, canvas: Canvas, s: FiniteState, trail: Trail) -> None:
        counts: Any = self.process.states[s.node]
        for place, count in enumerate(counts):
            _, bay, middles = self._bays(place)
            for middle in middles[:count]:
                canvas.stamp(icons.sprite(_CARS[place], max(2, round(bay))), middle)
        canvas.outline(palette.INK, self.centre(self.cell_of[s.node]), self.cell, self.cell, 3)
