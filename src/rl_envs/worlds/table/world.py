"""The user's own MDP, and the lecture's three policies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rl_envs.authoring import (
    PROBABILITY,
    Floats,
    Number,
    Process,
    Several,
    TableWorld,
    as_given,
    derived,
    option,
    read_table,
    whole_number_key,
)

# Action 0 is the slow, sure road; action 1 a short cut that can fail.
EXAMPLE = {
    0: {0: [(1.0, 1, -1, False)], 1: [(0.6, 2, -1, False), (0.4, 0, -3, False)]},
    1: {0: [(1.0, 2, -1, False)], 1: [(0.7, 3, 8, True), (0.3, 0, -5, False)]},
    2: {0: [(1.0, 3, 10, True)], 1: [(1.0, 3, 10, True)]},
    3: {0: [(1.0, 3, 0, True)], 1: [(1.0, 3, 0, True)]},
}
EDGES = ((0, 1), (0, 2), (1, 3), (1, 4), (2, 4), (3, 5), (4, 5))


def read_labels(name: str, value: Any) -> tuple[str, ...]:
    labels = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(labels, list | tuple) or not all(isinstance(label, str) for label in labels):
        raise ValueError(f"{name} must be a list of names, got {value!r}")
    if len(set(labels)) < len(labels):
        raise ValueError(f"{name} has a name twice")
    return tuple(labels)


class FiniteMDP(TableWorld):
    """Any finite MDP, from a table in the form of `P`."""

    transitions: Any = option(
        None,
        "`P[s][a] = [(probability, next_state, reward, terminated), ...]`, or pymdptoolbox's `(P, R)`",
        lambda name, table: read_table(table),
    )
    initial: Any = option(0, "a state, a list of chances, or `{state: chance}`", as_given)
    shape: tuple[int, int] | None = option(
        None, "rows and columns, to lay the states out row by row", Several(2, Number(1, 1e6, whole=True))
    )
    names: tuple[str, ...] | None = option(None, "a name for each state", read_labels)
    action_labels: tuple[str, ...] | None = option(
        None, "a name for each action; `up`, `down`, `left` and `right` are drawn as arrows", read_labels
    )

    @derived
    def process(self) -> Process:
        model = self.transitions or read_table(EXAMPLE)
        for name, given, count, noun in (
            ("shape", self.shape and self.shape[0] * self.shape[1], model.states, "states"),
            ("names", self.names and len(self.names), model.states, "states"),
            ("action_labels", self.action_labels and len(self.action_labels), model.actions, "actions"),
        ):
            if given not in (None, count):
                raise ValueError(f"{name} is for {given or 0:,} {noun}, but P has {count:,}")
        places = self.shape and [divmod(state, self.shape[1]) for state in range(model.states)]
        return Process.of(model, self._start_chances(model.states), self.names, places=places)

    def _start_chances(self, count: int) -> Floats:
        numbers, given = {name: number for number, name in enumerate(self.names or ())}, self.initial

        def number_of(name: str, state: Any) -> int:
            named = numbers.get(state) if isinstance(state, str) else None
            return int(Number(0, count - 1, whole=True)(name, whole_number_key(state)) if named is None else named)

        if isinstance(given, list | tuple) or np.ndim(given):
            given = dict(enumerate(Several(count, PROBABILITY)("initial", given)))
        chances = np.zeros(count)
        for start, chance in (given if isinstance(given, Mapping) else {number_of("initial", given): 1}).items():
            chances[number_of("a state of initial", start)] += PROBABILITY(f"initial[{start}]", chance)
        if abs(chances.sum() - 1) > 1e-6:
            raise ValueError(f"initial has probabilities that sum to {chances.sum():.7g}, not 1")
        return chances

    def actions(self) -> tuple[str, ...]:
        return self.action_labels or tuple(f"a{action}" for action in range(self.process.model.actions))


class ThreePolicies(TableWorld):
    """Go from state 0 to state 5 by one of three routes. The one that starts best ends worst."""

    rewards: tuple[float, ...] = option(
        (1, 2, 1, 1, -1000, 1, 10), "for 0→1, 0→2, 1→3, 1→4, 2→4, 3→5 and 4→5", Several(len(EDGES))
    )

    @derived
    def process(self) -> Process:
        ways: list[list[Any]] = [[], [], [], [], [], [[(1.0, 5, 0.0, True)]]]
        for (source, target), reward in zip(EDGES, self.rewards, strict=True):
            ways[source].append([(1.0, target, reward, target == 5)])
        model = read_table([[edges[0], edges[-1]] for edges in ways])
        return Process.of(model, np.eye(6)[0], facts={"is_success": np.arange(6) == 5})

    def actions(self) -> tuple[str, ...]:
        return ("first edge", "second edge")
