"""One move on a grid. Every grid world is these rules with its own board and rewards."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple, Protocol

from rl_envs.authoring import (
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

COMPASS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
"""Clockwise, as (rows down, columns right)."""
_STEPS = tuple(COMPASS.values())


class Rewards(NamedTuple):
    """For meeting each kind of cell, in the order of their numbers."""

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


@dataclasses.dataclass(frozen=True, eq=False)
class Moves:
    """What `walk` gives for each cell and heading."""

    arrival: Ints
    met: Bytes
    own_reward: Floats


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
def walk(board: Board, cell: int, heading: int) -> tuple[int, int, float]:
    """Where a move ends up, the kind of cell that it meets, and that cell's own reward if it has one."""
    if board.ends[cell]:
        return cell, FREE, 0.0
    down, right = _STEPS[heading]
    row, column = cell // board.columns + down, cell % board.columns + right
    if not (0 <= row < board.rows and 0 <= column < board.columns):
        return cell, WALL, math.nan
    ahead = row * board.columns + column
    if board.kinds[ahead] == WALL:
        return cell, WALL, math.nan
    if board.kinds[ahead] == CLIFF and not board.ends[ahead]:
        return board.start, CLIFF, board.own_rewards[ahead]
    return ahead, int(board.kinds[ahead]), board.own_rewards[ahead]


@compiled
def list_moves(board: Board, moves: Moves) -> None:
    """Walks every way once, so that a step need only look its move up."""
    for move in range(len(moves.arrival)):
        moves.arrival[move], moves.met[move], moves.own_reward[move] = walk(board, move // 4, move % 4)


reward_for = item_reader("rewards")


@rule
def outcome(w: Parameters, cell: int, action: int, k: int) -> Outcome:
    """Outcome 0 goes where the action says; 1 and 2 slip to its right and its left."""
    chance = w.slip_chance / 2 if k else 1.0 - w.slip_chance
    move = unsigned(4 * cell + (w.headings[unsigned(action)] + (3 if k == 2 else k)) % 4)
    arrival, reward = w.moves.arrival[move], given_or(w.moves.own_reward[move], reward_for(w, w.moves.met[move]))
    return chance, arrival, reward, w.board.ends[unsigned(arrival)]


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
