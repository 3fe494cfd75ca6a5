"""The Markov chain that a policy makes of a model, and which of its states can never end an episode."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from rl_envs.engine.layout import Flags, FloatRows, Floats, Ints
from rl_envs.engine.model import Model


class DivergenceError(ValueError):
    def __init__(self, state: int, why: str) -> None:
        super().__init__(f"with gamma 1 the values diverge: from state {state}, {why}; use a gamma below 1")


def per_action(model: Model, per_outcome: NDArray[Any], combine: np.ufunc = np.add) -> NDArray[Any]:
    return combine.reduceat(per_outcome, model.first[:-1]).reshape(model.states, model.actions)


def read_policy(policy: Any, states: int, actions: int) -> FloatRows:
    """The chance of each action in each state, from that, from an action for each state, or from a function."""
    table = np.array([policy(state) for state in range(states)] if callable(policy) else policy, np.float64)
    if table.shape == (states,) and np.isin(table, range(actions)).all():
        return (table[:, None] == np.arange(actions)).astype(np.float64)
    if table.shape == (states, actions) and (table >= 0).all() and np.allclose(table.sum(axis=1), 1):
        return table
    raise ValueError(
        f"a policy must be {states} actions from 0 to {actions - 1}, or {states}×{actions} chances with rows "
        f"that sum to 1; got shape {table.shape}"
    )


class Chain(NamedTuple):
    moves: Any  # Sparse: the chance of going on from each state to each.
    rewards: Floats  # Expected, for one step.
    can_end: Flags

    @classmethod
    def of(cls, model: Model, chances: FloatRows) -> Chain:
        pairs = np.repeat(np.arange(chances.size), np.diff(model.first))
        weights, sources = chances.ravel()[pairs] * model.probability, pairs // model.actions
        on = (weights > 0) & ~model.terminated
        moves = sparse.csr_matrix((weights[on], (sources[on], model.next_state[on])), (model.states,) * 2)
        rewards: Any = np.bincount(sources, weights * model.reward, model.states)
        return cls(moves, rewards, np.bincount(sources, weights * model.terminated, model.states) > 0)

    def steps_to(self, targets: Flags) -> Floats:
        """The fewest steps from each state to a target; infinite where there is no way."""
        if not targets.any():
            return np.full(len(targets), np.inf)
        return dijkstra(self.moves.T, indices=np.flatnonzero(targets), unweighted=True, min_only=True)

    def trapped_in(self, states: Flags) -> Ints:
        """Those of `states` from which the chain can neither leave them nor end."""
        return np.flatnonzero(np.isinf(self.steps_to(self.can_end | ~states)))

    def endless(self) -> Flags:
        """The states that, once reached, are visited for ever."""
        _, groups = connected_components(self.moves, connection="strong")
        sources, targets = self.moves.nonzero()
        leaky = np.concatenate([groups[sources[groups[sources] != groups[targets]]], groups[self.can_end]])
        return ~np.isin(groups, leaky)


def heading_for_an_end(model: Model, allowed: NDArray[np.bool_], resting: Flags) -> Ints:
    """An allowed action for each state, which brings the episode's end, or else a `resting` state, nearer.

    Without discounting, an action that goes round in circles can tie with one that gets somewhere.
    """
    chain = Chain.of(model, allowed.astype(np.float64))
    steps = chain.steps_to(chain.can_end)
    steps = np.where(np.isinf(steps), model.states + chain.steps_to(resting), steps).clip(max=3 * model.states)
    after = np.where(model.terminated, -1, steps[model.next_state])
    nearest = per_action(model, np.where(model.probability > 0, after, np.inf), np.minimum)
    # Of the actions that can get nearer, the one that does so most on average.
    progress = per_action(model, model.probability * after) + 4 * model.states * (nearest >= steps[:, None])
    return np.where(allowed, progress, np.inf).argmin(axis=1)
