"""A finite world as data: its table, where it starts, and what is known about each state."""

import dataclasses
import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.layout import Flags, Floats, IntRows
from rl_envs.finite.policies import optimal_policy
from rl_envs.spec.model import Model
from rl_envs.spec.world import Policy


@dataclasses.dataclass(frozen=True, eq=False)
class Process:
    """A finite world's table, with its starts and what is known about each state."""

    model: Model
    initial: Floats  # The chance of starting in each state.
    running_total: Floats  # Those chances, added up from the first state on.
    succeeds: Flags  # In each state.
    tuples: IntRows  # Each state as whole numbers, for `observation="tuple"`. It may have no columns.
    states: Sequence[Hashable]  # As their author names them.
    places: Sequence[tuple[Any, ...]] | None  # Each state's row and column, and whatever else tells it from others.
    facts: Mapping[str, NDArray[Any]]  # What `info` says in each state.

    @classmethod
    def of(
        cls,
        model: Model,
        initial: Floats,
        states: Sequence[Hashable] | None = None,
        tuples: IntRows | None = None,
        places: Sequence[tuple[Any, ...]] | None = None,
        facts: Mapping[str, NDArray[Any]] = {},
    ) -> Process:
        """Works out the other fields from these."""
        if not model.offered.all():  # Gymnasium's `sample(mask)` takes this type.
            facts = {**facts, "action_mask": model.offered.reshape(model.states, -1).astype(np.int8)}
        tuples = np.zeros((model.states, 0), np.int64) if tuples is None else tuples
        totals = initial.cumsum() / initial.cumsum()[-1]
        succeeds = np.asarray(facts.get("is_success", np.zeros(model.states)), bool)
        return cls(model, initial, totals, succeeds, tuples, states or range(model.states), places, facts)

    @functools.cached_property
    def numbers(self) -> dict[Hashable, int]:
        return {state: number for number, state in enumerate(self.states)}

    @functools.cached_property
    def is_over(self) -> Flags:
        return self.model.is_over()

    @functools.cached_property
    def expert(self) -> Policy:
        return optimal_policy(self.model)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # Nothing that is cached.

    @functools.cached_property
    def cells(self) -> IntRows:
        """Each state's row and column, from 0."""
        cells = np.array([place[:2] for place in self.places or ()], np.int64).reshape(-1, 2)
        return cells - cells.min(axis=0, initial=0)

    def states_by_cell(self, beside: int | None = None) -> IntRows:
        """The state in each cell, or −1. Where states share cells, `beside` picks those that differ from it only so."""
        places = self.places or ()
        chosen = [k for k, place in enumerate(places) if beside is None or place[2:] == places[beside][2:]]
        grid = np.full(self.cells.max(axis=0) + 1, -1)
        grid[tuple(self.cells[chosen].T)] = chosen
        return grid


def label_of(state: Hashable) -> str:
    """A state in a few characters, for pictures and tables."""
    return ",".join(map(label_of, state)) if isinstance(state, tuple) else str(getattr(state, "name", state))
