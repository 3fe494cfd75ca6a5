"""The user's own MDP, and the lecture's three policies."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from rl_envs.engine.layout import Floats
from rl_envs.engine.model import Model
from rl_envs.engine.options import PROBABILITY, Number, Several, as_given, option
from rl_envs.engine.registration import as_plain_data
from rl_envs.engine.tables import read_table, whole_number_key
from rl_envs.engine.world import Policy, Rules, View, World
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

    def make_process(self) -> Process:
        raise NotImplementedError

    @functools.cached_property
    def process(self) -> Process:
        return self.make_process()

    def constants(self) -> Process:
        return self.process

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


def _table(name: str, value: Any) -> Model:
    return read_table(as_plain_data(value) if isinstance(value, Model) else value)


class FiniteMDP(TableBase):
    """Any finite MDP, from a table in the form of `P`."""

    transitions: Model = option(
        None, "`P[s][a] = [(probability, next_state, reward, terminated), ...]`, or pymdptoolbox's `(P, R)`", _table
    )
    initial: Any = option(0, "a state, a list of chances, or `{state: chance}`", as_given)

    def make_process(self) -> Process:
        model = self.transitions or read_table(EXAMPLE)
        state, given = Number(0, model.states - 1, whole=True), self.initial
        if isinstance(given, list | tuple) or np.ndim(given):
            given = dict(enumerate(Several(model.states, PROBABILITY)("initial", given)))
        chances = np.zeros(model.states)
        for start, chance in (given if isinstance(given, Mapping) else {state("initial", given): 1}).items():
            chances[state("a state of initial", whole_number_key(start))] = PROBABILITY(f"initial[{start}]", chance)
        if abs(chances.sum() - 1) > 1e-6:
            raise ValueError(f"initial has probabilities that sum to {chances.sum():.7g}, not 1")
        return Process(model, chances)


class ThreePolicies(TableBase):
    """Go from state 0 to state 5 by one of three routes. The one that starts best ends worst."""

    rewards: tuple[float, ...] = option(
        (1, 2, 1, 1, -1000, 1, 10), "for 0→1, 0→2, 1→3, 1→4, 2→4, 3→5 and 4→5", Several(len(EDGES))
    )

    def make_process(self) -> Process:
        ways: list[list[Any]] = [[], [], [], [], [], [[(1.0, 5, 0.0, True)]]]
        for (source, target), reward in zip(EDGES, self.rewards, strict=True):
            ways[source].append([(1.0, target, reward, target == 5)])
        return Process(read_table([[edges[0], edges[-1]] for edges in ways]), np.eye(6)[0])

    def actions(self) -> tuple[str, ...]:
        return ("first edge", "second edge")

    def info(self) -> tuple[str, ...]:
        return ("is_success",)
