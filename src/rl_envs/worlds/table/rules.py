"""A step is one draw from the table's row for the state and the action."""

from __future__ import annotations

import dataclasses

from rl_envs.engine.chance import uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Floats, derived
from rl_envs.engine.model import Model, Outcome, sampler
from rl_envs.engine.state import Episode
from rl_envs.engine.world import Rules


@dataclasses.dataclass(frozen=True, eq=False)
class Process:
    model: Model
    initial: Floats  # The chance of starting in each state.

    @derived
    def running_total(self) -> Floats:
        totals = self.initial.cumsum()
        return totals / totals[-1]


class State(Episode):
    node: int
    is_success: bool


@rule
def outcome(model: Model, state: int, action: int, k: int) -> Outcome:
    index = model.first[state * model.actions + action] + k
    return model.probability[index], model.next_state[index], model.reward[index], model.terminated[index]


sample = sampler(outcome)


@rule
def reset(s: State, process: Process, start: Floats) -> None:
    draw, low, high = uniform(s, 0.0, 1.0), 0, len(process.initial) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if process.running_total[middle] <= draw else (low, middle)
    s.node = int(start[0]) if len(start) else low


@rule
def move(s: State, process: Process, action: int) -> None:
    model, pair = process.model, s.node * process.model.actions + action
    count = model.first[pair + 1] - model.first[pair]
    _, s.node, s.reward, s.terminated = sample(model, s.node, action, count, uniform(s, 0.0, 1.0))
    s.is_success = s.terminated


@rule
def observe(s: State, process: Process) -> int:
    return s.node


RULES = Rules(State, reset, move, observe)
