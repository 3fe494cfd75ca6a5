"""What a world supplies to the engine."""

from __future__ import annotations

import contextvars
import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.compiler.captures import digest
from rl_envs.compiler.errors import RuleError, nearest, place_of
from rl_envs.compiler.layout import Array, scalars_of
from rl_envs.spec.checks import PIXELS, Check, Several
from rl_envs.spec.observations import Column, Described, Observation, picture_parts, read_names
from rl_envs.spec.options import Options, option, per_class
from rl_envs.spec.scene import BACKGROUND, MOST_CLASSES, Scene, Stage
from rl_envs.spec.state import Episode, state_layout

Rule = Callable[..., Any]
Policy = Callable[[Any], Any]
Frame = NDArray[np.uint8]

ENV_KEYWORDS = ("render_mode", "width", "height")
BATCH_KEYWORDS = ("autoreset_mode", "max_episode_steps", "num_threads")
_TAKEN = {*ENV_KEYWORDS, *BATCH_KEYWORDS, "id", "world", "num_envs", "vectorization_mode", "wrappers", "nominal"}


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
    @property
    def closed_by_user(self) -> bool: ...

    def frame(self, s: Any, trail: NDArray[np.float64]) -> Frame: ...

    def show(self, s: Any, trail: NDArray[np.float64], frames_per_second: float) -> None: ...

    def close(self) -> None: ...


class StatePolicy(NamedTuple):
    """An expert for options under which the observation hides what it needs. It is also given each env's state."""

    act: Callable[[NDArray[Any], Sequence[Any]], NDArray[Any]]


def observation_option(default: str | tuple[str, ...]) -> Any:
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
    exported: ClassVar[tuple[str, ...]] = ()  # Methods that the env has too, such as `compute_reward`.

    observation: Any = observation_option("state")
    resolution: tuple[int, int] = option(
        USUAL_RESOLUTION, "(height, width) of an observed picture", _VIEWING["resolution"]
    )

    def __init_subclass__(cls) -> None:
        for name in _VIEWING.keys() & vars(cls).keys() - inspect.get_annotations(cls).keys():
            if not isinstance(vars(cls)[name], dataclasses.Field):  # A method or a constant must not be hidden.
                cls.__annotations__[name] = ClassVar[Any]
        super().__init_subclass__()

    def rules(self) -> Rules:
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
        viewing = self.viewing_options()
        resolution = self.resolution if "resolution" in viewing else USUAL_RESOLUTION
        pictures = picture_parts(resolution, self.rules().scene) if self.has_view else {}
        observation = Observation.of(self.named_observations(), pictures, self._describer())
        observation = observation.choosing(self.observation) if "observation" in viewing else observation
        if resolution != USUAL_RESOLUTION and not any(part.is_picture for part in observation.parts):
            raise ValueError('resolution is for observation="pixels"; width= and height= size what render() gives')
        return observation

    def fixtures(self, stage: Stage) -> None:
        """Adds the solids that never move to the scene. It runs once, as plain Python."""

    def actions(self) -> tuple[str, ...]:
        """A name for each discrete action, or for each axis if `continuous_actions`."""
        raise RuleError(place_of(type(self)), "a world needs a method actions(self) that returns their names")

    def continuous_actions(self) -> bool:
        return False

    def info(self) -> tuple[str, ...]:
        """The state fields reported in `info`."""
        return ()

    def array_sizes(self) -> Mapping[str, int]:
        """The length of each array or `Many` in the state."""
        return {}

    def structure(self) -> Any:
        """What must stay the same when an option changes, besides the observation space."""
        rules = self.rules()
        _check_declarations(self, rules)
        return (
            _SameCode(rules.extends or rules),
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

    def model(self) -> Any:
        """For a finite world: a `Model`, or a table in the form of `P`."""
        is_finite = isinstance(self.observation_space(), spaces.Discrete)
        why = "give it a method model(self) that returns the table" if is_finite else "its states are not finite"
        raise AttributeError(f"{type(self).__name__} has no P: {why}" + f"\n{place_of(type(self))}" * is_finite)

    def physics(self) -> Physics | None:
        return None

    def expert(self) -> Policy | StatePolicy:
        """A good policy, from a batch of observations to a batch of actions."""
        raise NotImplementedError(f"{type(self).__name__} has no expert")

    def frames_per_second(self) -> int:
        return 5

    @property
    def has_view(self) -> bool:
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
            return {str(number + 1): number for number in range(min(9, count))}
        pairs = (("right", "left"), ("up", "down"), ("d", "a"), ("w", "s"), ("r", "f"))
        return keys_for(*((plus, minus, 1.0) for plus, minus in pairs[:count]), axes=count)


@dataclasses.dataclass(frozen=True, eq=False)
class _SameCode:
    """A world may make its functions anew on each call, so rules are also equal if their code and constants are."""

    rules: Rules

    def __eq__(self, other: Any) -> bool:
        return bool(self.rules == other.rules or self._digest() == other._digest())

    def _digest(self) -> str:
        fields = vars(self.rules).values()
        return digest(tuple(tuple(field.items()) if isinstance(field, Mapping) else field for field in fields))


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


def _check_declarations(world: World, rules: Rules) -> None:
    _check_class(type(world), rules)
    kinds = state_layout(rules.state).kinds
    for method in (world.actions, world.info):
        if isinstance(names := method(), str) or not (names or method == world.info):
            raise RuleError(
                place_of(method, "return"), f'it must return a tuple of names, such as ("{names or "push"}",)'
            )
    for name in world.info():
        if name not in kinds:
            raise RuleError(place_of(world.info, "return"), f"the state has no field {name!r}; {nearest(name, kinds)}")
        if kinds[name] is not bool and set(scalars_of(kinds[name])) != {float}:
            raise RuleError(place_of(world.info, "return"), f"{name} must be a bool, a float or a tuple of floats")
    if unsized := [name for name, kind in kinds.items() if isinstance(kind, Array) and name not in world.array_sizes()]:
        raise RuleError(place_of(type(world)), f"its method array_sizes(self) must give the length of {unsized[0]!r}")


@per_class
def _check_class(cls: type[World], rules: Rules) -> None:
    if taken := sorted(_TAKEN & cls.declared().keys()):
        raise RuleError(place_of(cls, taken[0]), f"{taken[0]} is a keyword of every env; give the option another name")
    if not (isinstance(rules.state, type) and issubclass(rules.state, Episode)):
        raise RuleError(place_of(cls.rules, "return"), "Rules must be given the state first: a subclass of Episode")
    phases = [getattr(phase, "phase", phase) for phase in (*rules.prepare, *rules.forces, *rules.advance, *rules.judge)]
    roles: list[Any] = [(rules.reset, "s, w, start"), (rules.act, "s, w, action"), *((p, "s, w") for p in phases)]
    if scene := rules.scene:
        roles += [(scene.camera, "s, w"), (scene.things, "s, w, stage")]
        if not isinstance(scene.classes, tuple) or len(BACKGROUND + scene.classes) > MOST_CLASSES:
            most = MOST_CLASSES - len(BACKGROUND)
            raise RuleError(place_of(cls.rules, "return"), f"a Scene's classes are a tuple of at most {most} names")
    for function, arguments in roles:
        try:
            inspect.signature(function).bind(*arguments.split())
        except TypeError:
            raise RuleError(place_of(function), f"in its place in Rules, it must take ({arguments})") from None
