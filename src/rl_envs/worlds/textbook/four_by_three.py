"""The 4×3 world (Russell and Norvig, Artificial Intelligence: A Modern Approach, chapter 17)."""

from rl_envs.authoring import COMPASS, PROBABILITY, Cell, FiniteWorld, Outcomes, moved, option, sideways

SHAPE, WALLS = (3, 4), [(1, 1)]
EXITS = {(0, 3): 1.0, (1, 3): -1.0}


class FourByThree(FiniteWorld):
    """Leave by the exit that pays +1, and not by the one beside it, on a floor that is slippery."""

    move_reward: float = option(-0.04, "paid for a move from any cell but an exit")
    slip: float = option(0.2, "the chance of going sideways, split evenly", PROBABILITY)

    def starts(self) -> Cell:
        return 2, 0

    def states(self) -> list[Cell]:
        return [(row, column) for row in range(SHAPE[0]) for column in range(SHAPE[1]) if (row, column) not in WALLS]

    def actions(self) -> list[str]:
        return list(COMPASS)

    def outcomes(self, cell: Cell, direction: str) -> Outcomes:
        if cell in EXITS:
            return [(1.0, cell, EXITS[cell], True)]
        chances = {direction: 1 - self.slip} | dict.fromkeys(sideways(direction), self.slip / 2)
        return [(chance, moved(cell, way, SHAPE, WALLS), self.move_reward, False) for way, chance in chances.items()]

    def place(self, cell: Cell) -> Cell:
        return cell

    def facts(self, cell: Cell) -> dict[str, bool]:
        return {"is_success": EXITS.get(cell, 0) > 0}
