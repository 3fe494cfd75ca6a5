"""A grid's cells with their rewards, the agent and its route."""

from __future__ import annotations

import numpy as np

from rl_envs.drawing import icons, palette
from rl_envs.drawing.board import DETAILED, BoardView
from rl_envs.drawing.canvas import Canvas, number
from rl_envs.drawing.view import Trail
from rl_envs.worlds.grid.base import GridBase
from rl_envs.worlds.grid.rules import COMPASS, PRIZE, State
from rl_envs.worlds.maps.plan import CLIFF, FREE, GOAL, HOLE, START, WALL

COLOURS = {
    FREE: palette.WHITE,
    WALL: palette.SLATE,
    START: palette.pale(palette.SKY),
    GOAL: palette.pale(palette.GREEN),
    CLIFF: palette.RED,
    HOLE: palette.MIST,
    PRIZE: palette.pale(palette.YELLOW),
}
ICONS = {GOAL: icons.flag, CLIFF: icons.rocks, HOLE: icons.hole, PRIZE: icons.coin}


class GridView(BoardView[GridBase]):
    decided_by = "cell"

    def __init__(self, world: GridBase, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.lay_out(world.grid_shape, [COMPASS[name] for name in world.actions()])

    def backdrop(self, canvas: Canvas, s: State) -> None:
        kinds, rewards = self.world.board.kinds, self.world.entry_rewards()
        walkable = np.isin(kinds, (FREE, START))
        amounts, counts = np.unique(rewards[walkable], return_counts=True)
        usual = amounts[counts.argmax()]
        colours = np.array([COLOURS[kind] for kind in sorted(COLOURS)], np.uint8)[kinds]
        colours[walkable & (rewards > usual)] = palette.pale(palette.GREEN)
        colours[walkable & (rewards < usual)] = palette.pale(palette.RED, 0.65)
        if self.cell < DETAILED:
            colours[kinds == HOLE], colours[kinds == GOAL] = palette.INK, palette.GREEN
        self.paint_cells(canvas, colours, walkable)
        if self.cell < DETAILED:
            return
        for cell in np.flatnonzero((kinds != WALL) & ((kinds != FREE) | (rewards != usual))).tolist():
            self._label(canvas, cell, int(kinds[cell]), rewards[cell] if rewards[cell] != usual else None)

    def _label(self, canvas: Canvas, cell: int, kind: int, reward: float | None) -> None:
        (x, y), size = self.centre(cell), self.cell
        label = number(reward, sign="+" if reward else "") if reward is not None and size >= 32 else ""
        if kind in (GOAL, PRIZE):
            ICONS[kind](icons.Pen(canvas, (x, y - 0.12 * size * bool(label)), size * (0.8 if label else 1)))
            canvas.text(label, (x, y + 0.33 * size), min(0.24 * size, 28))
        elif kind in ICONS:
            ICONS[kind](icons.Pen(canvas, (x, y), size))
            canvas.text(label, (x, y - 0.14 * size * (kind == CLIFF)), 0.27 * size, palette.WHITE)
        elif self.has_overlay:
            canvas.text(label, (x + 0.45 * size, y - 0.41 * size), 0.11 * size, align=1)
        elif label:
            canvas.text(label, (x, y + 0.3 * size), 0.22 * size)
        elif kind == START and size >= 32:
            canvas.text("start", (x, y + 0.36 * size), min(0.22 * size, 20), palette.BLUE)

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        self.draw_route(canvas, trail, palette.ORANGE if self.has_overlay else palette.SKY)
        canvas.stamp(icons.sprite(icons.walker, min(110, round(self.agent_size))), self.place(s.cell))
