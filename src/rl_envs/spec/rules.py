"""How a world hands its rules to the engine."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rl_envs.compiler.captures import digest
from rl_envs.spec.scene import Scene
from rl_envs.spec.state import Episode

Rule = Callable[..., Any]
"""A function that compiled code can call."""


class When(NamedTuple):
    """A phase that runs only where `wanted(w)`. Unlike an `if` in a vectorised rule, it is free when off."""

    wanted: Callable[[Any], object]
    phase: Rule


Phases = tuple[Rule | When, ...]


@dataclasses.dataclass(frozen=True)
class Rules:
    """A world's compiled functions, of one env's state `s` and its parameters `w`.

    A step is `act` and `prepare`, then `w.substeps` times `forces` and `advance`, then `judge`. The engine runs each
    phase over a block of envs before the next, so that each can be vectorised. A simple world needs only `act`.
    A batch also steps an env that has just ended, and discards the result.
    """

    state: type[Episode]
    reset: Rule  # (s, w, start), where `start` is empty unless the user gave one.
    act: Rule  # (s, w, action), an int or a tuple of floats in [−1, 1].
    # (s, w) -> numbers, or (s, w, out) to fill an array. For a Dict or a Tuple, a dict or a tuple of such rules.
    observe: Any = dataclasses.field(hash=False)
    prepare: Phases = ()  # (s, w), as are the rest.
    forces: Phases = ()
    advance: Phases = ()
    judge: Phases = ()
    scene: Scene | None = None  # What a camera in the world sees.
    # Plainer rules, with the same state and observations. An option may switch between the two, so that what is
    # seldom used is compiled only for those who use it.
    extends: Rules | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class SameCode:
    """A world may make its functions anew on each call, so rules are also equal if their code and constants are."""

    rules: Rules

    def __eq__(self, other: Any) -> bool:
        return bool(self.rules == other.rules or self._digest() == other._digest())

    def _digest(self) -> str:
        fields = vars(self.rules).values()
        return digest(tuple(tuple(field.items()) if isinstance(field, Mapping) else field for field in fields))
