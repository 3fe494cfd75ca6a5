"""The keywords that every learner takes."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Literal

import gymnasium
import numpy as np

from rl_envs.compiler.layout import FloatRows
from rl_envs.engine.shell import seed_bits
from rl_envs.numbering import Numbering
from rl_envs.policies import discrete_actions
from rl_envs.spec.checks import COUNT, NOT_NEGATIVE, PROBABILITY, OneOf, flag

Schedule = float | Callable[[int], float]
"""A constant, or a function of the episode's number from 0."""

AVERAGE: Literal["1/n"] = "1/n"
"""As `alpha`, it makes each entry the mean of its targets."""


def linear(start: float, end: float, episodes: int) -> Callable[[int], float]:
    """A schedule that goes from `start` to `end` in this many episodes, and stays there."""
    return lambda episode: end + (start - end) * max(0.0, 1 - episode / episodes)


def exponential(start: float, factor: float, floor: float = 0.0) -> Callable[[int], float]:
    """A schedule that is multiplied by `factor` after each episode."""
    return lambda episode: max(floor, start * factor**episode)


@dataclasses.dataclass
class Settings:
    env: gymnasium.Env[Any, Any]
    episodes: int = 500
    _: dataclasses.KW_ONLY
    alpha: Schedule | Literal["1/n"] = 0.1
    gamma: float = 0.99
    epsilon: Schedule | None = None  # By default 0.1, or 0 with `ucb`.
    ucb: float = 0.0  # The weight c of the upper confidence bound.
    initial: Any = 0.0  # A number or a table. It is copied.
    seed: int | None = None
    runs: int | None = None
    max_steps: int | None = None  # Over all episodes.
    history: bool = False
    record: bool = False
    on_episode: Callable[[], object] | None = None  # Called after each, to show progress.

    def __post_init__(self) -> None:
        self.actions, self.states = discrete_actions(self.env.action_space), Numbering(self.env.observation_space)
        self.gamma, self.episodes = PROBABILITY("gamma", self.gamma), COUNT("episodes", self.episodes)
        self.ucb, self.history = NOT_NEGATIVE("ucb", self.ucb), flag("history", self.history)
        self.runs = None if self.runs is None else COUNT("runs", self.runs)
        self.max_steps = None if self.max_steps is None else COUNT("max_steps", self.max_steps)
        self.seed = None if self.seed is None else int(self.seed)
        seed_bits(self.seed or 0)
        self.averages = isinstance(self.alpha, str) and bool(OneOf((AVERAGE,))("alpha", self.alpha))

    def alpha_in(self, episode: int) -> float:
        return 0.0 if self.averages else _value_of("alpha", self.alpha, episode)

    def epsilon_in(self, episode: int) -> float:
        return (0.0 if self.ucb else 0.1) if self.epsilon is None else _value_of("epsilon", self.epsilon, episode)

    @functools.cached_property
    def observations(self) -> list[Any]:
        return self.states.members()

    def first_table(self, columns: int) -> FloatRows:
        initial, shape = np.asarray(self.initial, np.float64), (self.states.count, columns)
        initial = initial[:, None] if columns == initial.ndim == 1 else initial
        if initial.shape not in ((), shape) or not np.isfinite(initial).all():
            raise ValueError(f"initial must be finite, with shape {shape}; got {initial.shape}")
        return np.broadcast_to(initial, shape)


def _value_of(name: str, schedule: Any, episode: int) -> float:
    return PROBABILITY(name, schedule(episode) if callable(schedule) else schedule)
