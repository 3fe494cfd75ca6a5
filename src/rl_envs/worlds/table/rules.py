"""A step is one draw from the table's row for the state and the action."""

from __future__ import annotations

import dataclasses
from typing import Protocol

from rl_envs.authoring import Episode, Floats, Model, Outcome, Rules, rule, sampler, uniform


@dataclasses.dataclass(frozen=True, eq=False)
class Process:
    model: Model
    initial: Floats  # The chance of starting in each state.
    running_total: Floats  # Of those chances.


class Parameters(Protocol):
    @property
    def process(self) -> Process: ...


class State(Episode):
    node: int  # The state's number.
    is_success: bool


@rule
def outcome(model: Model, state: int, action: int, k: int) -> Outcome:
    index = model.first[state * model.actions + action] + k
    return model.probability[index], model.next_state[index], model.reward[index], model.terminated[index]


sample = sampler(outcome)


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    draw, low, high = uniform(s, 0.0, 1.0), 0, len(w.process.initial) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if w.process.running_total[middle] <= draw else (low, middle)
    s.node = int(start[0]) if len(start) else low


@rule
def move(s: State, w: Parameters, action: int) -> None:
    model, pair = w.process.model, s.node * w.process.model.actions + action
    count = model.first[pair + 1] - model.first[pair]
    _, s.node, s.reward, s.terminated = sample(model, s.node, action, count, uniform(s, 0.0, 1.0))
    s.is_success = s.terminated


@rule
def observe(s: State, w: Parameters) -> int:
    return s.node


RULES = Rules(State, reset, move, observe)
