"""An env's options as attributes: reading one gives its value, and assigning one takes effect or is refused."""

import dataclasses
import inspect
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
from gymnasium.envs.registration import EnvSpec

from rl_envs.catalog import world_class
from rl_envs.compiler.errors import briefly, nearest
from rl_envs.engine.readings import READ_ONLY
from rl_envs.engine.simulation import Simulation
from rl_envs.spec.checks import OneOf, refuse_unknown
from rl_envs.spec.declarations import ENV_KEYWORDS
from rl_envs.spec.plain import as_plain_data
from rl_envs.spec.settings import Settings
from rl_envs.spec.world import World

AnyWorld = str | type[World] | Settings

_WHEN_MADE = "it is fixed when the env is made"
_CANNOT_BE_ASSIGNED = {
    **dict.fromkeys(("state", "s"), READ_ONLY),
    **dict.fromkeys(("P", "model", "world", "settings"), "it follows from the options; use set_options"),
    **dict.fromkeys(("width", "height", "num_envs", "device"), _WHEN_MADE),
    "max_episode_steps": "a single env's limit is Gymnasium's; pass it to make, or wrap the env in a TimeLimit",
}


@briefly
def read_settings(world: AnyWorld, options: dict[str, Any], count: int, *other_keywords: str) -> Settings:
    if isinstance(world, Settings):
        refuse_unknown(options, other_keywords)
        return dataclasses.replace(world, count=count)
    cls = world_class(world)
    refuse_unknown(options, [*cls.declared(), *ENV_KEYWORDS, *other_keywords])
    return Settings.of(cls, options, count)


class DrawnOptions(dict[str, Any]):
    """It lists the options that vary, but gives the value in force of any option that it is asked for."""

    def __init__(self, value_of: Any) -> None:
        self._value_of = value_of

    def __missing__(self, name: str) -> Any:
        return self._value_of(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Adjustable:
    world: World  # With the middle of each option that varies.
    settings: Settings
    metadata: dict[str, Any]
    _simulation: Simulation
    _turn: Any
    _spec: EnvSpec | None = None
    _keywords: ClassVar[tuple[str, ...]] = ("render_mode",)  # The env's own keywords that can be assigned.

    def _reopen(self) -> None:
        """Makes the simulation again, in the same state, after one of `_keywords` has changed."""
        raise NotImplementedError

    def _forget_old_options(self) -> None:
        raise NotImplementedError

    def _checked(self, keyword: str, value: Any, world: World) -> Any:
        return None if value is None else OneOf(world.render_modes)(keyword, value)

    def _adopt(self, settings: Settings, keywords: Mapping[str, Any]) -> None:
        """The options are plain attributes, because a `__getattr__` would slow every other attribute down."""
        world, old = settings.world, vars(self).get("world")
        names = [name for name in world.declared() if not hasattr(type(self), name)]
        vars(self).update({name: settings.value(name) for name in names}, world=world, settings=settings, **keywords)
        vars(self).update({name: getattr(world, name) for name in world.exported})
        if old is None:
            vars(self)["metadata"] = {"render_modes": list(world.render_modes)}
        if old is None or old.frames_per_second() != world.frames_per_second():
            self.metadata["render_fps"] = world.frames_per_second()

    def set_options(self, **options: Any) -> None:
        """Changes options from the next step on. Each is a value, `{"uniform": (low, high)}` or `{"each": [...]}`."""
        with self._turn:
            keywords = {k: self._checked(k, options.pop(k), self.world) for k in self._keywords if k in options}
            if options:
                self._simulation.change(self.settings.changed(options))
                self._options_have_changed()
            if keywords:
                vars(self).update(keywords)
                self._reopen()
                self._record_in_spec(as_plain_data(keywords))

    def _options_have_changed(self) -> None:
        self._adopt(self._simulation.settings, {})
        self._record_in_spec({})
        self._forget_old_options()

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] == "_" or "world" not in vars(self) or not self._assign(name, value):
            super().__setattr__(name, value)

    def _assign(self, name: str, value: Any) -> bool:
        """Returns whether the name is one of ours."""
        if name in self._keywords or (name in self.world.declared() and not hasattr(type(self), name)):
            self.set_options(**{name: value})
            return True
        if name in self.world.other_names:
            raise AttributeError(f"{name} is called {self.world.other_names[name]} here")
        if name in _CANNOT_BE_ASSIGNED:
            raise AttributeError(f"{name} cannot be assigned: {_CANNOT_BE_ASSIGNED[name]}")
        if not hasattr(self, name) and (guess := nearest(name, self.world.declared(), cutoff=0.85)):
            raise AttributeError(f"there is no option {name!r}; {guess}".rstrip())
        return False

    def _in_force(self, one: Any) -> DrawnOptions:
        """`one(values)` gives the form in which a column of every env's values is returned."""
        with self._turn:
            self._simulation.require_start("reading drawn_options")
            settings = self.settings
            drawn = DrawnOptions(lambda name: self._for_every_env(settings.value(name)))
            given = settings.world.spelled_out(settings.given)
            for path in settings.all_spreads:
                holder = drawn if len(path) == 1 else drawn.setdefault(path[0], dict(given.get(path[0], {})))
                holder[path[-1]] = one(self._simulation.in_force(path))
            return drawn

    def _for_every_env(self, value: Any) -> Any:
        return value

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Gymnasium assigns this as soon as it has made the env. Minari stores it as JSON."""
        self._spec = spec
        self._record_in_spec({})
        if spec and spec.id in gymnasium.registry:
            self._warn_if_time_is_too_short(self._step_limit(), gymnasium.spec(spec.id).max_episode_steps)

    def _record_in_spec(self, keywords: Mapping[str, Any]) -> None:
        if self._spec:
            others = {name: value for name, value in self._spec.kwargs.items() if name not in self.world.declared()}
            self._spec = dataclasses.replace(
                self._spec, kwargs={**as_plain_data(others), **self.settings.given, **keywords}
            )

    def _step_limit(self) -> int | None:
        """The limit that `gymnasium.make` is about to put around this env. It has no way to tell us, so we look."""
        frame = inspect.currentframe()
        while frame and frame.f_code is not gymnasium.make.__code__:
            frame = frame.f_back
        if frame is None:
            return None
        limit = frame.f_locals["max_episode_steps"] or frame.f_locals["env_spec"].max_episode_steps
        return None if limit == -1 else limit

    def _warn_if_time_is_too_short(self, limit: int | None, usual_limit: int | None) -> None:
        """A limit below the id's usual one is taken to be on purpose."""
        if limit and usual_limit and limit >= usual_limit and (needed := self.world.steps_needed_beyond(limit)):
            warnings.warn(
                f"the goal is {needed:,} moves away, but episodes are cut after {limit:,} steps; "
                "pass a larger max_episode_steps, or -1 for no limit",
                stacklevel=5,
            )
