"""Declares a world's state: annotated fields, of which some may be arrays or many entities."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.compiler.layout import Array, Bits, Layout, assembled, flattened, kind_of, width
from rl_envs.spec.options import annotated_in, per_class


class Episode:
    """The fields that every state has. A reset gives each field its default, or zero, but leaves arrays alone."""

    episodes: Bits  # The stream that seeds each episode. Only a reset advances it.
    random: Bits  # This episode's stream.
    steps: int  # Counts the step in progress.
    reward: float
    total_reward: float
    terminated: bool
    truncated: bool
    ended: bool


class Many[T]:
    """A fixed number of entities, as in `cars: Many[Car]`, where `Car` is a class of annotated numbers and tuples."""

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, index: int) -> T:
        raise NotImplementedError

    def __iter__(self) -> Iterator[T]:
        raise NotImplementedError


@per_class
def state_layout(cls: type, is_entity: bool = False) -> Layout:
    fields = []
    for name, hint in get_type_hints(cls, include_extras=True).items():
        if get_origin(hint) is ClassVar:
            continue
        many = get_origin(hint) is Many
        kind = Array("int64", 2, state_layout(get_args(hint)[0], True)) if many else kind_of(hint)
        fits = not is_entity and (many or kind.ndim == 1) if isinstance(kind, Array) else not isinstance(kind, Layout)
        if kind is None or not fits:
            others = "" if is_entity else ", an array such as Floats, or Many[...]"
            cause = f"{name} cannot be stored; a field is a float, an int, a bool, a NamedTuple of those{others}"
            raise RuleError(_place_of_field(cls, name), cause)
        fields.append((name, kind))
    return Layout(tuple(fields), arrays_apart=True)


def _place_of_field(cls: type, name: str) -> str:
    return place_of(next(base for base in cls.__mro__ if name in annotated_in(base)), name)


def blank_of(cls: type, is_entity: bool = False) -> SimpleNamespace:
    """What a reset gives each field. For a `Many`, it is the blank of one entity."""
    blank: dict[str, Any] = {}
    for name, kind in state_layout(cls, is_entity).fields:
        if isinstance(kind, Array):
            if hasattr(cls, name):
                raise RuleError(_place_of_field(cls, name), f"{name} cannot have a default; fill it in the reset rule")
            if kind.entity:
                blank[name] = blank_of(get_args(get_type_hints(cls)[name])[0], True)
        elif name != "episodes":
            try:
                given = list(flattened(getattr(cls, name), kind)) if hasattr(cls, name) else [0] * width(kind)
                blank[name] = assembled(iter(given), kind)
            except TypeError, ValueError:
                raise RuleError(_place_of_field(cls, name), f"the default of {name} is not a {kind.__name__}") from None
    return SimpleNamespace(**blank)
