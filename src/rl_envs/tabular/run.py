"""One run of a learner: what it keeps, and the five things that it asks of the world outside.

A `PythonRun` does those with any Gymnasium env. A `CompiledRun` does the same in machine code, with one of ours.
"""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rl_envs.compiler.calls import when_compiled
from rl_envs.compiler.jit import compiled
from rl_envs.compiler.layout import Bits, FloatRows, Floats, IntRows, Ints
from rl_envs.engine.remote import Remote, reset_remote, step_remote
from rl_envs.maths.chance import next_fraction
from rl_envs.tabular.results import Update

if TYPE_CHECKING:
    from rl_envs.tabular.settings import Settings


class Step(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    gamma: float  # The discount on the next state's value: 0 after termination, but not after truncation.


@dataclasses.dataclass(eq=False)
class Run:
    """States and actions are the rows and columns of the tables, from 0."""

    episodes: int
    max_steps: int
    actions: int
    gamma: float
    ucb: float
    averages: bool  # Whether α is 1/N(s, a).
    predicts: bool  # If so, it follows a given policy, and `q` has one column: the values.
    looks_back: bool  # Whether anything reads `last`.
    n: int
    first_visit: bool
    exploring_starts: bool
    planning_steps: int

    q: FloatRows
    first_q: FloatRows  # Double Q-learning's two tables. Their mean is `q`.
    second_q: FloatRows
    running_totals: FloatRows  # The given policy's chances, added up along each row.
    tries: IntRows  # How often each action was taken in each state.
    nudges: IntRows  # How often each entry was updated.
    marks: IntRows  # A number for each entry, for a method's own use. It starts at −1.
    scores: Floats  # Room for a number for each action.
    ties: Ints

    # Steps that are remembered, field by field.
    old_states: Ints
    old_actions: Ints
    old_rewards: Floats
    old_next_states: Ints
    old_gammas: Floats

    episode: int = -1
    steps: int = 0  # Over all episodes.
    length: int = 0  # This episode's steps so far.
    total: float = 0.0
    running: bool = False
    state: int = 0
    alpha: float = 0.0
    epsilon: float = 0.0
    last: Step = Step(0, 0, 0.0, 0, 0.0)  # noqa: RUF009  The step that was last taken or recalled.


@dataclasses.dataclass(eq=False, kw_only=True)
class CompiledRun(Run):
    remote: Remote
    first_state: int
    stream: Bits
    alphas: Floats  # For each episode. The last holds from then on.
    epsilons: Floats
    returns: Floats
    lengths: Ints
    step_rewards: Floats  # These three are empty unless a history is kept.
    step_actions: Ints
    history: FloatRows


class PythonRun(Run):
    """Its tables are lists, which Python reads several times faster than arrays."""

    def __init__(self, settings: Settings, seed: int | None, stream: Bits, **fields: Any) -> None:
        super().__init__(**{name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in fields.items()})
        self.settings, self.seed, self.draws = settings, seed, _draws(stream)
        self.returns: list[float] = []
        self.lengths: list[int] = []
        self.step_rewards: list[float] = []
        self.step_actions: list[int] = []
        self.history: list[FloatRows] = []
        self.updates: list[Update] = []


@compiled
def _fill(stream: Bits, draws: Floats) -> Bits:
    for k in range(len(draws)):
        stream, draws[k] = next_fraction(stream)
    return stream


def _draws(stream: Bits) -> Iterator[float]:
    """The numbers that a `CompiledRun` would draw, many at a time."""
    draws = np.empty(512)
    while True:
        stream = _fill(stream, draws)
        yield from draws.tolist()


def _draw(run: CompiledRun) -> float:
    run.stream, number = next_fraction(run.stream)
    return number


@when_compiled(_draw)
def draw(run: Any) -> float:
    """A random number in [0, 1)."""
    return next(run.draws)


def _begin_episode(run: CompiledRun) -> int:
    run.alpha = run.alphas[min(run.episode, len(run.alphas) - 1)]
    run.epsilon = run.epsilons[min(run.episode, len(run.epsilons) - 1)]
    return reset_remote(run.remote) - run.first_state


@when_compiled(_begin_episode)
def begin_episode(run: Any) -> int:
    """Sets α and ε, and gives the first state."""
    run.alpha, run.epsilon = run.settings.alpha_in(run.episode), run.settings.epsilon_in(run.episode)
    return run.settings.states.row_of(run.settings.env.reset(seed=None if run.episode else run.seed)[0])


def _act(run: CompiledRun, action: int) -> tuple[int, float, bool, bool]:
    observation, reward, terminated, truncated = step_remote(run.remote, action)
    if len(run.step_rewards):
        run.step_rewards[run.steps], run.step_actions[run.steps] = reward, action
    return observation - run.first_state, reward, terminated, truncated


@when_compiled(_act)
def act(run: Any, action: int) -> tuple[int, float, bool, bool]:
    """The next state, the reward, terminated and truncated."""
    settings = run.settings
    observation, reward, terminated, truncated, _ = settings.env.step(settings.actions[action])
    if settings.history:
        run.step_rewards.append(float(reward))
        run.step_actions.append(action)
    return settings.states.row_of(observation), float(reward), terminated, truncated


def _end_episode(run: CompiledRun) -> None:
    run.returns[run.episode], run.lengths[run.episode] = run.total, run.length
    for entry in range(run.q.size if len(run.history) else 0):
        run.history[run.episode, entry] = run.q.flat[entry]


@when_compiled(_end_episode)
def end_episode(run: Any) -> None:
    run.returns.append(run.total)
    run.lengths.append(run.length)
    if run.settings.history:
        run.history.append(np.array(run.q))
    if run.settings.on_episode:
        run.settings.on_episode()


@when_compiled(lambda run, target, before, after: None)
def note(run: Any, target: float, before: float, after: float) -> None:
    """Records an update from the `last` step, if the user asked for that."""
    if run.settings.record:
        (state, action, reward, next_state, _), seen = run.last, run.settings.observations
        step = seen[state], run.settings.actions[action], reward, seen[next_state]
        run.updates.append(Update(run.episode, *step, target, before, after))
