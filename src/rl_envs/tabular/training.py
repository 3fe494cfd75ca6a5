"""Sets up each run of a method and collects what it learned. Many runs on one of our own worlds are compiled."""

import dataclasses
import functools
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import compiled
from rl_envs.compiler.layout import FloatRows, Floats
from rl_envs.engine.memory import require_memory
from rl_envs.engine.population import NEVER
from rl_envs.engine.remote import Double
from rl_envs.engine.shell import seed_bits
from rl_envs.maths.chance import scramble
from rl_envs.tabular.results import Learned, Runs
from rl_envs.tabular.run import CompiledRun, PythonRun, Run
from rl_envs.tabular.settings import Settings

_MEMORY = {"old_states": int, "old_actions": int, "old_rewards": float, "old_next_states": int, "old_gammas": float}
_MOST_KEPT = 10**8  # Steps. Compiled code needs room in advance for all that it may keep.
_compiled = functools.cache(compiled)


@dataclasses.dataclass(frozen=True)
class Method:
    loop: Callable[[Run], None]
    followed: FloatRows | None = None  # The chances of a policy to evaluate.
    n: int = 1
    first_visit: bool = True
    exploring_starts: bool = False
    planning_steps: int = 0
    has_two_tables: bool = False
    memory: int | None = 0  # How many steps it may remember, besides the last n. None stands for a whole episode.


def train(method: Method, settings: Settings) -> Any:
    """A `Learned` or, if the settings have `runs`, a `Runs`."""
    training = _Training(method, settings)
    if settings.runs is None:
        return training.in_python(settings.seed)
    first = secrets.randbits(62) if settings.seed is None else settings.seed
    one_run = training.compiled if training.can_be_compiled else training.in_python
    return Runs([one_run(first + k) for k in range(settings.runs)])


class _Training:
    def __init__(self, method: Method, settings: Settings) -> None:
        self._method, self._settings = method, settings
        self._first_table = settings.first_table(1 if method.followed is not None else len(settings.actions))
        self._max_steps = settings.max_steps or NEVER
        self._most_episodes = min(settings.episodes, self._max_steps)
        if settings.runs:
            kept = self._first_table.size * (1 + self._most_episodes * settings.history)
            curves = 0 if settings.max_steps else 2 * settings.episodes
            require_memory(16 * settings.runs * (kept + curves), f"keeping {settings.runs:,} runs")

    def _fields(self, seed: int | None) -> dict[str, Any]:
        """The fields that both kinds of run have, but for the memory. A table that is not used has no rows."""
        method, settings, q = self._method, self._settings, self._first_table
        rows = len(q)
        totals = np.zeros((0, 0)) if method.followed is None else method.followed.cumsum(axis=1)
        return dict(
            # It is scrambled twice, because the env's own streams begin at the seed scrambled once.
            stream=scramble(scramble(unsigned(secrets.randbits(64) if seed is None else ~seed_bits(seed)))),
            episodes=settings.episodes,
            max_steps=self._max_steps,
            actions=len(settings.actions),
            gamma=settings.gamma,
            ucb=settings.ucb,
            averages=settings.averages,
            predicts=method.followed is not None,
            looks_back=bool(settings.record or method.n > 1 or method.memory != 0),
            n=method.n,
            first_visit=method.first_visit,
            exploring_starts=method.exploring_starts,
            planning_steps=method.planning_steps,
            q=q.copy(),
            first_q=q[: rows * method.has_two_tables].copy(),
            second_q=q[: rows * method.has_two_tables].copy(),
            running_totals=totals / totals[:, -1:],
            tries=np.zeros((rows * bool(settings.ucb), len(settings.actions)), int),
            nudges=np.zeros((rows * settings.averages, q.shape[1]), int),
            marks=np.full((rows * (method.memory != 0), q.shape[1]), -1),
            scores=np.zeros(len(settings.actions)),
            ties=np.zeros(len(settings.actions), int),
        )

    def in_python(self, seed: int | None) -> Learned:
        fields: Any = self._fields(seed) | {name: {} for name in _MEMORY}  # A dict grows as it is filled.
        run = PythonRun(self._settings, seed, **fields)
        self._method.loop(run)
        return self._result(run, len(run.lengths), run.updates)

    @functools.cached_property
    def _double(self) -> Any:
        return Double.of(self._settings.env)

    @property
    def can_be_compiled(self) -> bool:
        """Machine code calls no Python and cannot be interrupted, so it must be known to end."""
        if self._settings.record or self._settings.on_episode or not self._double:
            return False
        longest = min(self._double.step_limit, self._max_steps)
        return max(longest, self._most_episodes, self._steps_kept) <= _MOST_KEPT

    @property
    def _steps_kept(self) -> int:
        return min(self._max_steps, self._most_episodes * self._double.step_limit) * self._settings.history

    @functools.cached_property
    def _room(self) -> dict[str, Any]:
        """What the compiled runs use one after another."""
        method, settings, episodes = self._method, self._settings, self._most_episodes
        longest = min(self._double.step_limit, self._max_steps)
        memory = longest if method.memory is None else max(method.memory, min(method.n, longest))

        def by_episode(value_in: Callable[[int], float], schedule: Any) -> Floats:
            return np.array(list(map(value_in, range(episodes if callable(schedule) else 1))))

        return dict(
            **{name: np.empty(memory, kind) for name, kind in _MEMORY.items()},
            remote=self._double.remote,
            first_state=settings.observations[0],
            alphas=by_episode(settings.alpha_in, settings.alpha),
            epsilons=by_episode(settings.epsilon_in, settings.epsilon),
            returns=np.empty(episodes),
            step_rewards=np.empty(self._steps_kept),
            step_actions=np.empty(self._steps_kept, int),
            history=np.empty((episodes * settings.history, self._first_table.size)),
        )

    def compiled(self, seed: int) -> Learned:
        run = CompiledRun(**self._fields(seed), **self._room, lengths=np.zeros(self._most_episodes, int))
        self._double.seed(seed)
        _compiled(self._method.loop)(run)
        return self._result(run, int(np.count_nonzero(run.lengths)), [])

    def _result(self, run: PythonRun | CompiledRun, episodes: int, updates: list[Any]) -> Learned:
        """The policy is greedy in the table, unless the learner followed a given one."""
        q, lengths, followed = np.array(run.q), np.array(run.lengths[:episodes]), self._method.followed
        own_actions, steps = np.array(self._settings.actions), lengths.sum()
        return Learned(
            q=q,
            policy=own_actions[np.argmax(q if followed is None else followed, axis=1)],
            returns=np.array(run.returns[:episodes]),
            lengths=lengths,
            updates=updates,
            history=np.array(run.history[:episodes]).reshape(-1, *q.shape),
            rewards=np.array(run.step_rewards[:steps]),
            actions=own_actions[run.step_actions[:steps]],
            _states=self._settings.states,
        )
