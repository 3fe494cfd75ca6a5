"""Exact answers from a known model. Each function takes an env that has `P`, or such a table itself."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from typing import Any

import numpy as np

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import compiled
from rl_envs.compiler.layout import FloatRows, Floats, Ints
from rl_envs.policies import read_policy
from rl_envs.spec.checks import COUNT, PROBABILITY, Number
from rl_envs.spec.model import Model
from rl_envs.tabular.chains import Chain, DivergenceError, TooSlowToEnd, per_action, per_outcome, smallest_reward
from rl_envs.tabular.inputs import Problem, read_problem
from rl_envs.tabular.routes import best_policy, resting, safe_policy

_NOISE = 1e-13  # An action that is better by no more than this share of the value may only have been rounded up.
_SETTLED = 1e-12
_SWEEPS_BETWEEN_JUMPS = 256
_NEAR_ONE = 0.9999
_LARGE = 1000  # States.


@dataclasses.dataclass(frozen=True)
class Solution:
    values: Floats
    policy: Ints
    q: FloatRows
    iterations: int


def evaluate_policy(env: Any, policy: Any, gamma: float = 0.99) -> Floats:
    """Solves V = R + γ P V. The policy is an action for each state, a table of chances, or a function."""
    problem = read_problem(env)
    chain = Chain.of(problem.model, read_policy(policy, problem.states, problem.actions))
    return chain.values(PROBABILITY("gamma", gamma), "the policy never ends the episode and its rewards do not stop")


def value_iteration(env: Any, gamma: float = 0.99, tolerance: float = _SETTLED, max_sweeps: int = 200_000) -> Solution:
    """Sweeps until no value changes by more than `tolerance` times its size."""
    tolerance, max_sweeps = Number(0, 1)("tolerance", tolerance), COUNT("max_sweeps", max_sweeps)
    plan = _Plan(read_problem(env), PROBABILITY("gamma", gamma))
    # Values start too low and only rise. One that was too high could keep itself up round a loop that costs nothing.
    if plan.gamma < 1:
        plan.values[:] = min(0.0, plan.rewards.max(axis=1).min() / (1 - plan.gamma))
    else:
        plan.start_safely()
    for sweeps in range(1, max_sweeps + 1):
        if (change := plan.sweep(backwards=sweeps % 2 == 0)) <= tolerance:
            return plan.solution(sweeps)
        if sweeps % _SWEEPS_BETWEEN_JUMPS == 0:
            # With gamma near 1, values creep up for millions of sweeps. Jump to where this policy would take them.
            with contextlib.suppress(TooSlowToEnd):
                plan.values = np.maximum(plan.values, plan.evaluate())
    raise ValueError(
        f"value iteration stopped early: after max_sweeps={max_sweeps:,}, a value still changes by {change:.2g} of its "
        "size in a sweep; raise max_sweeps or the tolerance"
    )


def policy_iteration(env: Any, gamma: float = 0.99) -> Solution:
    """Evaluates the policy exactly, makes it greedy, and repeats until it no longer changes."""
    plan = _Plan(read_problem(env), PROBABILITY("gamma", gamma))
    plan.start_safely()
    for iterations in itertools.count(1):
        before = plan.values.copy()
        if not plan.make_greedy():
            break
        # A greedy step carries news only one state further, so a large world also looks ahead by some cheap sweeps.
        for sweeps in range(4 * 2**iterations if plan.model.states > _LARGE else 0):
            if plan.sweep(backwards=sweeps % 2 == 1) <= _SETTLED or sweeps == _SWEEPS_BETWEEN_JUMPS:
                break
        plan.values = plan.evaluate()
        # No value can really fall, so the falls measure rounding. Gains that are no larger are rounding too.
        gains = (plan.values - before) / plan.sizes()
        if gains.max() <= max(_SETTLED, -4 * gains.min()):
            break
    return plan.solution(iterations)


class _Plan:
    """A policy and values that the two planners improve, each in its own way."""

    def __init__(self, problem: Problem, gamma: float) -> None:
        model = self.model = problem.model
        self.gamma, self._actions, self._least = gamma, np.array(problem.actions), smallest_reward(model)
        self.rewards = per_action(model, model.probability * model.reward)
        self._weights = gamma * model.probability * ~model.terminated  # Nothing follows a termination.
        self.policy, self.values = np.zeros(model.states, np.int64), np.zeros(model.states)

    def sizes(self) -> Floats:
        return np.abs(self.values) + self._least

    def q(self) -> FloatRows:
        """Q(s, a) = R(s, a) + Σ γ p V(s′)"""
        return self.rewards + per_action(self.model, self._weights * self.values[self.model.next_state])

    def evaluate(self, why_endless: str = "rewards can be collected for ever") -> Floats:
        chances = self.policy[:, None] == np.arange(self.model.actions)
        return Chain.of(self.model, chances.astype(np.float64)).values(self.gamma, why_endless)

    def start_safely(self) -> None:
        """With a policy whose values are finite, if any has such values."""
        model, why = self.model, "the episode cannot end and its rewards or costs go on for ever"
        self.policy = safe_policy(model)
        try:
            self.values = self.evaluate(why)
        except TooSlowToEnd:  # Its short cuts fail too often. Take the policy that ends soonest on average instead.
            costs = per_outcome(model, resting(model, np.ones(self.rewards.shape, bool)) - 1.0)
            self.policy = policy_iteration(dataclasses.replace(model, reward=costs), gamma=1 - 1e-9).policy
            self.values = self.evaluate(why)

    def make_greedy(self) -> bool:
        """Keeps an action that ties with the best. Returns whether the policy changed."""
        q = self.q()
        better = q.max(axis=1) > q[np.arange(len(q)), self.policy] + _NOISE * self.sizes()
        self.policy[better] = q.argmax(axis=1)[better]
        return bool(better.any())

    def sweep(self, backwards: bool) -> float:
        """Sweeping each way in turn carries good news across the whole world at once."""
        return _sweep(self.model, self.rewards, self._weights, self._least, self.values, self.policy, backwards)

    def solution(self, iterations: int) -> Solution:
        q, policy = self.q(), self.policy
        self.policy = best_policy(self.model, self.values, q, self.gamma)
        if self.gamma < _NEAR_ONE or self._earns_its_values():
            policy = self.policy
        offered = self.model.offered.reshape(q.shape)
        policy = np.where(offered[np.arange(len(q)), policy], policy, offered.argmax(axis=1))
        return Solution(self.values, self._actions[policy], q, iterations)

    def _earns_its_values(self) -> bool:
        """Actions that only nearly tie can lose a lot over billions of steps."""
        try:
            return bool((self.evaluate() >= self.values - 1e-8 * self.sizes()).all())
        except (DivergenceError, TooSlowToEnd):
            return False


@compiled
def _sweep(
    model: Model, rewards: FloatRows, weights: Floats, least: float, values: Floats, policy: Ints, backwards: bool
) -> float:
    """V(s) ← max_a [R(s, a) + Σ γ p V(s′)] for every s, in place. Returns the largest rise, as a share of its value."""
    change = 0.0
    for count in range(model.states):
        state = model.states - 1 - count if backwards else count
        best, best_action, current = -np.inf, 0, 0.0
        for action in range(model.actions):
            pair, q = state * model.actions + action, rewards[state, action]
            for k in range(model.first[pair], model.first[pair + 1]):
                q += weights[unsigned(k)] * values[unsigned(model.next_state[unsigned(k)])]
            current = q if action == policy[state] else current
            best, best_action = (q, action) if q > best else (best, best_action)
        size = abs(best) + least
        if best > current + _NOISE * size:
            policy[state], current = best_action, best
        if current > values[state]:
            change, values[state] = max(change, (current - values[state]) / size), current
    return change
