"""A finite world whose states have places on a grid. Its landmarks are read from its table."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from rl_envs.drawing import icons, landmarks, palette
from rl_envs.drawing.board import DETAILED, BoardView
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.view import Trail
from rl_envs.finite.compass import DIRECTIONS
from rl_envs.finite.rules import FiniteState
from rl_envs.finite.table import TableWorld


class PlacesView[W: TableWorld](BoardView[W]):
    """Where states share a cell, it shows those that differ from the present one only in their cell."""

    decided_by = "node"

    def __init__(self, world: W, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.process = process = world.process
        steps = [DIRECTIONS.get(name, name.replace("-", "−")) for name in map(str, world.actions())]
        self.lay_out((process.cells.max(axis=0) + 1).tolist(), steps, self.room_for_the_grid())
        self.cell_of = process.cells @ (self.columns, 1)

    def room_for_the_grid(self) -> Any:
        return self.area

    def overlay_shape(self) -> tuple[tuple[int, ...], int]:
        fills_the_grid = np.array_equal(self.cell_of, np.arange(self.rows * self.columns))
        return (self.rows, self.columns) if fills_the_grid else (len(self.cell_of),), len(self.steps)

    def scenery(self, s: FiniteState) -> Hashable:
        return (self.process.places or ())[s.node][2:]

    def backdrop(self, canvas: Canvas, s: FiniteState) -> None:
        states = self.process.states_by_cell(beside=s.node).ravel()
        used = np.flatnonzero(states >= 0)
        colours = np.full((len(states), 3), palette.SLATE, np.uint8)
        colours[self.cell_of] = palette.WHITE
        ends, is_open = self._ends(), states >= 0
        for cell in used[np.isin(states[used], list(ends))]:
            colours[cell], is_open[cell] = landmarks.exit_colours(np.array(ends[states[cell]][1])), False
        if len(first := np.flatnonzero(self.process.initial)) == 1:
            colours[self.cell_of[first]] = palette.pale(palette.SKY)
        detailed = used.tolist() if self.cell >= DETAILED else []
        leaps = {cell: leap for cell in detailed if is_open[cell] and (leap := self._leap_from(states[cell]))}
        self.paint_cells(canvas, colours, is_open, self.shown.at(states).without_choices(list(leaps)))
        if self.cell < DETAILED:
            return
        self.paint_ground(canvas)
        for cell, state in zip(used.tolist(), states[used].tolist(), strict=True):
            if state in ends:
                self._paint_end(canvas, cell, state, ends[state][0], ends[state][1])
            elif isinstance(name := self.process.states[state], str):
                self._paint_name(canvas, cell, name)
        for cell, leap in leaps.items():
            landmarks.paint_teleport(self, canvas, cell, *leap)
        if len(first) == 1 and not self.has_overlay:
            landmarks.paint_start(self, canvas, self.cell_of[first[0]])

    def paint_ground(self, canvas: Canvas) -> None:
        """A subclass paints here whatever lies under the landmarks."""

    def _paint_name(self, canvas: Canvas, cell: int, name: str) -> None:
        """Above the walker, unless an overlay has moved the walker there and left the middle free."""
        (x, y), size = self.centre(cell), self.cell * min(0.24, 1.4 / len(name or " "))
        canvas.text(name, (x, y - (0.05 if self.has_overlay and len(self.steps) == 1 else 0.38) * self.cell), size)

    def _ends(self) -> dict[int, tuple[float | None, float]]:
        """For each state in which there is nothing to choose: its reward if it has just one, and how good it is.

        An exit pays on leaving. Any other end pays on entering, and is good unless that is worse than a usual step.
        """
        model, is_over = self.process.model, self.process.is_over
        firsts = model.first[: -1 : model.actions]
        least, most = np.minimum.reduceat(model.reward, firsts), np.maximum.reduceat(model.reward, firsts)
        is_exit = np.logical_and.reduceat(model.terminated, firsts) & (least == most) & ~is_over
        ends: dict[int, Any] = {state: (least[state], least[state]) for state in np.flatnonzero(is_exit).tolist()}

        is_live = np.repeat(~is_over, np.diff(model.first[:: model.actions]))
        entering = is_live & is_over[model.next_state]
        if not is_over.any():
            return ends
        others = model.reward[is_live & ~entering]
        usual = float(np.median(others)) if len(others) else 0.0
        least, most = np.full(model.states, np.inf), np.full(model.states, -np.inf)
        np.minimum.at(least, model.next_state[entering], model.reward[entering])
        np.maximum.at(most, model.next_state[entering], model.reward[entering])
        best = most[is_over].max()
        for state in np.flatnonzero(is_over).tolist():
            is_plain = least[state] != most[state] or most[state] == usual
            is_good = most[state] > usual or most[state] == usual == best
            ends[state] = None if is_plain else most[state], 1 if is_good else -1 if most[state] < usual else 0
        return ends

    def _paint_end(self, canvas: Canvas, cell: int, state: int, reward: float | None, goodness: float) -> None:
        if reward is not None and not self.process.is_over[state]:
            landmarks.paint_exit(self, canvas, cell, reward)
        else:
            label = "" if reward is None else landmarks.signed(reward)
            landmarks.paint_prize(self, canvas, cell, icons.flag if goodness > 0 else icons.hole, label)

    def _leap_from(self, state: int) -> tuple[int, float] | None:
        """The far cell that every action leads to, if there is one, and the reward."""
        model = self.process.model
        outcomes = slice(model.first[state * model.actions], model.first[(state + 1) * model.actions])
        arrivals = model.next_state[outcomes]
        is_far = np.abs(self.process.cells[arrivals[0]] - self.process.cells[state]).max() > 1
        is_sure = is_far and model.actions > 1 and (arrivals == arrivals[0]).all() and not self.is_windy
        return (self.cell_of[arrivals[0]], model.reward[outcomes].mean()) if is_sure else None

    def draw(self, canvas: Canvas, s: FiniteState, trail: Trail) -> None:
        self.draw_walker(canvas, self.cell_of[s.node], self.cell_of[trail[:, :1].astype(int)])
