"""Random mazes, by depth-first search over the cells whose row and column are both even."""

from rl_envs.authoring import Bits, Bytes, compiled, next_fraction, rule, scramble
from rl_envs.worlds.maze.cells import FREE, OUTSIDE, WALL, neighbour, opposite

# During the search, a cell holds this plus the action that entered it. So the way back needs no stack.
_CAME_BY = FREE + 1


@rule
def carve(cells: Bytes, rows: int, columns: int, stream: Bits) -> None:
    for cell in range(len(cells)):
        cells[cell] = WALL
    here, cells[0] = 0, FREE
    while True:
        chosen, door, options = OUTSIDE, OUTSIDE, 0
        for action in range(4):
            between = neighbour(rows, columns, here, action)
            beyond = neighbour(rows, columns, between, action) if between != OUTSIDE else OUTSIDE
            if beyond != OUTSIDE and cells[beyond] == WALL:
                options += 1
                stream, draw = next_fraction(stream)
                if draw * options < 1.0:  # Leaves each option equally likely.
                    chosen, door = action, between
        if options:
            here = 2 * door - here
            cells[door], cells[here] = FREE, _CAME_BY + chosen
        elif here:
            door = neighbour(rows, columns, here, opposite(int(cells[here]) - _CAME_BY))
            cells[here] = FREE
            here = 2 * door - here
        else:
            return


@rule
def connect(cells: Bytes, columns: int, cell: int) -> None:
    """Opens a cell, and the way from it to the even row and column above and to its left."""
    cells[cell] = FREE
    cells[cell - cell % columns % 2] = FREE


@compiled
def generate(cells: Bytes, rows: int, columns: int, seed: Bits, start: int, cheese: int) -> None:
    carve(cells, rows, columns, scramble(seed))
    connect(cells, columns, start)
    connect(cells, columns, cheese)
