"""Exact answers from a known model. Each function takes an env that has `P`, or such a table itself."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.layout import FloatRows, Floats, Ints
from rl_envs.engine.memory import require_memory
from rl_envs.policies import read_policy
from rl_envs.spec.checks import COUNT, PROBABILITY, Number
from rl_envs.tabular.chains import Chain, TooSlowToEnd
from rl_envs.tabular.inputs import Problem, read_problem
from rl_envs.tabular.plan import SETTLED, SWEEPS_BETWEEN_JUMPS, Plan

_MOST_SWEEPS = 200_000
_ENDLESS = "the policy never ends the episode and its rewards do not stop"


class Sweep(NamedTuple):
    """One moment of a planner's work."""

    values: Floats
    policy: NDArray[Any]  # An action for each state, or the table of chances that policy iteration was given.


@dataclasses.dataclass(frozen=True)
class Solution:
    """What a planner gives: each state's optimal value and action, and Q."""

    values: Floats
    policy: Ints
    q: FloatRows
    iterations: int
    _sweeps: Callable[[], Iterable[Sweep]] = dataclasses.field(repr=False)

    @functools.cached_property
    def history(self) -> list[Sweep]:
        """The starting point, and what each sweep or improvement made of it. It is worked out when first read."""
        history = []
        for count, sweep in enumerate(self._sweeps(), 1):
            if count.bit_count() == 1:
                require_memory(16 * count * len(sweep.values), f"keeping {count:,} more sweeps")
            history.append(sweep)
        return history


def evaluate_policy(env: Any, policy: Any, gamma: float = 0.99) -> Floats:
    """Solves V = R + γ P V. The policy is an action for each state, a table of chances, or a function."""
    problem = read_problem(env)
    chain = Chain.of(problem.model, read_policy(policy, problem.states, problem.actions))
    return chain.values(PROBABILITY("gamma", gamma), _ENDLESS)


def value_iteration(
    env: Any, gamma: float = 0.99, tolerance: float = SETTLED, max_sweeps: int = _MOST_SWEEPS, *, initial: Any = None
) -> Solution:
    """Sweeps until no value changes by more than `tolerance` times its size.

    From `initial` values it sweeps as the textbook does. Without, it takes short cuts, and its `history` has the
    textbook's sweeps from zero.
    """
    tolerance, max_sweeps = Number(0, 1)("tolerance", tolerance), COUNT("max_sweeps", max_sweeps)
    problem, gamma = read_problem(env), PROBABILITY("gamma", gamma)
    plan, start = Plan(problem, gamma), _read_values(0.0 if initial is None else initial, len(problem.states))
    textbook = functools.partial(textbook_sweeps, problem, gamma, start, tolerance, max_sweeps)
    if initial is None:
        return _solution(plan, _sweep_with_short_cuts(plan, tolerance, max_sweeps), textbook)
    for sweeps, sweep in enumerate(textbook()):  # noqa: B007  Only the last is wanted.
        plan.values, plan.policy = sweep.values, sweep.policy - problem.actions[0]
    return _solution(plan, sweeps, textbook)


def textbook_sweeps(
    problem: Problem, gamma: float, values: Floats, tolerance: float, max_sweeps: int = _MOST_SWEEPS
) -> Iterator[Sweep]:
    """V(s) ← max_a Q(s, a), for all states at once. Each policy is greedy in the values beside it."""
    plan, best, change = Plan(problem, gamma), _best_at_gamma_one(problem, gamma), np.inf
    for _ in range(max_sweeps + 1):
        plan.values, q = values, plan.q(values)
        yield Sweep(values, plan.in_own_actions(q.argmax(axis=1)))
        if change <= tolerance:
            _refuse_unless_near(best, plan, tolerance)
            return
        change, values = (np.abs(q.max(axis=1) - values) / plan.sizes()).max(), q.max(axis=1)
    raise _stopped_early(max_sweeps, change)


def _sweep_with_short_cuts(plan: Plan, tolerance: float, max_sweeps: int) -> int:
    # Values start too low and only rise. One that was too high could keep itself up round a loop that costs nothing.
    if plan.gamma < 1:
        plan.values[:] = min(0.0, plan.rewards.max(axis=1).min() / (1 - plan.gamma))
    else:
        plan.start_safely()
    for sweeps in range(1, max_sweeps + 1):
        if (change := plan.sweep(backwards=sweeps % 2 == 0)) <= tolerance:
            return sweeps
        if sweeps % SWEEPS_BETWEEN_JUMPS == 0:
            # With gamma near 1, values creep up for millions of sweeps. Jump to where this policy would take them.
            with contextlib.suppress(TooSlowToEnd):
                plan.values = np.maximum(plan.values, plan.evaluate())
    raise _stopped_early(max_sweeps, change)


def policy_iteration(env: Any, gamma: float = 0.99, *, initial: Any = None) -> Solution:
    """Evaluates the policy exactly, makes it greedy, and repeats until it no longer changes.

    It starts from the `initial` policy, in any form that `evaluate_policy` takes, or from one that ends the episode.
    """
    problem, gamma = read_problem(env), PROBABILITY("gamma", gamma)
    plan = Plan(problem, gamma)

    def now() -> Sweep:
        return Sweep(plan.values.copy(), plan.in_own_actions(plan.policy))

    if initial is None:
        plan.start_safely()
        history = [now()]
    else:
        chances = read_policy(initial, problem.states, problem.actions)
        plan.values, plan.policy = Chain.of(problem.model, chances).values(gamma, _ENDLESS), chances.argmax(axis=1)
        history = [now()]
        if chances.max(axis=1).min() < 1:
            history = [Sweep(plan.values, chances)]
            plan.policy = plan.best_policy()
            plan.values = plan.evaluate()
            history.append(now())
    history += [now() for _ in plan.improvements(look_ahead=initial is None)]
    if initial is not None:
        _refuse_unless_near(_best_at_gamma_one(problem, gamma), plan, SETTLED)
    return _solution(plan, len(history), functools.partial(list, history))


def _solution(plan: Plan, iterations: int, sweeps: Callable[[], Iterable[Sweep]]) -> Solution:
    return Solution(plan.values, plan.in_own_actions(plan.best_policy()), plan.q(plan.values), iterations, sweeps)


def _read_values(initial: Any, states: int) -> Floats:
    values = np.array(initial, np.float64)
    if (values.ndim and values.size != states) or not np.isfinite(values).all():
        raise ValueError(f"initial must be a finite number, or {states} of them; got shape {values.shape}")
    return np.resize(values, states)


def _best_at_gamma_one(problem: Problem, gamma: float) -> Floats | None:
    return policy_iteration(problem.model, gamma).values if gamma == 1 else None


def _refuse_unless_near(best: Floats | None, plan: Plan, tolerance: float) -> None:
    """With gamma 1, a loop that costs nothing gives Bellman's equation other solutions, which a start can lead to."""
    if best is not None and len(wrong := np.flatnonzero(np.abs(plan.values - best) > tolerance**0.25 * plan.sizes())):
        raise ValueError(
            f"from this start, state {wrong[0]} settles at {plan.values[wrong[0]]:.6g}, but it is worth "
            f"{best[wrong[0]]:.6g}; use a gamma below 1, or leave out initial"
        )


def _stopped_early(max_sweeps: int, change: float) -> ValueError:
    return ValueError(
        f"value iteration stopped early: after max_sweeps={max_sweeps:,}, a value still changes by {change:.2g} of its "
        "size in a sweep; raise max_sweeps or the tolerance"
    )
