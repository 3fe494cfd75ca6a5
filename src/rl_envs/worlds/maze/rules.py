"""The rat's moves, its five rewards and its budget."""

from __future__ import annotations

import dataclasses

import numpy as np

from rl_envs.engine.chance import choice, draw_stream
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Bytes, Floats, Ints, Singles
from rl_envs.engine.model import Outcome, tabulator
from rl_envs.engine.state import Episode
from rl_envs.worlds.maze.cells import CHEESE, EDGE, FREE, OUTSIDE, RAT, VISITED, WALL, neighbour
from rl_envs.worlds.maze.generator import carve, connect


@dataclasses.dataclass(frozen=True, eq=False)
class Maze:
    rows: int
    columns: int
    plan: Bytes  # Every episode's cells, or empty where each episode has a new maze.
    start: int
    cheese: int  # Where a generated maze has it. A plan may have several pieces.
    random_start: bool
    starts: Ints  # The plan's free cells from which the cheese can be reached.
    rewards: Floats  # By what a move meets.
    budget: float
    step_limit: int


class State(Episode):
    cells: Bytes
    cell: int  # row × columns + column
    facing: int  # The last action.
    score: float  # The total reward, summed without rounding drift.
    score_error: float
    is_success: bool


@rule
def reset(s: State, maze: Maze, start: Floats) -> None:
    s.cell, s.facing = int(start[0]) if len(start) else maze.start, 2
    at_random = maze.random_start and not len(start)
    if len(maze.plan):
        for cell in range(len(maze.plan)):
            s.cells[cell] = maze.plan[cell]
        if at_random:
            s.cell = maze.starts[choice(s, len(maze.starts))]
    else:
        carve(s.cells, maze.rows, maze.columns, draw_stream(s))
        connect(s.cells, maze.columns, s.cell)
        connect(s.cells, maze.columns, maze.cheese)
        s.cells[maze.cheese] = CHEESE
        while at_random:
            s.cell = choice(s, len(s.cells))
            at_random = s.cells[s.cell] != FREE
    s.cells[s.cell] = RAT


@rule
def attempt(maze: Maze, cells: Bytes, cell: int, action: int) -> tuple[int, float, bool]:
    """Where the rat ends up, its reward, and whether it has found cheese."""
    ahead = neighbour(maze.rows, maze.columns, cell, action)
    met = EDGE if ahead == OUTSIDE else int(cells[max(ahead, 0)])
    return cell if (met == EDGE) | (met == WALL) else ahead, maze.rewards[met], met == CHEESE


@rule
def move(s: State, maze: Maze, action: int) -> None:
    s.cells[s.cell] = VISITED
    s.cell, s.reward, s.terminated = attempt(maze, s.cells, s.cell, action)
    s.cells[s.cell], s.facing = RAT, action
    s.is_success = s.terminated

    # Kahan's summation, and a margin for decimals that binary cannot hold: ten times −0.8 must reach −8.
    gain = s.reward - s.score_error
    s.score, s.score_error = s.score + gain, (s.score + gain - s.score) - gain
    spent = s.score <= maze.budget + 1e-12 * abs(maze.budget)
    s.truncated = (spent | (s.steps >= maze.step_limit)) & (not s.terminated)


@rule
def observe_grid(s: State, maze: Maze, out: Singles) -> None:
    for cell in range(len(out)):
        out[cell] = np.float32(s.cells[cell]) * np.float32(1 / FREE)


@rule
def observe_position(s: State, maze: Maze) -> int:
    return s.cell


@rule
def outcome(maze: Maze, cell: int, action: int, k: int) -> Outcome:
    if maze.plan[cell] != FREE:
        return 1.0, cell, 0.0, True
    entered, reward, found = attempt(maze, maze.plan, cell, action)
    return 1.0, entered, reward, found


tabulate = tabulator(outcome)
