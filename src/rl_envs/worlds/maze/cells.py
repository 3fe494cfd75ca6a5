"""What a maze's cells hold, and which are neighbours."""

from rl_envs.authoring import rule

WALL, CHEESE, RAT, VISITED, FREE = range(5)  # The observation is this number divided by 4.
OUTSIDE = -1

ACTIONS = ("left", "up", "right", "down")
LEFT, UP, RIGHT, DOWN = range(4)
STEPS = ((0, -1), (-1, 0), (0, 1), (1, 0))


@rule
def neighbour(rows: int, columns: int, cell: int, action: int) -> int:
    row = cell // columns + (action == DOWN) - (action == UP)
    column = cell % columns + (action == RIGHT) - (action == LEFT)
    return row * columns + column if 0 <= row < rows and 0 <= column < columns else OUTSIDE


@rule
def opposite(action: int) -> int:
    return (action + 2) % 4
