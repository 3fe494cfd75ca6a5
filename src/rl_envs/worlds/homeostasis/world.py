"""Reward as the fall in drive (Keramati and Gutkin, 2014)."""

import math
from typing import NamedTuple

from rl_envs.authoring import COMPASS, FiniteWorld, Number, Outcomes, View, moved, option

SHAPE, HOME, FOOD, WATER = (3, 5), (1, 2), (1, 0), (1, 4)


class Animal(NamedTuple):
    row: int
    column: int
    food: int  # The level of each need.
    water: int


class Homeostasis(FiniteWorld):
    """Keep food and water near their set point. Both run down, and too little or too much of either is death."""

    frame_size = (720, 360)
    averaged = ("drive",)

    set_point: int = option(12, "the best level of each need; the limits are 0 and twice this", Number(2, 20, True))
    portion: int = option(6, "what eating or drinking adds; each step takes 1 from both", Number(2, 20, True))

    def drive(self, animal: Animal) -> float:
        return math.sqrt(sum(abs(self.set_point - level) ** 4 for level in (animal.food, animal.water)))

    def is_alive(self, animal: Animal) -> bool:
        return all(0 < level < 2 * self.set_point for level in (animal.food, animal.water))

    def starts(self) -> Animal:
        return Animal(*HOME, self.set_point, self.set_point)

    def states(self) -> list[Animal]:
        levels = range(2 * self.set_point + 1)
        return [Animal(r, c, f, w) for r in range(SHAPE[0]) for c in range(SHAPE[1]) for f in levels for w in levels]

    def actions(self) -> list[str]:
        return [*COMPASS, "consume"]

    def outcomes(self, animal: Animal, action: str) -> Outcomes:
        if not self.is_alive(animal):
            return []
        cell, food, water = (animal.row, animal.column), animal.food - 1, animal.water - 1
        if action != "consume":
            cell = moved(cell, action, SHAPE)
        elif cell == FOOD:
            food += self.portion
        elif cell == WATER:
            water += self.portion
        after = Animal(*cell, min(food, 2 * self.set_point), min(water, 2 * self.set_point))
        return [(1.0, after, self.drive(animal) - self.drive(after), not self.is_alive(after))]

    def facts(self, animal: Animal) -> dict[str, float]:
        return {"drive": self.drive(animal), "is_success": self.is_alive(animal)}

    def place(self, animal: Animal) -> Animal:
        return animal

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.homeostasis.view import HomeostasisView

        return HomeostasisView(self, width, height)
