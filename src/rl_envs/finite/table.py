"""What follows from a `Process`, whichever world supplies it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.compiler.layout import Floats, IntRows, Layout, layout_from
from rl_envs.finite.process import Process
from rl_envs.finite.rules import RULES, item_observer, observe
from rl_envs.spec.checks import Number
from rl_envs.spec.model import Model
from rl_envs.spec.observations import Described
from rl_envs.spec.options import derived
from rl_envs.spec.rules import Rules
from rl_envs.spec.world import Policy, View, World

_LAYOUT = layout_from({"process": Process})


class TableWorld(World):
    """A world whose step is a draw from a table. A subclass gives that table as its `process`."""

    frame_size: ClassVar[tuple[int, int]] = (680, 420)
    trail: ClassVar[tuple[str, ...]] = ("node",)
    exported: ClassVar[tuple[str, ...]] = ("state_name", "state_number")

    @derived
    def process(self) -> Process:
        raise NotImplementedError

    @classmethod
    def record_layout(cls) -> Layout:
        """The rules read nothing but the table, so all these worlds share one piece of machine code."""
        return _LAYOUT

    def rules(self) -> Rules:
        return RULES

    def state_name(self, observation: int) -> Hashable:
        """The state with this number, as the world's author wrote it."""
        return self.process.states[self._numbered("a state's number", observation)]

    def state_number(self, state: Any) -> int:
        """The observation, and the row of a table, that stands for this state."""
        if (number := self._look_up(state)) is None:
            raise ValueError(f"there is no state {state!r}; the first is {self.process.states[0]!r}")
        return number

    def _look_up(self, state: Any) -> int | None:
        state = _hashable(state)
        return self.process.numbers.get(state) if isinstance(state, Hashable) else None

    def _numbered(self, name: str, number: Any) -> int:
        return int(Number(0, self.process.model.states - 1, whole=True)(name, number))

    def read_state(self, name: str, state: Any) -> int:
        """A state's number, from its name or, if the names are not numbers themselves, from that number."""
        if isinstance(self.process.states, range):
            return self._numbered(name, state)
        if (number := self._look_up(state)) is not None:
            return number
        if isinstance(state, int | np.integer) and not isinstance(self.process.states[0], int):
            return self._numbered(name, state)
        raise ValueError(f"{name} must be a state, such as {self.process.states[0]!r}; got {state!r}")

    def parse_start(self, start: Any) -> Sequence[float]:
        return [self.read_state("start", start)]

    def start_chances(self) -> Floats:
        return self.process.initial

    def model(self) -> Model:
        return self.process.model.copy()

    def observation_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(self.process.model.states)

    def named_observations(self) -> Mapping[str, Described]:
        tuples, named = self.process.tuples, {"state": Described(self.observation_space(), observe)}
        if count := tuples.shape[1]:
            ends = zip(tuples.min(axis=0, initial=0).tolist(), tuples.max(axis=0).tolist(), strict=True)
            parts = spaces.Tuple(spaces.Discrete(last - first + 1, start=first) for first, last in ends)
            named["tuple"] = Described(parts, tuple(map(item_observer, range(count))))
        return named

    def info(self) -> tuple[str, ...]:
        return tuple(self.process.facts)

    def info_tables(self) -> Mapping[str, tuple[str, NDArray[Any]]]:
        """The rules keep `is_success` in the state, from where it is reported faster."""
        return {name: ("node", table) for name, table in self.process.facts.items() if name != "is_success"}

    def states_by_cell(self) -> IntRows | None:
        places = self.process.places
        return self.process.states_by_cell() if places and len(places[0]) == 2 else None

    def expert(self) -> Policy:
        return self.process.expert

    def frames_per_second(self) -> int:
        return 5 if self.process.places else 2

    def view(self, width: int, height: int) -> View:
        from rl_envs.drawing.graph import GraphView  # These import pygame.
        from rl_envs.drawing.places import PlacesView

        return (PlacesView if self.process.places else GraphView)(self, width, height)


def _hashable(state: Any) -> Any:
    """Users, and JSON, write a tuple as a list or an array too."""
    state = state.tolist() if isinstance(state, np.ndarray) else state
    if isinstance(state, list | tuple):
        items = tuple(map(_hashable, state))
        return items if all(isinstance(item, Hashable) for item in items) else list(items)
    return state
