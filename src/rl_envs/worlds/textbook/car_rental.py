"""Jack's car rental (Sutton and Barto, example 4.2)."""

import functools
import math

from rl_envs.authoring import Cell, FiniteWorld, Number, Outcomes, Several, View, option

MOST_MOVED = 5


def poisson(mean: float, most: int) -> list[float]:
    """The chance of each number up to `most`, which also stands for all larger ones."""
    chances = [math.exp(-mean) * mean**count / math.factorial(count) for count in range(most)]
    return [*chances, max(0.0, 1 - sum(chances))]


@functools.lru_cache(100)
def day(cars: int, requests: float, returns: float, capacity: int) -> list[tuple[int, float, float]]:
    """Each number of cars that one place can have in the evening, its chance, and the mean rentals on such a day."""
    chances, rentals = [0.0] * (capacity + 1), [0.0] * (capacity + 1)
    for rented, chance_rented in enumerate(poisson(requests, cars)):
        for returned, chance_returned in enumerate(poisson(returns, capacity - (cars - rented))):
            chances[cars - rented + returned] += chance_rented * chance_returned
            rentals[cars - rented + returned] += chance_rented * chance_returned * rented
    return [(evening, chance, rentals[evening] / chance) for evening, chance in enumerate(chances) if chance]


class CarRental(FiniteWorld):
    """Each night, move cars between two places, so that they stand where tomorrow's customers will come."""

    frame_size = (760, 480)

    capacity: int = option(20, "cars at each place; any more are lost", Number(MOST_MOVED, 22, whole=True))
    requests: tuple[float, ...] = option((3.0, 4.0), "a day at each place, on average", Several(2, Number(0, 100)))
    returns: tuple[float, ...] = option((3.0, 2.0), "a day at each place, on average", Several(2, Number(0, 100)))
    move_cost: float = option(2.0, "for each car that is moved; a rental pays 10")

    def states(self) -> list[Cell]:
        return [(first, second) for first in range(self.capacity + 1) for second in range(self.capacity + 1)]

    def starts(self) -> Cell:
        return self.capacity // 2, self.capacity // 2

    def actions(self) -> range:
        return range(-MOST_MOVED, MOST_MOVED + 1)

    def outcomes(self, cars: Cell, moved: int) -> Outcomes:
        if not -cars[1] <= moved <= cars[0]:
            return []
        mornings, cost = (cars[0] - moved, cars[1] + moved), self.move_cost * abs(moved)
        first, second = (
            day(min(morning, self.capacity), requests, returns, self.capacity)
            for morning, requests, returns in zip(mornings, self.requests, self.returns, strict=True)
        )
        return [(p * q, (a, b), 10 * (x + y) - cost, False) for a, p, x in first for b, q, y in second]

    def place(self, cars: Cell) -> Cell:
        return self.capacity - cars[0], cars[1]

    def keys(self) -> dict[str, int]:
        return {key: action for action, key in enumerate("trewq012345")}

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.textbook.car_rental_view import CarRentalView

        return CarRentalView(self, width, height)
