"""A step is one draw from the table's row for the state and the action."""

import functools
from typing import Protocol

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import rule
from rl_envs.compiler.layout import Floats
from rl_envs.finite.process import Process
from rl_envs.maths.chance import uniform
from rl_envs.spec.model import Model, Outcome, sampler
from rl_envs.spec.rules import Rule, Rules
from rl_envs.spec.state import Episode


class Parameters(Protocol):
    @property
    def process(self) -> Process: ...


class FiniteState(Episode):
    """The state that a finite world's view is given."""

    node: int  # The state's number. The env's `state_name` turns it into the state itself.
    is_success: bool


@rule
def outcome(model: Model, state: int, action: int, k: int) -> Outcome:
    index = unsigned(model.first[unsigned(state * model.actions + action)] + k)
    return model.probability[index], model.next_state[index], model.reward[index], model.terminated[index]


sample = sampler(outcome)


@rule
def reset(s: FiniteState, w: Parameters, start: Floats) -> None:
    draw, low, high = uniform(s, 0.0, 1.0), 0, len(w.process.initial) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if w.process.running_total[middle] <= draw else (low, middle)
    s.node = int(start[0]) if len(start) else low
    s.is_success = w.process.succeeds[s.node]


@rule
def move(s: FiniteState, w: Parameters, action: int) -> None:
    model, pair = w.process.model, s.node * w.process.model.actions + action
    count = model.first[unsigned(pair + 1)] - model.first[unsigned(pair)]
    _, s.node, s.reward, s.terminated = sample(model, s.node, action, count, uniform(s, 0.0, 1.0))
    s.is_success = w.process.succeeds[unsigned(s.node)]


@rule
def observe(s: FiniteState, w: Parameters) -> int:
    return s.node


@functools.cache
def item_observer(k: int) -> Rule:
    """A rule for the k-th number of the state's tuple."""
    return rule(lambda s, w: w.process.tuples[s.node, k])


RULES = Rules(FiniteState, reset, move, observe)
