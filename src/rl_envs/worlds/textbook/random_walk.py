"""The random walk (Sutton and Barto, example 6.2)."""

import string

from rl_envs.authoring import Cell, FiniteWorld, Number, Outcomes, option


class RandomWalk(FiniteWorld):
    """From the middle, a coin decides each step. Leaving on the right pays 1. There is nothing to choose."""

    frame_size = (700, 180)

    length: int = option(5, "states between the two ends", Number(1, 26, whole=True))
    left_reward: float = option(0.0, "paid for leaving on the left; example 7.1 has −1, and a length of 19")

    def states(self) -> list[str]:
        return ["left end", *string.ascii_uppercase[: self.length], "right end"]

    def starts(self) -> str:
        return string.ascii_uppercase[self.length // 2]

    def actions(self) -> list[str]:
        return ["toss"]

    def outcomes(self, state: str, action: str) -> Outcomes:
        line, ends = self.states(), {"left end": self.left_reward, "right end": 1.0}
        for arrival in line[line.index(state) - 1], line[line.index(state) + 1]:
            yield 0.5, arrival, ends.get(arrival, 0.0), arrival in ends

    def place(self, state: str) -> Cell:
        return 0, self.states().index(state)
