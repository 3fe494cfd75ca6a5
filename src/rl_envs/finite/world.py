"""A finite world, written as one plain function from a state and an action to its outcomes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rl_envs.compiler.captures import is_ours
from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.finite.listing import list_process
from rl_envs.finite.process import Process
from rl_envs.finite.table import TableWorld
from rl_envs.spec.options import derived

Outcomes = Iterable[tuple[float, Any, float, bool]]
"""Each is a probability, the next state, the reward, and whether the episode ends."""

_latest: dict[type, tuple[list[Any], Process]] = {}  # For each built-in world, with the options that it was made for.


class FiniteWorld(TableWorld):
    """Write `starts`, `actions` and `outcomes` in plain Python. States are your own numbers, names or tuples."""

    def starts(self) -> Any:
        """The first state, or `{state: chance}`."""
        raise RuleError(place_of(type(self)), "a finite world needs a method starts(self) that returns its first state")

    def outcomes(self, state: Any, action: Any) -> Outcomes:
        """All that this action can lead to. An action that the state lacks has no outcomes."""
        raise RuleError(place_of(type(self)), "a finite world needs a method outcomes(self, state, action)")

    def states(self) -> Iterable[Any] | None:
        """All the states, in the order of their numbers. By default they are those that can be reached, sorted."""
        return None

    def place(self, state: Any) -> tuple[Any, ...] | None:
        """(row, column), for a picture as a grid. States that share a cell add whatever tells them apart."""
        return None

    def facts(self, state: Any) -> Mapping[str, float]:
        """Numbers and flags for `info`."""
        return {}

    def as_tuple(self, state: Any) -> Any:
        """What `observation="tuple"` gives. It is offered if these are all tuples of whole numbers."""
        return state

    @derived
    def process(self) -> Process:
        cls = type(self)
        if not is_ours(cls):  # A user's function may read a global that has changed since, so it is asked again.
            return list_process(self)
        options = [getattr(self, name) for name in self.declared() if name not in self.viewing_options()]
        if cls not in _latest or _latest[cls][0] != options:
            _latest[cls] = options, list_process(self)
        return _latest[cls][1]

    def parse_start(self, start: Any) -> Sequence[float]:
        if self.process.is_over[number := self.read_state("start", start)]:
            raise ValueError(f"start {start!r} is a state in which the episode is already over")
        return [number]
