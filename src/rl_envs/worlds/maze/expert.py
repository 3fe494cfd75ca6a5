"""Shortest ways to the cheese, by breadth-first search from it."""

from __future__ import annotations

from rl_envs.engine.jit import compiled, rule
from rl_envs.engine.layout import Bytes, Ints
from rl_envs.worlds.maze.cells import OUTSIDE, RAT, WALL, neighbour, opposite
from rl_envs.worlds.maze.rules import Maze

UNKNOWN = -1


@rule
def _search(maze: Maze, cells: Bytes, routes: Ints, queue: Ints) -> None:
    for cell in range(len(routes)):
        routes[cell] = UNKNOWN
    queue[0], routes[maze.cheese], done, found = maze.cheese, 0, 0, 1
    while done < found:
        for action in range(4):
            cell = neighbour(maze.rows, maze.columns, queue[done], action)
            if cell != OUTSIDE and cells[cell] != WALL and routes[cell] == UNKNOWN:
                queue[found], routes[cell] = cell, opposite(action)
                found += 1
        done += 1


@compiled
def first_moves(maze: Maze, mazes: Bytes, routes: Ints, queue: Ints, moves: Ints) -> None:
    """Fills `moves` with each rat's best action. `routes` is left with that of every cell in the last maze."""
    size = len(routes)
    for lane in range(len(moves)):
        cells = mazes[lane * size : (lane + 1) * size]
        _search(maze, cells, routes, queue)
        for cell in range(size):
            if cells[cell] == RAT:
                moves[lane] = max(routes[cell], 0)
