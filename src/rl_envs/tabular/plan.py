"""The steps that the planners are made of, with the care that rounding and a gamma of 1 need."""

import collections
import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import compiled
from rl_envs.compiler.layout import FloatRows, Floats, Ints
from rl_envs.spec.model import Model
from rl_envs.spec.tables import stand_ins
from rl_envs.tabular.chains import Chain, DivergenceError, TooSlowToEnd, per_action, per_outcome, smallest_reward
from rl_envs.tabular.inputs import Problem, read_problem
from rl_envs.tabular.routes import best_policy, resting, safe_policy

SETTLED = 1e-12
SWEEPS_BETWEEN_JUMPS = 256
_NOISE = 1e-13  # An action that is better by no more than this share of the value may only have been rounded up.
_NEAR_ONE = 0.9999
_LARGE = 1000  # States.


class Plan:
    """A policy and values that the two planners improve, each in its own way."""

    def __init__(self, problem: Problem, gamma: float) -> None:
        model = self.model = problem.model
        self.gamma, self._actions, self._least = gamma, np.array(problem.actions), smallest_reward(model)
        self._taken = stand_ins(model.offered.reshape(model.states, model.actions))
        self.rewards = per_action(model, model.probability * model.reward)
        self._weights = gamma * model.probability * ~model.terminated  # Nothing follows a termination.
        self.policy, self.values = np.zeros(model.states, np.int64), np.zeros(model.states)

    def sizes(self) -> Floats:
        return np.abs(self.values) + self._least

    def q(self, values: Floats) -> FloatRows:
        """Q(s, a) = R(s, a) + Σ γ p V(s′)"""
        return self.rewards + per_action(self.model, self._weights * values[self.model.next_state])

    def evaluate(self, why_endless: str = "rewards can be collected for ever") -> Floats:
        chances = self.policy[:, None] == np.arange(self.model.actions)
        return Chain.of(self.model, chances.astype(np.float64)).values(self.gamma, why_endless)

    def start_safely(self) -> None:
        """Begins from a policy whose values are finite, if there is such a policy."""
        model, why = self.model, "the episode cannot end and its rewards or costs go on for ever"
        self.policy = safe_policy(model)
        try:
            self.values = self.evaluate(why)
        except TooSlowToEnd:  # Its short cuts fail too often. Take the policy that ends soonest on average instead.
            costs = per_outcome(model, resting(model, np.ones(self.rewards.shape, bool)) - 1.0)
            soonest = Plan(read_problem(dataclasses.replace(model, reward=costs)), gamma=1 - 1e-9)
            soonest.start_safely()
            collections.deque(soonest.improvements(look_ahead=True), maxlen=0)
            self.policy = soonest.best_policy()
            self.values = self.evaluate(why)

    def make_greedy(self) -> bool:
        """Keeps an action that ties with the best. Returns whether the policy changed."""
        q = self.q(self.values)
        better = q.max(axis=1) > q[np.arange(len(q)), self.policy] + _NOISE * self.sizes()
        self.policy[better] = q.argmax(axis=1)[better]
        return bool(better.any())

    def sweep(self, backwards: bool) -> float:
        """Sweeping each way in turn carries good news across the whole world at once."""
        return _sweep(self.model, self.rewards, self._weights, self._least, self.values, self.policy, backwards)

    def improvements(self, look_ahead: bool) -> Iterator[None]:
        """Makes the policy greedy and evaluates it, until that gains nothing. It yields after each evaluation."""
        for iteration in itertools.count(1):
            before = self.values.copy()
            if not self.make_greedy():
                return
            # A greedy step carries news only one state further, so a large world also looks ahead by some cheap sweeps.
            for sweeps in range(4 * 2**iteration if look_ahead and self.model.states > _LARGE else 0):
                if self.sweep(backwards=sweeps % 2 == 1) <= SETTLED or sweeps == SWEEPS_BETWEEN_JUMPS:
                    break
            self.values = self.evaluate()
            yield
            # No value can really fall, so the falls measure rounding. Gains that are no larger are rounding too.
            gains = (self.values - before) / self.sizes()
            if gains.max() <= max(SETTLED, -4 * gains.min()):
                return

    def best_policy(self) -> Ints:
        """The greedy policy. Where actions tie, it takes one that gets somewhere."""
        policy, self.policy = self.policy, best_policy(self.model, self.values, self.q(self.values), self.gamma)
        return self.policy if self.gamma < _NEAR_ONE or self._earns_its_values() else policy

    def in_own_actions(self, policy: Ints) -> Ints:
        """The policy in the env's own numbers for actions, and with no action that its state lacks."""
        return self._actions[self._taken[np.arange(len(policy)), policy]]

    def _earns_its_values(self) -> bool:
        """Actions that only nearly tie can lose a lot over billions of steps."""
        try:
            return bool((self.evaluate() >= self.values - 1e-8 * self.sizes()).all())
        except DivergenceError, TooSlowToEnd:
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
