"""The grid with two teleports (Sutton and Barto, example 3.5)."""

import itertools

from rl_envs.authoring import COMPASS, Cell, FiniteWorld, Outcomes, moved

SIDE = 5
A, B = (0, 1), (0, 3)
TELEPORTS = {A: ((4, 1), 10.0), B: ((2, 3), 5.0)}  # Where each leads, and what it pays.


class TeleportGrid(FiniteWorld):
    """Any move from A pays 10 and leads to A′; from B, 5 and B′. A move into the edge costs 1. Nothing ends."""

    frame_size = (480, 500)

    def starts(self) -> dict[tuple[int, ...], float]:
        return dict.fromkeys(itertools.product(range(SIDE), repeat=2), 1 / SIDE**2)

    def actions(self) -> list[str]:
        return list(COMPASS)

    def outcomes(self, cell: Cell, direction: str) -> Outcomes:
        if cell in TELEPORTS:
            arrival, reward = TELEPORTS[cell]
        else:
            arrival = moved(cell, direction, (SIDE, SIDE))
            reward = -1.0 if arrival == cell else 0.0
        return [(1.0, arrival, reward, False)]

    def place(self, cell: Cell) -> Cell:
        return cell
