"""Finds the mistakes in what a world declares, before anything is compiled."""

import inspect
from typing import TYPE_CHECKING, Any

from rl_envs.compiler.errors import RuleError, nearest, place_of
from rl_envs.compiler.layout import Array, scalars_of
from rl_envs.spec.options import per_class
from rl_envs.spec.rules import Rules
from rl_envs.spec.scene import BACKGROUND, MOST_CLASSES
from rl_envs.spec.state import Episode, state_layout

if TYPE_CHECKING:
    from rl_envs.spec.world import World

ENV_KEYWORDS = ("render_mode", "width", "height")
BATCH_KEYWORDS = ("autoreset_mode", "max_episode_steps", "num_threads", "device")
_TAKEN = {*ENV_KEYWORDS, *BATCH_KEYWORDS, "id", "world", "num_envs", "vectorization_mode", "wrappers", "nominal"}


def check_declarations(world: World, rules: Rules) -> None:
    _check_class(type(world), rules)
    kinds = state_layout(rules.state).kinds
    names_from(world.actions)
    names_from(world.info, may_be_none=True)
    for name in (world.info_fields.get(key, key) for key in world.info() if key not in world.info_tables()):
        if name not in kinds:
            raise RuleError(place_of(world.info, "return"), f"the state has no field {name!r}; {nearest(name, kinds)}")
        if kinds[name] is not bool and set(scalars_of(kinds[name])) != {float}:
            raise RuleError(place_of(world.info, "return"), f"{name} must be a bool, a float or a tuple of floats")
    if unsized := [name for name, kind in kinds.items() if isinstance(kind, Array) and name not in world.array_sizes()]:
        raise RuleError(place_of(type(world)), f"its method array_sizes(self) must give the length of {unsized[0]!r}")


def names_from(method: Any, may_be_none: bool = False) -> tuple[Any, ...]:
    if isinstance(names := method(), str) or not (names or may_be_none):
        raise RuleError(place_of(method, "return"), f'it must return a tuple of names, such as ("{names or "push"}",)')
    return tuple(names or ())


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
