"""The maze in which Dyna-Q plans (Sutton and Barto, example 8.1)."""

from rl_envs.authoring import COMPASS, Cell, FiniteWorld, Outcomes, moved

SHAPE, START, GOAL = (6, 9), (2, 0), (0, 8)
WALLS = [(1, 2), (2, 2), (3, 2), (4, 5), (0, 7), (1, 7), (2, 7)]


class DynaMaze(FiniteWorld):
    """Reach the goal, which pays 1. No other move pays anything."""

    frame_size = (600, 440)

    def starts(self) -> Cell:
        return START

    def actions(self) -> list[str]:
        return list(COMPASS)

    def outcomes(self, cell: Cell, direction: str) -> Outcomes:
        arrival = moved(cell, direction, SHAPE, WALLS)
        return [(1.0, arrival, 1.0 if arrival == GOAL else 0.0, arrival == GOAL)]

    def place(self, cell: Cell) -> Cell:
        return cell

    def facts(self, cell: Cell) -> dict[str, bool]:
        return {"is_success": cell == GOAL}
