"""A finite world, written as one plain function from a state and an action to its outcomes."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from rl_envs.compiler.captures import is_ours
from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.finite.listing import list_process
from rl_envs.finite.process import Process
from rl_envs.finite.table import TableWorld
from rl_envs.spec.options import derived, per_class

Outcomes = Iterable[tuple[float, Any, float, bool]]
"""Each is a probability, the next state, the reward, and whether the episode ends."""


@per_class
def _lister_of(cls: type[FiniteWorld]) -> Callable[..., Process]:
    """It keeps a built-in world's last two tables, so that many envs can share one."""
    return functools.lru_cache(2)(lambda *options: list_process(cls(**dict(options))))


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
        options = [(name, getattr(self, name)) for name in self.declared() if name not in self.viewing_options()]
        return _lister_of(cls)(*options)

    if not TYPE_CHECKING:
        # Noting which options each method reads would double the time that listing takes.
        __getattribute__ = object.__getattribute__

    def changed(self, values: Mapping[str, Any]) -> Self:
        return dataclasses.replace(self, **values)

    def __getstate__(self) -> dict[str, Any]:
        """A built-in world's table can be many megabytes, and is quicker to find again than to copy."""
        return {name: value for name, value in vars(self).items() if name != "process" or not is_ours(type(self))}

    def parse_start(self, start: Any) -> Sequence[float]:
        if self.process.is_over[number := self.read_state("start", start)]:
            raise ValueError(f"start {start!r} is a state in which the episode is already over")
        return [number]
