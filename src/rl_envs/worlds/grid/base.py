"""What follows from a grid's tables, whichever world supplies them."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.engine.model import Model
from rl_envs.engine.world import Policy, Rules, View, World
from rl_envs.worlds import finite
from rl_envs.worlds.grid.rules import COMPASS, RULES, Grid, State, tabulate
from rl_envs.worlds.maps.plan import CLIFF, GOAL, HOLE, LETTER_OF, NAMES, START, WALL, Cell, read_cell

PRIZE = len(LETTER_OF)
"""A kind of cell that no map has: it ends the episode, but is not the goal."""


class GridBase(World):
    render_modes: ClassVar[tuple[str, ...]] = ("human", "rgb_array", "ansi")
    trail: ClassVar[tuple[str, ...]] = ("cell",)

    def make_grid(self) -> Grid:
        raise NotImplementedError

    def grid_from(
        self,
        kinds: NDArray[np.uint8],
        move_reward: float,
        kind_rewards: Mapping[int, float],
        cell_rewards: Mapping[Cell, float] | None = None,
        *,
        bump_reward: float | None = None,
        slip: float = 0.0,
        cliff_ends_episode: bool = False,
    ) -> Grid:
        rewards = np.array([kind_rewards.get(kind, move_reward) for kind in range(PRIZE + 1)])[kinds]
        for cell, reward in (cell_rewards or {}).items():
            rewards[cell] = reward
        endings = (WALL, GOAL, HOLE, PRIZE, CLIFF) if cliff_ends_episode else (WALL, GOAL, HOLE, PRIZE)
        return Grid(
            rows=kinds.shape[0],
            columns=kinds.shape[1],
            start=int(np.argmax(kinds == START)),
            kinds=kinds.ravel(),
            rewards=rewards.ravel(),
            ends=np.isin(kinds, endings).ravel(),
            bump_reward=move_reward if bump_reward is None else bump_reward,
            slip=slip,
            headings=np.array([list(COMPASS).index(name) for name in self.actions()]),
        )

    @functools.cached_property
    def grid(self) -> Grid:
        return self.make_grid()

    @property
    def grid_shape(self) -> tuple[int, int]:
        return self.grid.rows, self.grid.columns

    def constants(self) -> Grid:
        return self.grid

    def rules(self) -> Rules:
        return RULES

    def observation_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(len(self.grid.kinds))

    def actions(self) -> tuple[str, ...]:
        return tuple(COMPASS)

    def info(self) -> tuple[str, ...]:
        return ("is_success",) if GOAL in self.grid.kinds else ()

    def parse_start(self, start: Any) -> Sequence[float]:
        cell = read_cell("start", start, self.grid_shape)
        kind = self.grid.kinds[cell]
        if self.grid.ends[cell] or kind == CLIFF:
            raise ValueError(f"start {divmod(cell, self.grid.columns)} is on {(*NAMES, 'a prize')[kind]}")
        return [cell]

    def steps_needed_beyond(self, limit: int) -> int | None:
        if len(self.grid.kinds) <= limit or GOAL not in self.grid.kinds:
            return None
        from scipy.sparse import csgraph, csr_matrix  # Slow to import, and only large grids need it.

        arrivals, cells = self.grid.arrivals, len(self.grid.kinds)
        moves = csr_matrix((np.ones(len(arrivals)), arrivals, np.arange(cells + 1) * len(COMPASS)), (cells, cells))
        fewest = csgraph.dijkstra(moves, indices=self.grid.start)[self.grid.kinds == GOAL].min()
        return int(fewest) if limit < fewest < np.inf else None

    def start_chances(self) -> NDArray[np.float64]:
        return np.eye(1, len(self.grid.kinds), self.grid.start)[0]

    def model(self) -> Model:
        return tabulate(self.grid, len(self.grid.kinds), len(COMPASS), self.grid.outcomes)

    def expert(self) -> Policy:
        return finite.optimal_policy(self.model())

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.grid.view import GridView

        return GridView(self, width, height)

    def text(self, s: State) -> str:
        return finite.as_text(LETTER_OF + "$", self.grid.kinds, s.cell, "@", self.grid.columns)

    def keys(self) -> Mapping[str, Any]:
        return finite.arrow_keys(self.actions())
