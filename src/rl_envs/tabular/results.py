"""What the learners give back."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.layout import FloatRows, Floats, IntRows, Ints
from rl_envs.numbering import Numbering


class Update(NamedTuple):
    """States and the action are as the env gives and takes them."""

    episode: int
    state: Any
    action: int
    reward: float
    next_state: Any
    target: float
    before: float
    after: float


@dataclasses.dataclass(frozen=True)
class Learned:
    """`q`, `values` and `policy` have a row for each of the `observations`."""

    q: FloatRows  # Where a policy was evaluated, one column: its values.
    policy: Ints  # The env's own actions: the greedy ones, or the likeliest of the policy that was evaluated.
    returns: Floats  # Each episode's sum of rewards, undiscounted.
    lengths: Ints
    updates: list[Update]  # Empty unless `record=True`.
    history: NDArray[np.float64]  # `q` after each episode. These three are empty unless `history=True`.
    rewards: Floats  # Each step's reward.
    actions: Ints
    _states: Numbering = dataclasses.field(repr=False)

    @property
    def values(self) -> Floats:
        """Each state's highest entry in `q`."""
        return self.q.max(axis=1)

    @property
    def observations(self) -> list[Any]:
        """The env's observation that each row stands for."""
        return self._states.members()

    def act(self, observation: Any) -> int:
        """The policy's action."""
        return int(self.policy[self._states.row_of(observation)])


def _stacked(name: str, filler: float = np.nan) -> Any:
    def stack(runs: Runs) -> NDArray[Any]:
        rows = [getattr(run, name) for run in runs]
        stacked = np.full((len(rows), *max(row.shape for row in rows)), filler)
        for place, row in zip(stacked, rows, strict=True):
            place[: len(row)] = row
        return stacked

    return functools.cached_property(stack)


class Runs:
    """A `Learned` for each run, and their arrays with a row for each run.

    Where a run has fewer episodes or steps than the longest, its row ends in NaN, 0 for `lengths` or −1 for `actions`.
    """

    q: NDArray[np.float64] = _stacked("q")
    values: FloatRows = _stacked("values")
    policy: IntRows = _stacked("policy", 0)
    returns: FloatRows = _stacked("returns")
    lengths: IntRows = _stacked("lengths", 0)
    history: NDArray[np.float64] = _stacked("history")
    rewards: FloatRows = _stacked("rewards")
    actions: IntRows = _stacked("actions", -1)

    def __init__(self, runs: list[Learned]) -> None:
        self._runs = runs

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, run: int) -> Learned:
        return self._runs[run]

    def __iter__(self) -> Iterator[Learned]:
        return iter(self._runs)
