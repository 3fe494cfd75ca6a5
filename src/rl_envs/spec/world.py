"""What a world supplies to the engine."""

import contextvars
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.spec.checks import PIXELS, Check, Several
from rl_envs.spec.declarations import check_declarations
from rl_envs.spec.observations import Column, Described, Observation, picture_parts, read_names
from rl_envs.spec.options import Options, annotated_in, option
from rl_envs.spec.rules import Rules, SameCode
from rl_envs.spec.scene import Stage

Policy = Callable[[Any], Any]
"""A function from observations to actions."""

Frame = NDArray[np.uint8]


class Physics:
    """A simulator that takes the place of the `advance` phases. It is given an env's `s` and `w`, and its index."""

    acts_on_reset = False

    def reset(self, s: Any, w: Any, index: int) -> None:
        """Follows the `reset` rule, if `acts_on_reset`. What it writes to `s` is in the first observation."""

    def advance(self, s: Any, w: Any, index: int, update_forces: Callable[[], object]) -> None:
        """Moves one env through all of a step's substeps. `update_forces` runs the `forces` phases."""
        raise NotImplementedError

    def save(self) -> bytes:
        """Whatever it keeps that is not in the state, such as contacts, for a snapshot."""
        return b""

    def restore(self, saved: bytes) -> None:
        """Takes what `save` gave."""

    def suits(self, world: Any) -> bool:
        """Whether it can go on after options change, or the world must make another."""
        return False

    def close(self) -> None:
        """It may be used again afterwards."""


FOR_AN_AGENT = contextvars.ContextVar("for_an_agent", default=False)
"""True while the engine makes the view whose frames are observations, and so must have no heading."""


class View(Protocol):
    """Draws one env from its state `s` and its `trail`, the recent values of the world's `trail` fields."""

    @property
    def closed_by_user(self) -> bool:
        """Whether the user has closed the window."""

    def frame(self, s: Any, trail: NDArray[np.float64]) -> Frame:
        """The picture, as rows of red, green and blue bytes."""

    def show(self, s: Any, trail: NDArray[np.float64], frames_per_second: float) -> None:
        """Puts the picture in a window, no sooner than this rate allows."""

    def close(self) -> None:
        """Closes the window, if there is one."""


class StatePolicy(NamedTuple):
    """An expert for options under which the observation hides what it needs. It is also given each env's state."""

    act: Callable[[NDArray[Any], Sequence[Any]], NDArray[Any]]


def observation_option(default: str | tuple[str, ...]) -> Any:
    """Declares the option `observation`, for a world whose default has another name than "state"."""
    return option(default, "a name, or a list of names for a `Dict`", read_names)


USUAL_RESOLUTION = (64, 64)
_VIEWING: dict[str, Check] = {"observation": read_names, "resolution": Several(2, PIXELS)}


class World(Options):
    """A task: its options, as fields, and the rules, spaces, view and expert that follow from them."""

    frame_size: ClassVar[tuple[int, int]] = (600, 400)
    render_modes: ClassVar[tuple[str, ...]] = ("human", "rgb_array")
    trail: ClassVar[tuple[str, ...]] = ()  # State fields whose recent history the view draws.
    keyboard_options: ClassVar[Mapping[str, Any]] = {}  # What `rl-envs play` sets, to suit a person.
    other_names: ClassVar[Mapping[str, str]] = {}  # Another library's names for options, to point its users to ours.
    idle_action: ClassVar[int | None] = None  # If there is one, `rl-envs play` takes it instead of waiting for a key.
    info_fields: ClassVar[Mapping[str, str]] = {}  # The state field behind each key of `info` that has another name.
    averaged: ClassVar[tuple[str, ...]] = ()  # Keys of `info` whose mean over the steps `evaluate` reports.
    exported: ClassVar[tuple[str, ...]] = ()  # Methods that the env has too, such as `compute_reward`.

    observation: Any = observation_option("state")
    resolution: tuple[int, int] = option(
        USUAL_RESOLUTION, "(height, width) of an observed picture", _VIEWING["resolution"]
    )

    def __init_subclass__(cls) -> None:
        for name in _VIEWING.keys() & vars(cls).keys() - annotated_in(cls):
            if not isinstance(vars(cls)[name], dataclasses.Field):  # A method or a constant must not be hidden.
                cls.__annotations__[name] = ClassVar[Any]
        super().__init_subclass__()

    def rules(self) -> Rules:
        """The state's class, and the functions that reset, step and observe it."""
        raise RuleError(place_of(type(self)), "a world needs a method rules(self) that returns its Rules")

    def columns(self) -> Sequence[Column] | Mapping[str, Any] | tuple[Any, ...]:
        """What `observe` writes. For several parts, it is a dict or a tuple of lists of columns, or of spaces."""
        raise RuleError(place_of(type(self)), "a world needs a method columns(self), or observation_space(self)")

    def observation_space(self) -> spaces.Space[Any]:
        """Override this, in place of `columns`, for a space of your own."""
        return Observation.of(self.named_observations(), {}, self.columns).space()

    def _describer(self) -> Any:
        return self.columns if type(self).observation_space is World.observation_space else self.observation_space

    def named_observations(self) -> Mapping[str, Described]:
        """Each observation that rules write. The first is the usual one, which the expert is given."""
        return {"state": Described(self._describer()(), self.rules().observe)}

    @classmethod
    def viewing_options(cls) -> list[str]:
        """The options that say only how it is observed. A user's world may have taken their names for its own."""
        checks = {name: field.metadata.get("check") for name, field in cls.declared().items() if name in _VIEWING}
        return [name for name, check in checks.items() if check is _VIEWING[name]]

    def observation_parts(self) -> Observation:
        """All that it can be observed by, pictures included, with the user's choice among that."""
        viewing = self.viewing_options()
        resolution = self.resolution if "resolution" in viewing else USUAL_RESOLUTION
        pictures = picture_parts(resolution, self.rules().scene) if self.has_view else {}
        observation = Observation.of(self.named_observations(), pictures, self._describer())
        observation = observation.choosing(self.observation) if "observation" in viewing else observation
        if resolution != USUAL_RESOLUTION and not any(part.is_picture for part in observation.parts):
            raise ValueError('resolution is for observation="pixels"; width= and height= size what render() gives')
        return observation

    def fixtures(self, stage: Stage) -> None:
        """Adds the solids that never move to the scene. It runs as plain Python, and not for each picture."""

    def actions(self) -> Sequence[Any]:
        """A name for each discrete action, or for each axis if `continuous_actions`."""
        raise RuleError(place_of(type(self)), "a world needs a method actions(self) that returns their names")

    def continuous_actions(self) -> bool:
        """Whether an action is a number from −1 to 1 for each of `actions`, instead of one of them."""
        return False

    def info(self) -> tuple[str, ...]:
        """The state fields reported in `info`."""
        return ()

    def info_tables(self) -> Mapping[str, tuple[str, NDArray[Any]]]:
        """For each key of `info` that is looked up: a whole number in the state, and the table whose row it picks."""
        return {}

    def array_sizes(self) -> Mapping[str, int]:
        """The length of each array or `Many` in the state."""
        return {}

    def structure(self) -> Any:
        """What must stay the same when an option changes, besides the observation space."""
        rules = self.rules()
        check_declarations(self, rules)
        return (
            SameCode(rules.extends or rules),
            len(self.actions()),
            self.continuous_actions(),
            tuple(self.info()),
            dict(self.array_sizes()),
        )

    @classmethod
    def spelled_out(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A user's options in full, where one is short for several or sets another's default."""
        return given

    def implied_ranges(self) -> Mapping[str, Any]:
        """Options of the form `{"uniform": ...}` that another option is short for."""
        return {}

    def parse_start(self, start: Any) -> Sequence[float]:
        """Checks `reset(options={"start": ...})`, and gives the numbers that the `reset` rule gets."""
        raise ValueError(f"{type(self).__name__} takes no start")

    def steps_needed_beyond(self, limit: int) -> int | None:
        """The fewest steps to the goal, if that is known to be more than `limit`."""
        return None

    def start_chances(self) -> NDArray[np.float64] | None:
        """The chance that an episode of a finite world starts in each state, if it is known."""
        return None

    def states_by_cell(self) -> NDArray[np.int64] | None:
        """For a finite world on a grid: the state in each cell, or −1 where there is none."""
        return None

    def model(self) -> Any:
        """For a finite world: a `Model`, or a table in the form of `P`."""
        is_finite = isinstance(self.observation_space(), spaces.Discrete)
        why = "give it a method model(self) that returns the table" if is_finite else "its states are not finite"
        raise AttributeError(f"{type(self).__name__} has no P: {why}" + f"\n{place_of(type(self))}" * is_finite)

    def physics(self) -> Physics | None:
        """A simulator that takes the place of the `advance` rules, such as PyBullet."""
        return None

    def expert(self) -> Policy | StatePolicy:
        """A good policy, from a batch of observations to a batch of actions."""
        raise NotImplementedError(f"{type(self).__name__} has no expert")

    def frames_per_second(self) -> int:
        """How many steps a window or a GIF shows each second."""
        return 5

    @property
    def has_view(self) -> bool:
        """Whether it can be drawn."""
        return type(self).view is not World.view or self.rules().scene is not None

    def view(self, width: int, height: int) -> View:
        """A world with a scene is shown through the scene's camera, unless it has a view of its own."""
        if not self.has_view:
            raise NotImplementedError(f"{type(self).__name__} has no view")
        from rl_envs.drawing.solid.view import SceneView  # It imports pygame.

        return SceneView(self, width, height)

    def text(self, s: Any) -> str:
        """The "ansi" picture."""
        raise NotImplementedError

    def keys(self) -> Mapping[str, Any]:
        """Key names, as pygame spells them, and the action of each. Continuous actions add up."""
        count = len(self.actions())
        if not self.continuous_actions():
            arrows = {name: k for k, name in enumerate(self.actions()) if name in ("up", "down", "left", "right")}
            return arrows | dict(zip("123456789", sorted({*range(count)} - {*arrows.values()}), strict=False))
        pairs = (("right", "left"), ("up", "down"), ("d", "a"), ("w", "s"), ("r", "f"))
        return keys_for(*((plus, minus, 1.0) for plus, minus in pairs[:count]), axes=count)


def keys_for(*pairs: tuple[str, str, float], axes: int | None = None) -> Mapping[str, Any]:
    """From each continuous axis's key for plus, key for minus, and how hard they push."""
    unit = np.eye(axes or len(pairs))
    return {
        key: tuple(sign * amount * unit[axis])
        for axis, (plus, minus, amount) in enumerate(pairs)
        for key, sign in ((plus, 1), (minus, -1))
    }


def action_space(world: World) -> spaces.Discrete[Any] | spaces.Box:
    count = len(world.actions())
    return spaces.Box(-1.0, 1.0, (count,)) if world.continuous_actions() else spaces.Discrete(count)
