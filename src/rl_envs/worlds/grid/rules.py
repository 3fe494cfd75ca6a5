"""One move on a grid. Every grid world is these rules with its own tables."""

from __future__ import annotations

import dataclasses
import functools

import numpy as np

from rl_envs.engine.chance import uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Bytes, Flags, Floats, IntRows, Ints, derived
from rl_envs.engine.maths import unsigned
from rl_envs.engine.model import Outcome, sampler, tabulator
from rl_envs.engine.state import Episode
from rl_envs.engine.world import Rules
from rl_envs.worlds.maps.plan import CLIFF, GOAL, WALL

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

    @functools.cached_property
    def _ahead(self) -> IntRows:
        """The cell that each heading leads into from each cell, or −1 at a wall or the edge."""
        cells = np.where(self.kinds == WALL, -1, np.arange(len(self.kinds))).reshape(self.rows, self.columns)
        padded = np.pad(cells, 1, constant_values=-1)
        sides = [padded[1 + down :, 1 + right :][: self.rows, : self.columns] for down, right in COMPASS.values()]
        return np.stack(sides, axis=-1).reshape(-1, len(COMPASS))

    # These two have an entry for each cell and heading.
    @derived
    def arrivals(self) -> Ints:
        """A bump stays put, and so does a move after the end. A fall that does not end goes back to the start."""
        here = np.arange(len(self.kinds))[:, None]
        landing = np.where((self.kinds == CLIFF) & ~self.ends, self.start, here[:, 0])
        return np.where((self._ahead < 0) | self.ends[:, None], here, landing[self._ahead]).ravel()

    @derived
    def payments(self) -> Floats:
        paid = np.where(self._ahead < 0, self.bump_reward, self.rewards[self._ahead])
        return np.where(self.ends[:, None], 0.0, paid).ravel()


class State(Episode):
    cell: int  # row × columns + column
    is_success: bool


@rule
def outcome(grid: Grid, cell: int, action: int, k: int) -> Outcome:
    """Outcome 0 goes where the action says; 1 and 2 slip to either side."""
    quarter_turns = k * (k + 1) // 2  # 0, 1 or 3
    way = unsigned(4 * cell + (grid.headings[unsigned(action)] + quarter_turns) % 4)
    arrival = grid.arrivals[way]
    return grid.slip / 2 if k else 1.0 - grid.slip, arrival, grid.payments[way], grid.ends[unsigned(arrival)]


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
    s.is_success = s.terminated and grid.kinds[s.cell] == GOAL


@rule
def observe(s: State, grid: Grid) -> int:
    return s.cell


RULES = Rules(State, reset, move, observe)
