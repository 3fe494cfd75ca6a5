"""The windy grid, with each column's wind."""

import pygame

from rl_envs.drawing import landmarks
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.places import PlacesView
from rl_envs.worlds.textbook.windy_grid import WindyGrid


class WindyView(PlacesView[WindyGrid]):
    is_windy = True

    def room_for_the_grid(self) -> pygame.Rect:
        return landmarks.above_the_wind(self)

    def paint_ground(self, canvas: Canvas) -> None:
        landmarks.paint_wind(self, canvas, self.world.wind)
