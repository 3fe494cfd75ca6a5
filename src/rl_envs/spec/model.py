"""The exact model of a finite world. One `outcome` rule gives both the table and the sampled step."""

import copy
import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from rl_envs.compiler.jit import compiled, rule
from rl_envs.compiler.layout import Flags, Floats, Ints

Outcome = tuple[float, int, float, bool]
"""Probability, next state, reward, terminated."""

Table = dict[int, dict[int, list[Outcome]]]


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """`P` as arrays. The outcomes of state s and action a run from `first[s * actions + a]` to the next."""

    states: int
    actions: int
    first: Ints
    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Flags
    offered: Flags  # For each state and action. One that a state lacks has the outcomes of the nearest that it has.

    def copy(self) -> Model:
        """A copy that shares no array with this one."""
        return copy.deepcopy(self)

    def is_over(self) -> Flags:
        """For each state: whether all that can happen there is that the episode ends, with no reward."""
        return np.logical_and.reduceat(self.terminated & (self.reward == 0), self.first[: -1 : self.actions])

    def table(self, only_offered: bool = False) -> Table:
        """The same in the form of `P`. With `only_offered`, the actions that a state lacks are left out."""
        columns = self.probability, self.next_state, self.reward, self.terminated
        outcomes = list(zip(*(column.tolist() for column in columns), strict=True))
        lists = (outcomes[begin:end] for begin, end in itertools.pairwise(self.first.tolist()))
        table = {s: dict(zip(range(self.actions), lists, strict=False)) for s in range(self.states)}
        for pair in np.flatnonzero(~self.offered & only_offered).tolist():
            del table[pair // self.actions][pair % self.actions]
        return table


OutcomeRule = Callable[[Any, int, int, int], Outcome]
"""(w, state, action, k) -> the k-th outcome."""


def sampler(outcome: OutcomeRule) -> Callable[[Any, int, int, int, float], Outcome]:
    """A rule that picks one of `count` outcomes, given a uniform `draw` from [0, 1)."""

    @rule
    def sample(w: Any, state: int, action: int, count: int, draw: float) -> Outcome:
        chosen, passed = 0, 0.0
        for k in range(count - 1):
            passed += outcome(w, state, action, k)[0]
            chosen += passed <= draw
        return outcome(w, state, action, chosen)

    return sample


def tabulator(outcome: OutcomeRule) -> Callable[[Any, int, int, int], Model]:
    """A function that lists all `count` outcomes of every state and action."""

    @compiled
    def fill(w: Any, model: Model, count: int) -> None:
        for index in range(len(model.probability)):
            pair = index // count
            entry = outcome(w, pair // model.actions, pair % model.actions, index % count)
            model.probability[index], model.next_state[index] = entry[0], entry[1]
            model.reward[index], model.terminated[index] = entry[2], entry[3]

    def tabulate(w: Any, states: int, actions: int, count: int) -> Model:
        size = states * actions * count
        columns: Any = [np.empty(size, dtype) for dtype in (float, np.int64, float, bool)]
        columns += [np.ones(states * actions, bool)]
        model = Model(states, actions, np.arange(0, size + 1, count), *columns)
        fill(w, model, count)
        return model

    return tabulate
