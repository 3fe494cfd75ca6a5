"""One move on a grid. Every grid world is these rules with its own board and rewards."""

import dataclasses
import math
from typing import NamedTuple, Protocol

from rl_envs.authoring import (
    COMPASS,
    Bytes,
    Episode,
    Flags,
    Floats,
    Ints,
    Outcome,
    Rules,
    compiled,
    given_or,
    item_reader,
    rule,
    sampler,
    tabulator,
    uniform,
    unsigned,
)
from rl_envs.worlds.maps.plan import CLIFF, FREE, GOAL, LETTER_OF, WALL

PRIZE = len(LETTER_OF)
"""A kind of cell that no map has: it ends the episode, but is not the goal."""

NOWHERE, OUT = -1, -2
"""Where a cell leads, if it is not a teleport: an ordinary cell leads nowhere by itself, and an exit leads out."""

_STEPS = tuple(COMPASS.values())


class Rewards(NamedTuple):
    """The reward for meeting each kind of cell, in the order of their numbers."""

    free: float
    wall: float
    start: float
    goal: float
    cliff: float
    hole: float
    prize: float


@rule
def paying(
    move: float, bump: float, goal: float = 0.0, cliff: float = 0.0, hole: float = 0.0, prize: float = 0.0
) -> Rewards:
    return Rewards(move, bump, move, float(goal), float(cliff), float(hole), float(prize))


@dataclasses.dataclass(frozen=True, eq=False)
class Board:
    rows: int
    columns: int
    start: int
    kinds: Bytes
    ends: Flags  # Whether entering each cell ends the episode.
    own_rewards: Floats  # For entering each cell, or NaN where its kind decides.
    wind: Ints  # How many rows up a move from each column is blown.
    leads_to: Ints  # The cell that any move from a teleport reaches, or NOWHERE, or OUT.
    leaving_rewards: Floats  # For leaving a teleport or an exit.


@dataclasses.dataclass(frozen=True, eq=False)
class Moves:
    """What `walk` gives for each cell and heading."""

    arrival: Ints
    met: Bytes
    own_reward: Floats
    ends: Flags


class Parameters(Protocol):
    @property
    def board(self) -> Board: ...
    @property
    def moves(self) -> Moves: ...
    @property
    def headings(self) -> Ints: ...  # Each action's place in COMPASS.
    @property
    def rewards(self) -> Rewards: ...
    @property
    def slip_chance(self) -> float: ...


class State(Episode):
    cell: int  # row × columns + column
    is_success: bool


@rule
def is_open(board: Board, row: int, column: int) -> bool:
    return 0 <= row < board.rows and 0 <= column < board.columns and board.kinds[row * board.columns + column] != WALL


@rule
def walk(board: Board, cell: int, heading: int) -> tuple[int, int, float, bool]:
    """Where a move ends up, the kind of cell that it meets, its own reward if it has one, and whether it is the end."""
    if board.ends[cell] or board.leads_to[cell] == OUT:
        return cell, FREE, board.leaving_rewards[cell], True
    if board.leads_to[cell] != NOWHERE:
        return board.leads_to[cell], FREE, board.leaving_rewards[cell], board.ends[board.leads_to[cell]]

    (down, right), (row, column) = _STEPS[heading], divmod(cell, board.columns)
    down -= board.wind[column]
    is_still = down == 0 and right == 0  # The wind has cancelled the move.
    if is_open(board, row, column + right):
        column += right
    way = 1 if down > 0 else -1
    while down != 0 and is_open(board, row + way, column):
        row, down = row + way, down - way
    ahead = row * board.columns + column

    if ahead == cell:
        return cell, FREE if is_still else WALL, math.nan, False
    if board.kinds[ahead] == CLIFF and not board.ends[ahead]:
        return board.start, CLIFF, board.own_rewards[ahead], False
    return ahead, int(board.kinds[ahead]), board.own_rewards[ahead], board.ends[ahead]


@compiled
def list_moves(board: Board, moves: Moves) -> None:
    """Walks every way once, so that a step need only look its move up."""
    for k in range(len(moves.arrival)):
        moves.arrival[k], moves.met[k], moves.own_reward[k], moves.ends[k] = walk(board, k // 4, k % 4)


reward_for = item_reader("rewards")


@rule
def outcome(w: Parameters, cell: int, action: int, k: int) -> Outcome:
    """Outcome 0 goes where the action says; 1 and 2 slip to its right and its left."""
    chance = w.slip_chance / 2 if k else 1.0 - w.slip_chance
    move = unsigned(4 * cell + (w.headings[unsigned(action)] + (3 if k == 2 else k)) % 4)
    arrival, reward = w.moves.arrival[move], given_or(w.moves.own_reward[move], reward_for(w, w.moves.met[move]))
    return chance, arrival, reward, w.moves.ends[move]


sample, tabulate = sampler(outcome), tabulator(outcome)


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    s.cell = int(start[0]) if len(start) else w.board.start


@rule
def move(s: State, w: Parameters, action: int) -> None:
    if w.slip_chance:
        _, s.cell, s.reward, s.terminated = sample(w, s.cell, action, 3, uniform(s, 0.0, 1.0))
    else:
        _, s.cell, s.reward, s.terminated = outcome(w, s.cell, action, 0)
    s.is_success = s.terminated and w.board.kinds[s.cell] == GOAL


@rule
def observe(s: State, w: Parameters) -> int:
    return s.cell


RULES = Rules(State, reset, move, observe)
