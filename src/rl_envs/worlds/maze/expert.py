"""Shortest ways to the cheese, by breadth-first search from it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import ByteRows, Bytes, Ints, compiled, rule
from rl_envs.worlds.maze.cells import CHEESE, OUTSIDE, RAT, WALL, neighbour, opposite
from rl_envs.worlds.maze.rules import Maze

BLOCKED, UNKNOWN = 4, 5  # In a table of routes, in place of an action.


class Navigator:
    """It remembers each env's routes, and searches again only when that env's walls change."""

    def __init__(self, maze: Maze) -> None:
        self._maze = maze
        self._routes: ByteRows = np.empty((0, 0), np.uint8)
        self._queue = np.empty(maze.rows * maze.columns, np.int64)

    def moves(self, mazes: NDArray[Any]) -> Ints:
        """The best move of the rat in each maze."""
        if mazes.shape[1:] != self._queue.shape:
            raise ValueError(f"this expert is for mazes of {len(self._queue)} cells, got {mazes.shape[1]}")
        if self._routes.shape != mazes.shape:
            self._routes = np.full(mazes.shape, BLOCKED, np.uint8)
        moves = np.zeros(len(mazes), np.int64)
        _follow_routes(self._maze, mazes, self._routes, self._queue, moves)
        return moves

    def routes(self, cells: Bytes) -> Ints:
        """The best move from every cell of one maze."""
        self.moves(cells[None])
        return np.where(self._routes[0] < BLOCKED, self._routes[0], 0).astype(np.int64)


@compiled
def _follow_routes(maze: Maze, mazes: ByteRows, remembered: ByteRows, queue: Ints, moves: Ints) -> None:
    for env in range(len(moves)):
        cells, routes, changes, rat = mazes[env], remembered[env], 0, 0
        for cell in range(len(cells)):
            changes += (cells[cell] == WALL) != (routes[cell] == BLOCKED)
            rat = max(rat, cell * (cells[cell] == RAT))
        if changes or routes[rat] == UNKNOWN:
            _search(maze, cells, routes, queue)
        moves[env] = routes[rat] if routes[rat] < BLOCKED else 0


@rule
def _search(maze: Maze, cells: Bytes, routes: Bytes, queue: Ints) -> None:
    done = found = 0
    for cell in range(len(cells)):
        routes[cell] = BLOCKED if cells[cell] == WALL else UNKNOWN
        if cells[cell] == CHEESE:
            queue[found], routes[cell] = cell, 0
            found += 1
    while done < found:
        for action in range(4):
            cell = neighbour(maze.rows, maze.columns, queue[done], action)
            if cell != OUTSIDE and routes[cell] == UNKNOWN:
                queue[found], routes[cell] = cell, opposite(action)
                found += 1
        done += 1
