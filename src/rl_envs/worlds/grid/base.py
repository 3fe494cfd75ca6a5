"""What follows from a grid's board, whichever world supplies them."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.authoring import (
    COMPASS,
    Cell,
    IntRows,
    Ints,
    Model,
    Policy,
    Rules,
    View,
    World,
    derived,
    optimal_policy,
    rule,
)
from rl_envs.worlds.grid.rules import NOWHERE, PRIZE, RULES, Board, Moves, Rewards, State, list_moves, tabulate
from rl_envs.worlds.maps.lettering import as_text
from rl_envs.worlds.maps.plan import CLIFF, GOAL, HOLE, LETTER_OF, NAMES, START, WALL, read_cell


class GridBase(World):
    render_modes: ClassVar[tuple[str, ...]] = ("human", "rgb_array", "ansi")
    trail: ClassVar[tuple[str, ...]] = ("cell",)

    @derived
    def board(self) -> Board:
        raise NotImplementedError

    @derived
    def moves(self) -> Moves:
        count = len(self.board.kinds) * len(COMPASS)
        columns: Any = [np.empty(count, dtype) for dtype in (np.int64, np.uint8, float, bool)]
        list_moves(self.board, moves := Moves(*columns))
        return moves

    @derived
    def headings(self) -> Ints:
        return np.array([list(COMPASS).index(name) for name in self.actions()])

    @derived
    def rewards(self) -> Rewards:
        raise NotImplementedError

    @derived
    @rule
    def slip_chance(self) -> float:
        return 0.0

    def board_from(
        self, kinds: NDArray[np.uint8], cell_rewards: Mapping[Cell, float] | None = None, cliff_ends: bool = False
    ) -> Board:
        own_rewards = np.full(kinds.shape, np.nan)
        for cell, reward in (cell_rewards or {}).items():
            own_rewards[cell] = reward
        return Board(
            rows=kinds.shape[0],
            columns=kinds.shape[1],
            start=int(np.argmax(kinds == START)),
            kinds=kinds.ravel(),
            ends=np.isin(kinds, (WALL, GOAL, HOLE, PRIZE, *[CLIFF] * cliff_ends)).ravel(),
            own_rewards=own_rewards.ravel(),
            wind=np.zeros(kinds.shape[1], np.int64),
            leads_to=np.full(kinds.size, NOWHERE),
            leaving_rewards=np.zeros(kinds.size),
        )

    def entry_rewards(self) -> NDArray[np.float64]:
        """What entering each cell pays, for pictures."""
        usual = np.array(self.rewards)[self.board.kinds]
        return np.where(np.isnan(self.board.own_rewards), usual, self.board.own_rewards)

    @property
    def grid_shape(self) -> tuple[int, int]:
        return self.board.rows, self.board.columns

    def rules(self) -> Rules:
        return RULES

    def observation_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(len(self.board.kinds))

    def actions(self) -> tuple[str, ...]:
        return tuple(COMPASS)

    def info(self) -> tuple[str, ...]:
        return ("is_success",) if GOAL in self.board.kinds else ()

    def parse_start(self, start: Any) -> Sequence[float]:
        cell = read_cell("start", start, self.grid_shape)
        kind = self.board.kinds[cell]
        if self.board.ends[cell] or kind == CLIFF:
            raise ValueError(f"start {divmod(cell, self.board.columns)} is on {(*NAMES, 'a prize')[kind]}")
        return [cell]

    def steps_needed_beyond(self, limit: int) -> int | None:
        if len(self.board.kinds) <= limit or GOAL not in self.board.kinds:
            return None
        from scipy.sparse import csgraph, csr_matrix  # Slow to import, and only large grids need it.

        arrivals, cells = self.moves.arrival, len(self.board.kinds)
        moves = csr_matrix((np.ones(len(arrivals)), arrivals, np.arange(cells + 1) * len(COMPASS)), (cells, cells))
        fewest = csgraph.dijkstra(moves, indices=self.board.start)[self.board.kinds == GOAL].min()
        return int(fewest) if limit < fewest < np.inf else None

    def start_chances(self) -> NDArray[np.float64]:
        return np.eye(1, len(self.board.kinds), self.board.start)[0]

    def states_by_cell(self) -> IntRows:
        return np.arange(len(self.board.kinds)).reshape(self.grid_shape)

    def model(self) -> Model:
        return tabulate(self, len(self.board.kinds), len(COMPASS), 3 if self.slip_chance else 1)

    def expert(self) -> Policy:
        return optimal_policy(self.model())

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.grid.view import GridView

        return GridView(self, width, height)

    def text(self, s: State) -> str:
        return as_text(LETTER_OF + "$", self.board.kinds, s.cell, "@", self.board.columns)
