"""The rat's moves, its five rewards and its budget."""

import dataclasses

import numpy as np

from rl_envs.authoring import (
    Bytes,
    Episode,
    Floats,
    Ints,
    Number,
    Options,
    Outcome,
    Singles,
    add_exactly,
    choice,
    derived,
    draw_stream,
    option,
    rule,
    tabulator,
)
from rl_envs.worlds.maze.cells import CHEESE, FREE, OUTSIDE, RAT, RIGHT, VISITED, WALL, neighbour
from rl_envs.worlds.maze.generator import carve, connect


@dataclasses.dataclass(frozen=True, eq=False)
class Maze:
    rows: int
    columns: int
    plan: Bytes  # Every episode's cells, or empty where each episode has a new maze.
    start: int
    cheese: int  # Where a generated maze has it. A plan may have several pieces.
    starts: Ints  # The plan's free cells from which the cheese can be reached.


class Parameters(Options):
    random_start: bool = option(False, "start on any free cell from which the cheese can be reached")
    cheese_reward: float = option(1.0, "paid for reaching the cheese")
    move_reward: float = option(-0.04, "paid for a move to a new cell")
    revisit_reward: float = option(-0.25, "paid for a move to a visited cell")
    wall_reward: float = option(-0.75, "paid for a bump into a wall")
    edge_reward: float = option(-0.8, "paid for a bump into the outer edge")
    budget_per_cell: float = option(-0.5, "truncate at this total reward a cell", Number(high=-1e-9))
    steps_per_cell: int = option(20, "truncate after this many steps a cell", Number(1, 1e9, whole=True))

    @derived
    def maze(self) -> Maze:
        raise NotImplementedError


class State(Episode):
    cells: Bytes  # Row by row: wall 0, cheese 1, rat 2, visited 3, free 4.
    cell: int  # row × columns + column
    facing: int = RIGHT  # The last action.
    score: float  # The total reward, summed without rounding drift.
    score_error: float
    is_success: bool


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    maze = w.maze
    s.cell = int(start[0]) if len(start) else maze.start
    at_random = w.random_start and not len(start)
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
def attempt(w: Parameters, cells: Bytes, cell: int, action: int) -> tuple[int, float, bool]:
    """Where the rat ends up, its reward, and whether it has found cheese."""
    ahead = neighbour(w.maze.rows, w.maze.columns, cell, action)
    if ahead == OUTSIDE:
        return cell, w.edge_reward, False
    if cells[ahead] == WALL:
        return cell, w.wall_reward, False
    if cells[ahead] == CHEESE:
        return ahead, w.cheese_reward, True
    if cells[ahead] == VISITED:
        return ahead, w.revisit_reward, False
    return ahead, w.move_reward, False


@rule
def move(s: State, w: Parameters, action: int) -> None:
    s.cells[s.cell] = VISITED
    s.cell, s.reward, s.terminated = attempt(w, s.cells, s.cell, action)
    s.cells[s.cell] = RAT
    s.facing, s.is_success = action, s.terminated


@rule
def keep_score(s: State, w: Parameters) -> None:
    s.score, s.score_error = add_exactly(s.score, s.score_error, s.reward)
    # Binary cannot hold −0.8, but ten of them must reach a budget of −8. Hence the margin.
    is_spent = s.score <= w.budget_per_cell * len(s.cells) * (1 - 1e-12)
    s.truncated = (is_spent or s.steps >= w.steps_per_cell * len(s.cells)) and not s.terminated


@rule
def observe_grid(s: State, w: Parameters, out: Singles) -> None:
    for cell in range(len(out)):
        out[cell] = np.float32(s.cells[cell]) * np.float32(1 / FREE)


@rule
def observe_position(s: State, w: Parameters) -> int:
    return s.cell


@rule
def outcome(w: Parameters, cell: int, action: int, k: int) -> Outcome:
    if w.maze.plan[cell] != FREE:
        return 1.0, cell, 0.0, True
    entered, reward, found = attempt(w, w.maze.plan, cell, action)
    return 1.0, entered, reward, found


tabulate = tabulator(outcome)
