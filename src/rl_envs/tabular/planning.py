"""Exact answers from a known model. Each function takes an env that has `P`, or such a table itself."""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from rl_envs.engine.jit import compiled
from rl_envs.engine.layout import FloatRows, Floats, Ints
from rl_envs.engine.maths import unsigned
from rl_envs.engine.model import Model
from rl_envs.engine.options import COUNT, PROBABILITY, Number
from rl_envs.tabular.chains import Chain, DivergenceError, heading_for_an_end, per_action, read_policy


@dataclasses.dataclass(frozen=True)
class Solution:
    values: Floats
    policy: Ints
    q: FloatRows
    iterations: int


def _model_of(source: Any) -> Model:
    if isinstance(source, Model):
        return source
    if not hasattr(source, "unwrapped"):
        return Model.from_table(source)
    env = source.unwrapped
    # Our own envs have P as arrays already.
    return env.model if hasattr(env, "world") and hasattr(type(env), "model") else Model.from_table(env.P)


def _action_values(model: Model, values: Floats, gamma: float) -> FloatRows:
    """Q(s, a) = Σ p · (r + γ V(s′)), where nothing follows a termination."""
    future = np.where(model.terminated, 0.0, values[model.next_state])
    return per_action(model, model.probability * (model.reward + gamma * future))


def _best(q: FloatRows, within: float) -> Any:
    return q >= q.max(axis=1, keepdims=True) - within * max(1.0, np.abs(q.max(axis=1)).max())


def _solution(model: Model, values: Floats, gamma: float, iterations: int) -> Solution:
    q = _action_values(model, values, gamma)
    policy = q.argmax(axis=1) if gamma < 1 else heading_for_an_end(model, _best(q, 1e-9), values == 0)
    return Solution(values, policy, q, iterations)


@compiled
def _sweep(model: Model, rewards: FloatRows, weights: Floats, values: Floats, backwards: bool) -> float:
    """V(s) ← max_a [R(s, a) + Σ γ p V(s′)] for every s, in place. Returns the largest change."""
    change = 0.0
    for count in range(model.states):
        state = model.states - 1 - count if backwards else count
        best = -np.inf
        for action in range(model.actions):
            pair, q = state * model.actions + action, rewards[state, action]
            for k in range(model.first[pair], model.first[pair + 1]):
                q += weights[unsigned(k)] * values[unsigned(model.next_state[unsigned(k)])]
            best = max(best, q)
        change, values[state] = max(change, abs(best - values[state])), best
    return change


def value_iteration(env: Any, gamma: float = 0.99, tolerance: float = 1e-12, max_sweeps: int = 200_000) -> Solution:
    """Sweeps until no value changes by more than `tolerance` times the largest."""
    model, gamma = _model_of(env), PROBABILITY("gamma", gamma)
    tolerance, max_sweeps = Number(0, 1)("tolerance", tolerance), COUNT("max_sweeps", max_sweeps)
    rewards = per_action(model, model.probability * model.reward)
    weights = gamma * model.probability * ~model.terminated
    # From a lower bound, sweeping in both directions carries good news across the whole world at once.
    values = np.full(model.states, min(0.0, rewards.max(axis=1).min() / (1 - gamma)) if gamma < 1 else 0.0)
    earlier = values.copy()
    for sweeps in range(1, max_sweeps + 1):
        if _sweep(model, rewards, weights, values, sweeps % 2 == 0) <= tolerance * np.abs(values).max():
            return _solution(model, values, gamma, sweeps)
        if gamma == 1 and sweeps >= 16 and sweeps.bit_count() == 1:
            _refuse_divergence(model, earlier, values, sweeps // 2)
            earlier = values.copy()
    raise ValueError(f"the values diverge or oscillate: they have not settled after {max_sweeps:,} sweeps")


def _refuse_divergence(model: Model, earlier: Floats, values: Floats, steps: int) -> None:
    """Values that all move one way, on states that cannot be left, will do so for ever."""
    margin = 1e-9 * np.abs(values).max()
    any_action = Chain.of(model, np.ones((model.states, model.actions)))
    for state in any_action.trapped_in(values < earlier - margin)[:1]:
        raise DivergenceError(state, "the episode cannot end and costs go on for ever")
    greedy = _action_values(model, values, 1.0).argmax(axis=1)
    chain, later = Chain.of(model, read_policy(greedy, model.states, model.actions)), values
    for _ in range(steps if chain.endless().any() else 0):
        later = chain.rewards + chain.moves @ later
    for state in chain.trapped_in(later > values + margin)[:1]:
        raise DivergenceError(state, "rewards can be collected for ever")


def evaluate_policy(env: Any, policy: Any, gamma: float = 0.99) -> Floats:
    """Solves V = R + γ P V. The policy is an action for each state, a table of chances, or a function."""
    model, gamma = _model_of(env), PROBABILITY("gamma", gamma)
    chain = Chain.of(model, read_policy(policy, model.states, model.actions))
    endless = chain.endless() if gamma == 1 else np.zeros(model.states, bool)
    for state in np.flatnonzero(endless & (np.abs(chain.rewards) > 1e-12))[:1]:
        raise DivergenceError(state, "the policy never ends the episode and its rewards do not stop")
    system = sparse.identity(model.states) - gamma * sparse.diags(1.0 * ~endless) @ chain.moves
    return np.atleast_1d(spsolve(system.tocsc(), chain.rewards)) + 0.0


def policy_iteration(env: Any, gamma: float = 0.99) -> Solution:
    """Evaluates the policy exactly, makes it greedy, and repeats until it no longer changes."""
    model = _model_of(env)
    policy = _first_policy(model)
    for iterations in itertools.count(1):
        values = evaluate_policy(model, policy, gamma)
        q = _action_values(model, values, gamma)
        still_best = _best(q, 1e-11)[np.arange(model.states), policy]
        if still_best.all():
            return Solution(values, policy, q, iterations)
        policy = np.where(still_best, policy, q.argmax(axis=1))
    raise AssertionError


def _first_policy(model: Model) -> Ints:
    """One whose values are finite at gamma 1, if any is: it rests where that is free, and else ends the episode."""
    free = per_action(model, model.probability * model.reward) == 0
    while True:  # Keep the actions that cost nothing and lead only to states that have such an action.
        onward = free.any(axis=1)[model.next_state] | model.terminated | (model.probability == 0)
        kept = free & per_action(model, onward, np.logical_and)
        if (kept == free).all():
            resting = free.any(axis=1)
            return heading_for_an_end(model, free | ~resting[:, None], resting)
        free = kept
