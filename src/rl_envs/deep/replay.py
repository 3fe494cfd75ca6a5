"""DQN's memory: recent steps, joined into n-step transitions, and drawn evenly or by priority."""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from rl_envs.deep.experience import Step
from rl_envs.deep.spaces import Seen
from rl_envs.engine.memory import require_memory

PRIORITY_POWER = 0.5  # A step is drawn in proportion to this power of its error.


class Transitions(NamedTuple):
    seen: Seen
    actions: Tensor
    rewards: Tensor  # r(t) + γ r(t + 1) + ..., for n steps or to the episode's end.
    arrived: Seen  # After those steps.
    discounts: Tensor  # On the value of `arrived`: γ for each of the steps, or 0 after a termination.

    def at(self, rows: Tensor) -> Transitions:
        return Transitions(*(column.index_select(0, rows) for column in self))  # type: ignore[arg-type]


def joined(steps: Sequence[Step], gamma: float) -> Transitions:
    """Each env's transition from the first of these steps, if that step is real."""
    first, *later = steps
    rewards, arrived, discounts, going = first.rewards, first.arrived, gamma * ~first.terminated, ~first.ended
    arrived = arrived.clone() if later else arrived
    for step in later:
        rewards = rewards + going * discounts * step.rewards
        discounts = torch.where(going, discounts * gamma * ~step.terminated, discounts)
        arrived[going] = step.arrived[going]
        going = going & ~step.ended
    return Transitions(first.seen, first.actions, rewards, arrived, discounts).at(first.is_real.nonzero()[:, 0])


class Replay:
    def __init__(self, capacity: int, example: Seen, gamma: float, n_step: int) -> None:
        require_memory(capacity * (2 * example.bytes_each + 24), f"a memory of {capacity:,} steps")
        seen, arrived = (Seen(part.new_empty(capacity, *part.shape[1:]) for part in example.parts) for _ in range(2))
        actions = torch.empty(capacity, dtype=torch.int64)
        self._rows = Transitions(seen, actions, torch.empty(capacity), arrived, torch.empty(capacity))
        self._capacity, self._gamma, self._added = capacity, gamma, 0
        self._recent: collections.deque[Step] = collections.deque(maxlen=n_step)

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, step: Step) -> None:
        self._recent.append(step)
        if len(self._recent) == self._recent.maxlen:
            new = joined(self._recent, self._gamma)
            self._store(torch.arange(self._added, self._added + len(new.actions)) % self._capacity, new)

    def _store(self, rows: Tensor, new: Transitions) -> None:
        for column, values in zip(self._rows, new, strict=True):
            column[rows] = values  # type: ignore[index]
        self._added += len(rows)

    def everything(self) -> Transitions:
        return Transitions(*(column[: len(self)] for column in self._rows))  # type: ignore[arg-type]

    def draw(self, count: int, correction: float) -> tuple[Transitions, Tensor | float]:
        """Transitions, and the weight of each in the loss."""
        return self._rows.at(torch.randint(len(self), (count,))), 1.0

    def note(self, errors: Tensor) -> None:
        """Takes the errors of the transitions that were last drawn."""


class PrioritisedReplay(Replay):
    """Schaul and others, 2016. The priorities fill a square, so that a draw picks a line of it, and then a place."""

    def __init__(self, capacity: int, example: Seen, gamma: float, n_step: int) -> None:
        super().__init__(capacity, example, gamma, n_step)
        self._side = math.isqrt(capacity - 1) + 1
        self._priorities, self._line_totals = torch.zeros(self._side, self._side), torch.zeros(self._side)
        self._highest = 1.0

    def _store(self, rows: Tensor, new: Transitions) -> None:
        super()._store(rows, new)
        self._prioritise(rows, self._highest)  # So that each is soon replayed once.

    def _prioritise(self, rows: Tensor, priorities: Tensor | float) -> None:
        self._priorities.view(-1)[rows] = priorities
        lines = rows // self._side
        self._line_totals[lines] = self._priorities.index_select(0, lines).sum(1)

    def draw(self, count: int, correction: float) -> tuple[Transitions, Tensor | float]:
        """A weight is (1 / chance)^β, where β is the `correction`. At β = 1 it undoes the bias of uneven draws."""
        lines = torch.multinomial(self._line_totals, count, replacement=True)
        totals = self._priorities.index_select(0, lines).cumsum(1)
        places = torch.searchsorted(totals, (1 - torch.rand(count, 1)) * totals[:, -1:])[:, 0]
        self._drawn = lines * self._side + places
        weights = self._priorities.view(-1)[self._drawn] ** -correction
        return self._rows.at(self._drawn), weights / weights.max()

    def note(self, errors: Tensor) -> None:
        priorities = (errors + 1e-3) ** PRIORITY_POWER  # Even a step with no error is drawn now and then.
        self._prioritise(self._drawn, priorities)
        self._highest = max(self._highest, float(priorities.max()))
