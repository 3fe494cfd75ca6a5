"""The user's own MDP, and the lecture's three policies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from rl_envs.authoring import (
    PROBABILITY,
    Floats,
    Model,
    Number,
    Policy,
    Rules,
    Several,
    View,
    World,
    as_given,
    derived,
    option,
    read_table,
    whole_number_key,
)
from rl_envs.worlds import finite
from rl_envs.worlds.table.rules import RULES, Process

# Action 0 is the slow, sure road; action 1 a short cut that can fail.
EXAMPLE = {
    0: {0: [(1.0, 1, -1, False)], 1: [(0.6, 2, -1, False), (0.4, 0, -3, False)]},
    1: {0: [(1.0, 2, -1, False)], 1: [(0.7, 3, 8, True), (0.3, 0, -5, False)]},
    2: {0: [(1.0, 3, 10, True)], 1: [(1.0, 3, 10, True)]},
    3: {0: [(1.0, 3, 0, True)], 1: [(1.0, 3, 0, True)]},
}
EDGES = ((0, 1), (0, 2), (1, 3), (1, 4), (2, 4), (3, 5), (4, 5))


class TableBase(World):
    frame_size: ClassVar[tuple[int, int]] = (680, 420)
    trail: ClassVar[tuple[str, ...]] = ("node",)

    @derived
    def process(self) -> Process:
        raise NotImplementedError

    def rules(self) -> Rules:
        return RULES

    def start_chances(self) -> Floats:
        return self.process.initial

    def model(self) -> Model:
        return self.process.model.copy()

    def observation_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(self.process.model.states)

    def actions(self) -> tuple[str, ...]:
        return tuple(f"a{action}" for action in range(self.process.model.actions))

    def parse_start(self, start: Any) -> Sequence[float]:
        return [Number(0, self.process.model.states - 1, whole=True)("start", start)]

    def expert(self) -> Policy:
        return finite.optimal_policy(self.process.model)

    def frames_per_second(self) -> int:
        return 2

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.table.view import GraphView

        return GraphView(self, width, height)


def _process(model: Model, initial: Floats) -> Process:
    return Process(model, initial, initial.cumsum() / initial.cumsum()[-1])


class FiniteMDP(TableBase):
    """Any finite MDP, from a table in the form of `P`."""

    transitions: Any = option(
        None,
        "`P[s][a] = [(probability, next_state, reward, terminated), ...]`, or pymdptoolbox's `(P, R)`",
        lambda name, table: read_table(table),
    )
    initial: Any = option(0, "a state, a list of chances, or `{state: chance}`", as_given)

    @derived
    def process(self) -> Process:
        model = self.transitions or read_table(EXAMPLE)
        state, given = Number(0, model.states - 1, whole=True), self.initial
        if isinstance(given, list | tuple) or np.ndim(given):
            given = dict(enumerate(Several(model.states, PROBABILITY)("initial", given)))
        chances = np.zeros(model.states)
        for start, chance in (given if isinstance(given, Mapping) else {state("initial", given): 1}).items():
            chances[state("a state of initial", whole_number_key(start))] = PROBABILITY(f"initial[{start}]", chance)
        if abs(chances.sum() - 1) > 1e-6:
            raise ValueError(f"initial has probabilities that sum to {chances.sum():.7g}, not 1")
        return _process(model, chances)


class ThreePolicies(TableBase):
    """Go from state 0 to state 5 by one of three routes. The one that starts best ends worst."""

    rewards: tuple[float, ...] = option(
        (1, 2, 1, 1, -1000, 1, 10), "for 0→1, 0→2, 1→3, 1→4, 2→4, 3→5 and 4→5", Several(len(EDGES))
    )

    @derived
    def process(self) -> Process:
        ways: list[list[Any]] = [[], [], [], [], [], [[(1.0, 5, 0.0, True)]]]
        for (source, target), reward in zip(EDGES, self.rewards, strict=True):
            ways[source].append([(1.0, target, reward, target == 5)])
        return _process(read_table([[edges[0], edges[-1]] for edges in ways]), np.eye(6)[0])

    def actions(self) -> tuple[str, ...]:
        return ("first edge", "second edge")

    def info(self) -> tuple[str, ...]:
        return ("is_success",)
