"""Chooses among equally good actions so as to get somewhere.

Without discounting, an action that goes round in circles can tie with one that arrives. With discounting, a goal that
is far enough away changes the values by less than floating point can show.
"""

import numpy as np
from scipy import sparse

from rl_envs.compiler.layout import Flags, FloatRows, Floats, Ints
from rl_envs.spec.model import Model
from rl_envs.tabular.chains import Chain, per_action, per_outcome, smallest_reward

# As shares of a value's size. A rise is far larger than a tie, so that values are exact wherever they rise.
_TIE, _RISE = 1e-11, 1e-8


def best_policy(model: Model, values: Floats, q: FloatRows, gamma: float) -> Ints:
    sizes = np.abs(values) + smallest_reward(model)
    best = q >= (q.max(axis=1) - _TIE * sizes)[:, None]
    if gamma == 1:
        worthless = np.abs(values) <= _TIE * sizes
        return heading_for(model, best, model.terminated, per_outcome(model, resting(model, best & worthless[:, None])))
    rises = ~model.terminated & (values[model.next_state] > per_outcome(model, values + _RISE * sizes))
    return heading_for(model, best, rises, model.terminated)


def safe_policy(model: Model) -> Ints:
    """A policy whose values are finite at gamma 1, if any is. It rests where that is free, and else ends."""
    rest = resting(model, np.ones((model.states, model.actions), bool))
    return heading_for(model, rest | ~rest.any(axis=1, keepdims=True), model.terminated, per_outcome(model, rest))


def resting(model: Model, allowed: Flags) -> Flags:
    """The allowed actions that pay nothing and lead only to an end, or to states that have such an action."""
    pay = per_action(model, model.probability * model.reward)
    free = allowed & (np.abs(pay) < 1e-9 * smallest_reward(model))
    on = (model.probability > 0) & ~model.terminated
    pairs = per_outcome(model, np.arange(free.size))[on]
    entering = sparse.csr_matrix((np.ones(len(pairs)), (model.next_state[on], pairs)), (model.states, free.size))
    restless = np.flatnonzero(~free.any(axis=1))
    while len(restless):
        lost = entering[restless].indices
        lost = lost[free.flat[lost]]
        free.flat[lost] = False
        states = np.unique(lost // model.actions)
        restless = states[~free[states].any(axis=1)]
    return free


def heading_for(model: Model, allowed: Flags, *aims: Flags) -> Ints:
    """An allowed action for each state, on the shortest way to the first of the `aims` that can be reached.

    An aim has a flag for each of the model's outcomes.
    """
    chain, possible, far = Chain.of(model, allowed.astype(np.float64)), model.probability > 0, model.states
    policy, undecided = allowed.argmax(axis=1), allowed.sum(axis=1) > 1
    for aim in aims:
        if not undecided.any():
            break
        steps = chain.steps_to((allowed & per_action(model, aim & possible, np.logical_or)).any(axis=1))
        after = np.where(aim, -1, np.where(model.terminated, far, steps[model.next_state].clip(max=far)))
        can_get_nearer = per_action(model, np.where(possible, after, far), np.minimum) < steps[:, None]
        on_average = np.where(allowed & can_get_nearer, per_action(model, model.probability * after), np.inf)
        decided = undecided & np.isfinite(steps)
        policy[decided] = on_average.argmin(axis=1)[decided]
        undecided &= ~decided
    return policy
