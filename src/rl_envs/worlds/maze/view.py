"""The maze, the cells visited, the rat and the cheese."""

import functools
import math
from collections.abc import Hashable

import numpy as np
import pygame

from rl_envs.drawing import icons, palette
from rl_envs.drawing.board import DETAILED, BoardView
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.view import Trail
from rl_envs.worlds.maze.cells import CHEESE, RAT, STEPS, VISITED, WALL
from rl_envs.worlds.maze.rules import State
from rl_envs.worlds.maze.world import RatMaze

SEEN = palette.pale(palette.SKY, 0.65)
DEGREES = (180, 90, 0, 270)  # By action.
_HAS_BEEN_THERE = np.isin(np.arange(256), (VISITED, RAT))  # By what a cell holds.


class MazeView(BoardView[RatMaze]):
    def __init__(self, world: RatMaze, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.lay_out(world.grid_shape, STEPS)
        self._cheeses = np.flatnonzero(world.maze.plan == CHEESE).tolist() or [world.maze.cheese]
        self._square_of = functools.cache(self._find_square)

    def scenery(self, s: State) -> Hashable:
        return None if len(self.world.maze.plan) else np.packbits(s.cells == WALL).tobytes()

    def backdrop(self, canvas: Canvas, s: State) -> None:
        free = s.cells != WALL
        colours = np.array([palette.SLATE, palette.WHITE], np.uint8)[free.astype(int)]
        free[self._cheeses] = False
        self.paint_cells(canvas, colours, free)

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        if not self.has_overlay:
            self._draw_visited(canvas, _HAS_BEEN_THERE.take(s.cells).nonzero()[0])
        self.draw_route(canvas, trail)
        for cheese in self._cheeses:
            canvas.stamp(icons.sprite(icons.cheese, round(max(8, self.cell))), self.centre(cheese))
        canvas.stamp(icons.sprite(icons.rat, round(self.agent_size), DEGREES[s.facing]), self.place(s.cell))

    def _draw_visited(self, canvas: Canvas, cells: np.ndarray) -> None:
        if self.cell < 2:  # There may be very many, and each is one pixel.
            xs, ys = (np.floor(centres - self.cell / 2).astype(int) for centres in self.centre(cells))
            pygame.surfarray.pixels3d(canvas.surface)[xs.clip(0, self.width - 1), ys.clip(0, self.height - 1)] = SEEN
            return
        for cell in cells.tolist():
            canvas.surface.fill(SEEN, self._square_of(cell))

    def _find_square(self, cell: int) -> pygame.Rect:
        """The cell's pixels, less the line between cells if there is one."""
        (x, y), line, half = self.centre(cell), self.cell >= DETAILED, self.cell / 2
        return pygame.Rect(math.floor(x - half) + line, math.floor(y - half) + line, *[round(self.cell - line)] * 2)
