"""The windy grid (Sutton and Barto, example 6.5)."""

from rl_envs.authoring import COMPASS, DIAGONALS, Cell, FiniteWorld, Number, Outcomes, Several, View, option

ROWS, COLUMNS = 7, 10
START, GOAL = (3, 0), (3, 7)


class WindyGrid(FiniteWorld):
    """Reach the goal across a wind that blows upward. Each move costs 1."""

    frame_size = (600, 500)

    wind: tuple[int, ...] = option(
        (0, 0, 0, 1, 1, 1, 2, 2, 1, 0),
        "for each column, how many rows up a move from it is blown",
        Several(COLUMNS, Number(-ROWS, ROWS, whole=True)),
    )
    diagonals: bool = option(False, "add the four diagonal moves, as in exercise 6.9")

    def starts(self) -> Cell:
        return START

    def states(self) -> list[Cell]:
        return [(row, column) for row in range(ROWS) for column in range(COLUMNS)]

    def actions(self) -> list[str]:
        return [*COMPASS, *DIAGONALS] if self.diagonals else list(COMPASS)

    def outcomes(self, cell: Cell, direction: str) -> Outcomes:
        (row, column), (down, right) = cell, (COMPASS | DIAGONALS)[direction]
        arrival = min(max(row + down - self.wind[column], 0), ROWS - 1), min(max(column + right, 0), COLUMNS - 1)
        return [] if cell == GOAL else [(1.0, arrival, -1.0, arrival == GOAL)]

    def place(self, cell: Cell) -> Cell:
        return cell

    def facts(self, cell: Cell) -> dict[str, bool]:
        return {"is_success": cell == GOAL}

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.textbook.windy_view import WindyView

        return WindyView(self, width, height)
