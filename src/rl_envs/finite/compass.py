"""Moves on a grid, by name. A cell is (row, column), from the top left."""

from collections.abc import Container

Cell = tuple[int, int]
"""(row, column), from the top left."""

COMPASS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
"""Clockwise, as (rows down, columns right)."""

DIAGONALS = {"up right": (-1, 1), "down right": (1, 1), "down left": (1, -1), "up left": (-1, -1)}
"""The four moves between those of `COMPASS`."""
DIRECTIONS = COMPASS | DIAGONALS


def moved(cell: Cell, direction: str, shape: tuple[int, int], walls: Container[Cell] = ()) -> Cell:
    """The next cell that way, or the same one if a wall or the edge is in the way."""
    down, right = DIRECTIONS[direction]
    row, column = cell[0] + down, cell[1] + right
    return (row, column) if 0 <= row < shape[0] and 0 <= column < shape[1] and (row, column) not in walls else cell


def sideways(direction: str) -> tuple[str, str]:
    """The directions to the left and to the right of this one."""
    names = list(COMPASS)
    return names[names.index(direction) - 1], names[names.index(direction) - 3]
