"""A grid's cells with their rewards, the agent and its route."""

import numpy as np

from rl_envs.authoring import COMPASS
from rl_envs.drawing import icons, landmarks, palette
from rl_envs.drawing.board import DETAILED, BoardView
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.view import Trail
from rl_envs.worlds.grid.base import GridBase
from rl_envs.worlds.grid.rules import NOWHERE, OUT, PRIZE, State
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
        self.is_windy = bool(world.board.wind.any())
        within = landmarks.above_the_wind(self) if self.is_windy else self.area
        self.lay_out(world.grid_shape, [COMPASS[name] for name in world.actions()], within)

    def backdrop(self, canvas: Canvas, s: State) -> None:
        board, rewards = self.world.board, self.world.entry_rewards()
        kinds, is_exit = board.kinds, board.leads_to == OUT
        walkable = np.isin(kinds, (FREE, START))
        amounts, counts = np.unique(rewards[walkable], return_counts=True)
        usual = amounts[counts.argmax()]
        colours = np.array([COLOURS[kind] for kind in sorted(COLOURS)], np.uint8)[kinds]
        colours[walkable & (rewards > usual)] = palette.pale(palette.GREEN)
        colours[walkable & (rewards < usual)] = palette.pale(palette.RED, 0.65)
        if self.cell < DETAILED:
            colours[kinds == HOLE], colours[kinds == GOAL] = palette.INK, palette.GREEN
        special = np.flatnonzero(board.leads_to != NOWHERE).tolist()
        colours[is_exit] = landmarks.exit_colours(board.leaving_rewards[is_exit])
        self.paint_cells(canvas, colours, walkable & ~is_exit, self.shown.without_choices(special))
        if self.cell < DETAILED:
            return
        landmarks.paint_wind(self, canvas, board.wind.tolist())
        for cell in special:
            if is_exit[cell]:
                landmarks.paint_exit(self, canvas, cell, board.leaving_rewards[cell])
            else:
                landmarks.paint_teleport(self, canvas, cell, board.leads_to[cell], board.leaving_rewards[cell])
        for cell in np.flatnonzero((kinds != WALL) & ((kinds != FREE) | (rewards != usual))).tolist():
            self._label(canvas, cell, int(kinds[cell]), rewards[cell] if rewards[cell] != usual else None)

    def _label(self, canvas: Canvas, cell: int, kind: int, reward: float | None) -> None:
        (x, y), size = self.centre(cell), self.cell
        label = landmarks.signed(reward) if reward is not None and size >= 32 else ""
        if kind in (GOAL, PRIZE):
            landmarks.paint_prize(self, canvas, cell, ICONS[kind], label)
        elif kind in ICONS:
            ICONS[kind](icons.Pen(canvas, (x, y), size))
            canvas.text(label, (x, y - 0.14 * size * (kind == CLIFF)), 0.27 * size, palette.WHITE)
        elif self.has_overlay:
            canvas.text(label, (x + 0.45 * size, y - 0.41 * size), 0.11 * size, align=1)
        elif label:
            canvas.text(label, (x, y + 0.3 * size), 0.22 * size)
        elif kind == START:
            landmarks.paint_start(self, canvas, cell)

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        self.draw_walker(canvas, s.cell, trail)
