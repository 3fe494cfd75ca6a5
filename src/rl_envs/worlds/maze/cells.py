"""What a maze's cells hold, and which are neighbours."""

from __future__ import annotations

from rl_envs.engine.jit import rule

WALL, CHEESE, RAT, VISITED, FREE = range(5)  # The observation is this number divided by 4.
EDGE = 5  # What a move out of the maze meets.
OUTSIDE = -1

ACTIONS = ("left", "up", "right", "down")
STEPS = ((0, -1), (-1, 0), (0, 1), (1, 0))


@rule
def neighbour(rows: int, columns: int, cell: int, action: int) -> int:
    # Arithmetic gives STEPS[action] without the branch that looking it up would cost.
    down, right = (action & 1) * (action - 2), (1 - (action & 1)) * (action - 1)
    row, column = cell // columns + down, cell % columns + right
    return row * columns + column if (row >= 0) & (row < rows) & (column >= 0) & (column < columns) else OUTSIDE


@rule
def opposite(action: int) -> int:
    return (action + 2) % 4
