"""One move on a grid. Every grid world is these rules with its own tables."""

from __future__ import annotations

import dataclasses

import numpy as np

from rl_envs.engine.chance import uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Bytes, Flags, Floats, IntRows, Ints, derived
from rl_envs.engine.model import Outcome, sampler, tabulator
from rl_envs.engine.state import Episode
from rl_envs.engine.world import Rules
from rl_envs.worlds.maps.reader import CLIFF, GOAL, WALL

COMPASS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
"""Clockwise, as (rows down, columns right)."""


@dataclasses.dataclass(frozen=True, eq=False)
class Grid:
    rows: int
    columns: int
    start: int
    kinds: Bytes
    rewards: Floats  # For entering each cell.
    ends: Flags  # Whether entering each cell ends the episode.
    bump_reward: float
    slip: float
    headings: Ints  # Each action's place in COMPASS.

    @derived
    def outcomes(self) -> int:
        return 3 if self.slip else 1

    @derived
    def neighbours(self) -> IntRows:
        """Where each heading leads from each cell: the cell itself, at a wall or the edge."""
        cells = np.arange(self.rows * self.columns).reshape(self.rows, self.columns)
        padded = np.pad(np.where(self.kinds.reshape(cells.shape) == WALL, -1, cells), 1, constant_values=-1)
        shifted = [padded[1 + r :, 1 + c :][: self.rows, : self.columns] for r, c in COMPASS.values()]
        return np.stack([np.where(side < 0, cells, side).ravel() for side in shifted], axis=1)


class State(Episode):
    cell: int  # row × columns + column
    is_success: bool


@rule
def outcome(grid: Grid, cell: int, action: int, k: int) -> Outcome:
    """Outcome 0 goes where the action says; 1 and 2 slip to either side."""
    probability = 1.0 - grid.slip if k == 0 else grid.slip / 2
    if grid.ends[cell]:
        return probability, cell, 0.0, True
    turn = k * (k + 1) // 2  # 0, 1 or 3 quarter turns.
    entered = grid.neighbours[cell, (grid.headings[action] + turn) % 4]
    paid, ends = grid.rewards[entered], grid.ends[entered]
    fell = (grid.kinds[entered] == CLIFF) & (not ends)
    return probability, grid.start if fell else entered, grid.bump_reward if entered == cell else paid, ends


sample, tabulate = sampler(outcome), tabulator(outcome)


@rule
def reset(s: State, grid: Grid, start: Floats) -> None:
    s.cell = int(start[0]) if len(start) else grid.start


@rule
def move(s: State, grid: Grid, action: int) -> None:
    if grid.slip:
        _, s.cell, s.reward, s.terminated = sample(grid, s.cell, action, 3, uniform(s, 0.0, 1.0))
    else:
        _, s.cell, s.reward, s.terminated = outcome(grid, s.cell, action, 0)
    s.is_success = grid.kinds[s.cell] == GOAL


@rule
def observe(s: State, grid: Grid) -> int:
    return s.cell


RULES = Rules(State, reset, move, observe)
