"""The exact model of a finite world. One `outcome` rule gives both the table and the sampled step."""

from __future__ import annotations

import copy
import dataclasses
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rl_envs.engine.jit import compiled, rule
from rl_envs.engine.layout import Flags, Floats, Ints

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

    def copy(self) -> Model:
        return copy.deepcopy(self)

    def table(self) -> Table:
        columns = self.probability, self.next_state, self.reward, self.terminated
        outcomes = list(zip(*(column.tolist() for column in columns), strict=True))
        lists = (outcomes[begin:end] for begin, end in itertools.pairwise(self.first.tolist()))
        return {s: dict(zip(range(self.actions), lists, strict=False)) for s in range(self.states)}

    @classmethod
    def from_table(cls, table: Any) -> Model:
        """Reads a table in Gymnasium's toy-text form, and refuses one that is not an MDP."""
        rows = [_numbered(row, f"P[{s}]", "action") for s, row in enumerate(_numbered(table, "P", "state"))]
        states, actions = len(rows), len(rows[0])
        for s, row in enumerate(rows):
            if len(row) != actions:
                raise ValueError(f"P[{s}] has {len(row)} actions, but P[0] has {actions}")
        entries = [entry for row in rows for entry in row]

        def refuse(pair: int, problem: str) -> ValueError:
            return ValueError(f"P[{pair // actions}][{pair % actions}] {problem}: {entries[pair]!r}")

        try:
            outcomes = _outcomes(itertools.chain.from_iterable(entries))
        except (TypeError, ValueError):
            pair = next(k for k, entry in enumerate(entries) if not _is_readable(entry))
            raise refuse(pair, "must be a list of (probability, next_state, reward, terminated)") from None
        pairs = np.repeat(np.arange(len(entries)), [len(entry) for entry in entries])
        probability, next_state, reward, terminated = outcomes.T
        problems = {
            "has a probability outside 0 to 1": ~((probability >= 0) & (probability <= 1 + 1e-6)),
            f"names a missing state (they are 0 to {states - 1})": ~np.isin(next_state, np.arange(states)),
            "has a reward that is not finite": ~np.isfinite(reward),
            "has a terminated flag that is not True or False": ~np.isin(terminated, (0, 1)),
        }
        for problem, bad in problems.items():
            if bad.any():
                raise refuse(int(pairs[bad][0]), problem)
        totals = np.bincount(pairs, probability, len(entries))
        for pair in np.flatnonzero(np.abs(totals - 1) > 1e-6)[:1].tolist():
            raise refuse(pair, f"has probabilities that sum to {totals[pair]:.7g}, not 1")
        kept = probability > 0
        first = np.searchsorted(pairs[kept], np.arange(len(entries) + 1))
        columns = probability[kept], next_state[kept].astype(np.int64), reward[kept], terminated[kept] == 1
        return cls(states, actions, first, *columns)


def _numbered(items: Any, name: str, noun: str) -> list[Any]:
    if not isinstance(items, Mapping | list | tuple) or not items:
        raise ValueError(f"{name} must be a dict or a list with at least one {noun}, got {items!r}")
    if not isinstance(items, Mapping):
        return list(items)
    for number in range(len(items)):
        if number not in items:
            raise ValueError(f"{name} has no {noun} {number}; {noun}s are numbered from 0 with no gaps")
    return [items[number] for number in range(len(items))]


def _outcomes(outcomes: Any) -> Any:
    rows = list(outcomes)
    return np.array(rows, np.float64).reshape(len(rows), 4)


def _is_readable(entry: Any) -> bool:
    try:
        _outcomes(entry)
    except (TypeError, ValueError):
        return False
    return True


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
        model = Model(states, actions, np.arange(0, size + 1, count), *columns)
        fill(w, model, count)
        return model

    return tabulate
