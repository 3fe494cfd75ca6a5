"""What a world supplies to the engine."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.engine.model import Model
from rl_envs.engine.options import Options
from rl_envs.engine.state import Episode, Lanes

Rule = Callable[..., Any]
Policy = Callable[[Any], Any]
Frame = NDArray[np.uint8]


class When(NamedTuple):
    """A phase that runs only if `wanted(w)`. Unlike an `if` in a vectorised rule, it is free when off."""

    wanted: Callable[[Any], object]
    phase: Rule


Phases = tuple[Rule | When, ...]


@dataclasses.dataclass(frozen=True)
class Rules:
    """A world's compiled functions, of a lane's state `s` and the world's constants `w`.

    A step is `act`, then `w.substeps` times `forces` and `advance`, then `judge`. The engine runs each phase
    over a block of lanes before the next, so that each can be vectorised. A simple world needs only `act`.
    A batch also steps a lane that has just ended, and discards the result.
    """

    state: type[Episode]
    reset: Rule  # (s, w, start), where `start` is empty unless the user gave one.
    act: Rule  # (s, w, action), an int or a tuple of floats in [−1, 1].
    observe: Rule  # (s, w) -> an int or a tuple of floats; or (s, w, out) if options set its length. Read-only.
    prepare: Phases = ()  # (s, w), once, after `act`.
    forces: Phases = ()
    advance: Phases = ()
    judge: Phases = ()


class Column(NamedTuple):
    """Neighbouring numbers of an observation that share a meaning. A tuple from `observe` is clipped to the bounds."""

    name: str
    unit: str
    low: float
    high: float
    size: int = 1
    noise: float = 0.0  # The standard deviation of the Gaussian noise that the engine adds.


class Physics(Protocol):
    """A simulator that takes the place of the `advance` phases."""

    def advance(self, lanes: Lanes, index: int, update_forces: Callable[[], object]) -> None:
        """Moves one lane through all of a step's substeps."""

    def begin_episodes(self, lanes: Lanes) -> bool:
        """Follows any reset. Returns whether it changed a lane whose episode has just begun."""

    def close(self) -> None: ...


class View(Protocol):
    @property
    def closed_by_user(self) -> bool: ...

    def frame(self, s: Any, trail: NDArray[np.float64]) -> Frame: ...

    def show(self, s: Any, trail: NDArray[np.float64], frames_per_second: float) -> None: ...

    def close(self) -> None: ...


class StatePolicy(NamedTuple):
    """An expert for options under which the observation hides what it needs. It is also given each lane's state."""

    act: Callable[[NDArray[Any], Sequence[Any]], NDArray[Any]]


class World(Options):
    """A task: its options, as fields, and the rules, spaces, view and expert that follow from them."""

    frame_size: ClassVar[tuple[int, int]] = (600, 400)
    render_modes: ClassVar[tuple[str, ...]] = ("human", "rgb_array")
    trail: ClassVar[tuple[str, ...]] = ()  # State fields whose recent history the view draws.
    keyboard_options: ClassVar[Mapping[str, Any]] = {}  # What `rl-envs play` sets, to suit a person.

    def rules(self) -> Rules:
        raise NotImplementedError

    def constants(self) -> Any:
        """The dataclass that rules get as `w`. Worlds that return the same type share their machine code."""
        return self

    def columns(self) -> Sequence[Column]:
        """What `observe` writes. A world with a discrete observation overrides `observation_space` instead."""
        raise NotImplementedError

    def observation_space(self) -> spaces.Discrete[Any] | spaces.Box:
        _, _, low, high, counts, _ = zip(*self.columns(), strict=True)
        return spaces.Box(np.repeat(np.array(low, np.float32), counts), np.repeat(np.array(high, np.float32), counts))

    def actions(self) -> tuple[str, ...]:
        """A name for each discrete action, or for each axis if `continuous_actions`."""
        raise NotImplementedError

    def continuous_actions(self) -> bool:
        return False

    def info(self) -> tuple[str, ...]:
        """The state fields reported in `info`."""
        return ()

    def array_sizes(self) -> Mapping[str, int]:
        """The length of each array field of the state."""
        return {}

    def parse_start(self, start: Any) -> Sequence[float]:
        """Checks `reset(options={"start": ...})`, and gives the numbers that the `reset` rule gets."""
        raise ValueError(f"{type(self).__name__} takes no start")

    def steps_needed_beyond(self, limit: int) -> int | None:
        """The fewest steps to the goal, if that is known to be more than `limit`."""
        return None

    def start_chances(self) -> NDArray[np.float64]:
        """The chance that an episode of a finite world starts in each state."""
        raise NotImplementedError

    def model(self) -> Model:
        raise AttributeError(f"{type(self).__name__} has no P: its states are not finite")

    def physics(self) -> Physics | None:
        return None

    def expert(self) -> Policy | StatePolicy:
        """A good policy, from a batch of observations to a batch of actions."""
        raise NotImplementedError(f"{type(self).__name__} has no expert")

    def frames_per_second(self) -> int:
        return 5

    def view(self, width: int, height: int) -> View:
        raise NotImplementedError(f"{type(self).__name__} has no view")

    def text(self, s: Any) -> str:
        """The "ansi" picture."""
        raise NotImplementedError

    def keys(self) -> Mapping[str, Any]:
        """Key names, as pygame spells them, and the action of each. Continuous actions add up."""
        return {str(number + 1): number for number in range(min(9, len(self.actions())))}


def action_space(world: World) -> spaces.Discrete[Any] | spaces.Box:
    count = len(world.actions())
    return spaces.Box(-1.0, 1.0, (count,)) if world.continuous_actions() else spaces.Discrete(count)
