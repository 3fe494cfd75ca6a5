"""The learners as users call them. Each takes the keywords of `Settings`; `methods.py` has their loops.

Each gives a `Learned` or, with `runs=`, a `Runs`.
"""

import warnings
from typing import Any

import gymnasium

from rl_envs.compiler.layout import FloatRows
from rl_envs.policies import read_policy
from rl_envs.spec.checks import COUNT, Number, flag
from rl_envs.tabular import methods
from rl_envs.tabular.settings import AVERAGE, Settings
from rl_envs.tabular.training import Method, train

Env = gymnasium.Env[Any, Any]


def td0(env: Env, policy: Any, episodes: int = 500, *, n: int = 1, **settings: Any) -> Any:
    """V(s) ← V(s) + α [r + γ V(s′) − V(s)], following `policy`. With `n`, the target has that many rewards."""
    checked = Settings(env, episodes, **settings)
    return train(Method(methods.td, _chances_of(policy, checked), n=COUNT("n", n)), checked)


def q_learning(env: Env, episodes: int = 500, *, n: int = 1, **settings: Any) -> Any:
    """Q(s, a) ← Q(s, a) + α [r + γ max Q(s′, ·) − Q(s, a)]"""
    return train(Method(methods.q_learning, n=COUNT("n", n)), Settings(env, episodes, **settings))


def sarsa(env: Env, episodes: int = 500, *, n: int = 1, **settings: Any) -> Any:
    """Q(s, a) ← Q(s, a) + α [r + γ Q(s′, a′) − Q(s, a)], where a′ is the action taken next."""
    return train(Method(methods.sarsa, n=COUNT("n", n)), Settings(env, episodes, **settings))


def expected_sarsa(env: Env, episodes: int = 500, *, n: int = 1, **settings: Any) -> Any:
    """Q(s, a) ← Q(s, a) + α [r + γ Σ π(a′ | s′) Q(s′, a′) − Q(s, a)], where π is the policy that explores."""
    return train(Method(methods.expected_sarsa, n=COUNT("n", n)), Settings(env, episodes, **settings))


def double_q_learning(env: Env, episodes: int = 500, **settings: Any) -> Any:
    """A(s, a) ← A(s, a) + α [r + γ B(s′, argmax A(s′, ·)) − A(s, a)], with a coin to say which table is A."""
    checked = Settings(env, episodes, **settings)
    if checked.averages:
        raise ValueError(f"double_q_learning does not take alpha={AVERAGE!r}; give a number or a schedule")
    return train(Method(methods.double_q_learning, has_two_tables=True), checked)


def dyna_q(env: Env, episodes: int = 500, *, planning_steps: int = 5, **settings: Any) -> Any:
    """Q-learning that, after each step, also learns from `planning_steps` steps replayed from its model."""
    checked = Settings(env, episodes, **settings)
    steps, pairs = Number(0, whole=True)("planning_steps", planning_steps), checked.states.count * len(checked.actions)
    return train(Method(methods.dyna_q, planning_steps=steps, memory=pairs), checked)


def monte_carlo(
    env: Env,
    episodes: int = 500,
    *,
    policy: Any = None,
    first_visit: bool = True,
    exploring_starts: bool = False,
    **settings: Any,
) -> Any:
    """After each episode, Q(s, a) ← Q(s, a) + α [G − Q(s, a)], where G is the return that followed.

    By default α is 1/n, so that Q is the mean return. Given a `policy`, it follows that and learns its values instead.
    With `exploring_starts`, each episode's first action is random.
    """
    checked = Settings(env, episodes, **{"alpha": AVERAGE, **settings})
    if policy is not None and exploring_starts:
        raise ValueError("exploring_starts is for learning a policy; a given one is followed as it is")
    method = Method(
        methods.monte_carlo,
        followed=None if policy is None else _chances_of(policy, checked),
        first_visit=flag("first_visit", first_visit),
        exploring_starts=flag("exploring_starts", exploring_starts),
        memory=None,
    )
    return train(method, checked)


def _chances_of(policy: Any, settings: Settings) -> FloatRows:
    if settings.epsilon or settings.ucb:
        warnings.warn("a given policy is followed as it is, so epsilon and ucb do nothing", stacklevel=3)
    return read_policy(policy, settings.observations, settings.actions)
