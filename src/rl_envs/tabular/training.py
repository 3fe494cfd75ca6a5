"""What the temporal-difference methods share: episodes, schedules, ε-greedy choice and the record."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from rl_envs.compiler.layout import FloatRows, Floats, Ints
from rl_envs.numbering import Numbering
from rl_envs.policies import discrete_actions, read_policy
from rl_envs.spec.checks import COUNT, PROBABILITY

Schedule = float | Callable[[int], float]
"""A constant, or a function of the episode's number from 0."""


def linear(start: float, end: float, episodes: int) -> Callable[[int], float]:
    return lambda episode: end + (start - end) * max(0.0, 1 - episode / episodes)


def exponential(start: float, factor: float, floor: float = 0.0) -> Callable[[int], float]:
    return lambda episode: max(floor, start * factor**episode)


class Update(NamedTuple):
    """States and the action are as the env gives and takes them."""

    episode: int
    state: Any
    action: int
    reward: float
    next_state: Any
    target: float
    before: float
    after: float


@dataclasses.dataclass(frozen=True)
class Learned:
    """`q`, `values` and `policy` have a row for each of the `observations`."""

    q: FloatRows  # For `td0`, one column: the values.
    policy: Ints  # The env's own actions: the greedy ones or, for `td0`, the likeliest of the policy that it followed.
    returns: Floats  # Of each episode, undiscounted.
    lengths: Ints
    updates: list[Update]  # Empty unless `record=True`.
    _states: Numbering = dataclasses.field(repr=False)

    @property
    def values(self) -> Floats:
        return self.q.max(axis=1)

    @property
    def observations(self) -> list[Any]:
        return self._states.members()

    def act(self, observation: Any) -> int:
        """The policy's action."""
        return int(self.policy[self._states.row_of(observation)])


@dataclasses.dataclass
class Training:
    """The keywords that every learner takes, and the bookkeeping of its run."""

    env: gymnasium.Env[Any, Any]
    episodes: int = 500
    _: dataclasses.KW_ONLY
    alpha: Schedule = 0.1
    gamma: float = 0.99
    epsilon: Schedule = 0.1
    initial: Any = 0.0  # A number or a table. It is copied.
    seed: int | None = None
    max_steps: int | None = None  # Over all episodes.
    record: bool = False
    on_episode: Callable[[], object] | None = None  # Called after each, to show progress.

    def __post_init__(self) -> None:
        # A learner sees states and actions as the rows and columns of its table, from 0.
        self._own_actions, self._numbering = (
            discrete_actions(self.env.action_space),
            Numbering(self.env.observation_space),
        )
        self.states, self.actions, self._row_of = self._numbering.count, len(self._own_actions), self._numbering.row_of
        self.gamma, self.episodes = PROBABILITY("gamma", self.gamma), COUNT("episodes", self.episodes)
        self.random = random.Random(None if self.seed is None else int(self.seed))
        self._steps_left = math.inf if self.max_steps is None else COUNT("max_steps", self.max_steps)
        self._returns: list[float] = []
        self._lengths: list[int] = []
        self._updates: list[Update] = []

    def table(self, columns: int) -> list[list[float]]:
        """As lists, which are several times faster than an array to use a number at a time."""
        initial = np.asarray(self.initial, np.float64)
        initial = initial[:, None] if columns == initial.ndim == 1 else initial
        if initial.shape not in ((), (self.states, columns)) or not np.isfinite(initial).all():
            raise ValueError(f"initial must be finite, with shape {self.states, columns}; got {initial.shape}")
        return np.broadcast_to(initial, (self.states, columns)).tolist()

    @functools.cached_property
    def _observations(self) -> list[Any]:
        return self._numbering.members()

    def chances_of(self, policy: Any) -> list[list[float]]:
        """The chance of each action in each state, under a user's policy."""
        return read_policy(policy, self._observations, self._own_actions).tolist()

    def starts(self) -> Iterator[int]:
        """The first state of each episode."""
        for episode in itertools.takewhile(lambda _: self._steps_left > 0, range(self.episodes)):
            self._alpha, self._epsilon = (
                PROBABILITY(name, schedule(episode) if callable(schedule) else schedule)
                for name, schedule in (("alpha", self.alpha), ("epsilon", self.epsilon))
            )
            self._returns.append(0.0)
            self._lengths.append(0)
            self.running = True
            yield self._row_of(self.env.reset(seed=None if episode or self.seed is None else int(self.seed))[0])
            if self.on_episode:
                self.on_episode()

    def step(self, action: int) -> tuple[float, int, float]:
        """The reward, the next state, and the discount on its value: 0 after termination, but not truncation."""
        observation, reward, terminated, truncated, _ = self.env.step(self._own_actions[action])
        self._last = action, float(reward), self._row_of(observation)
        self._returns[-1] += self._last[1]
        self._lengths[-1] += 1
        self._steps_left -= 1
        self.running = not (terminated or truncated) and self._steps_left > 0
        return self._last[1], self._last[2], 0.0 if terminated else self.gamma

    def greedy(self, row: Sequence[float]) -> int:
        best = max(row)
        if row.count(best) == 1:
            return row.index(best)
        return self.random.choice([action for action, value in enumerate(row) if value == best])

    def epsilon_greedy(self, row: Sequence[float]) -> int:
        return self.random.randrange(self.actions) if self.random.random() < self._epsilon else self.greedy(row)

    def nudge(self, table: list[list[float]], state: int, column: int, target: float) -> None:
        """Moves an entry the fraction α of the way to `target`."""
        before = table[state][column]
        table[state][column] = after = before + self._alpha * (target - before)
        if self.record:
            action, reward, next_state = self._last
            step = self._observations[state], self._own_actions[action], reward, self._observations[next_state]
            self._updates.append(Update(len(self._returns) - 1, *step, target, before, after))

    def result(self, table: Any, followed: Any = None) -> Learned:
        """The policy is greedy in the table, unless the learner `followed` chances of its own."""
        policy = np.array(self._own_actions)[np.argmax(followed or table, axis=1)]
        returns, lengths = np.array(self._returns), np.array(self._lengths)
        return Learned(np.array(table), policy, returns, lengths, self._updates, self._numbering)
