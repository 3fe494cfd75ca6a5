"""Declares a world's options, and the constants that are derived from them. Together they are its parameters."""

import annotationlib
import contextvars
import dataclasses
import functools
import inspect
from collections.abc import Callable, KeysView, Mapping
from typing import TYPE_CHECKING, Any, Self, cast, dataclass_transform, get_type_hints

from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.compiler.layout import Array, Layout, kind_of, layout_from, scalars_of
from rl_envs.spec.checks import ANY, WHOLE, Check, flag

Source = tuple[str, str]
"""An option, as the names of its class and of itself."""

ANY_SOURCE = ("", "")  # Stands for what a value cached in some other way may have read.

_sources_read: contextvars.ContextVar[set[Source] | None] = contextvars.ContextVar("sources_read", default=None)


def annotated_in(cls: type) -> KeysView[str]:
    """The names that the class itself annotates. Their types need not exist yet."""
    return annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF).keys()


def per_class[F: Callable[..., Any]](function: F) -> F:
    """`functools.cache`, which the type checker does not let take a class."""
    return cast(F, functools.cache(function))


def option(default: Any, doc: str, check: Check | None = None, *, fixed: bool = False, scales: bool = False) -> Any:
    """A keyword of `make`. Without a check, it takes any flag or finite number, as its default suggests.

    An option made of floats may also be drawn for each episode or differ between envs, unless it is `fixed`. If it
    is a tuple that `scales`, one draw moves all its numbers together.
    """
    check = check or (flag if isinstance(default, bool) else ANY)
    return dataclasses.field(default=default, metadata={"doc": doc, "check": check, "fixed": fixed, "scales": scales})


class Derived:
    """A constant worked out from the options, which rules read like an option.

    It is worked out in Python, once, and again when an option that it read is changed. If the method is also marked
    as a `@rule`, it is worked out for each env and episode, so it can follow options that vary.
    """

    def __init__(self, method: Any) -> None:
        self.method, self.name, self.__doc__ = method, method.__name__, method.__doc__
        self.is_rule = hasattr(method, "is_rule")

    def __get__(self, owner: Any, cls: type | None = None) -> Any:
        if owner is None:
            return self
        sources: set[Source] = set()
        token = _sources_read.set(sources)
        try:
            value = self.method(owner)
        finally:
            _sources_read.reset(token)
        vars(owner).setdefault("_sources", {})[self.name] = sources
        vars(owner)[self.name] = value
        return value


if TYPE_CHECKING:
    derived = functools.cached_property
else:
    derived = Derived


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class Options:
    """Subclasses are frozen dataclasses whose fields, declared with `option`, are checked when made."""

    def __init_subclass__(cls) -> None:
        annotated = annotated_in(cls)
        for name, member in vars(cls).items():
            if isinstance(member, dataclasses.Field) and name not in annotated:
                raise RuleError(
                    place_of(cls, name), f"the option {name} needs a type, as in {name}: float = option(...)"
                )
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False)(cls)

    @classmethod
    def declared(cls) -> dict[str, dataclasses.Field[Any]]:
        """Each option's field, by its name."""
        return _declared(cls)

    @classmethod
    def deriveds(cls) -> dict[str, Derived]:
        """Each method that is marked `@derived`, by its name."""
        return _deriveds(cls)

    @classmethod
    def record_layout(cls) -> Layout:
        """What rules can read as `w`."""
        return _layout(cls)

    def __post_init__(self) -> None:
        self._set({name: vars(self)[name] for name in self.declared()})

    def _set(self, values: Mapping[str, Any]) -> None:
        declared, kinds = self.declared(), _layout(type(self)).kinds
        for name, value in values.items():
            field = declared[name]
            if "check" in field.metadata and not (value is None and field.default is None):
                value = field.metadata["check"](name, value)
                if kinds.get(name) is int and not isinstance(value, int):
                    value = WHOLE(name, value)
            vars(self)[name] = value
        self.check()

    def check(self) -> None:
        """Refuses options that are valid alone but not together."""

    def changed(self, values: Mapping[str, Any]) -> Self:
        """A copy with other values for some options. It keeps the derived constants that did not read them."""
        if type(self).__post_init__ is not Options.__post_init__:  # We cannot know what that one works out.
            return dataclasses.replace(self, **values)  # type: ignore[type-var]
        new, stale = object.__new__(type(self)), {ANY_SOURCE, *((type(self).__name__, name) for name in values)}
        kept = {name: read for name, read in vars(self).get("_sources", {}).items() if read.isdisjoint(stale)}
        vars(new).update({name: vars(self)[name] for name in (*self.declared(), *kept)}, _sources=kept)
        new._set(values)
        return new

    def sources_of(self, name: str) -> set[Source]:
        """The options that a derived constant read, directly or not."""
        getattr(self, name)
        return vars(self)["_sources"][name]

    @property
    def nominal(self) -> Self:
        """In a rule, `w.nominal` has the middle of each range: all that a controller can know."""
        return self

    def __deepcopy__(self, memo: Any) -> Any:
        return self

    if not TYPE_CHECKING:  # Or the type checker would allow any attribute.

        def __getattribute__(self, name: str) -> Any:
            value = object.__getattribute__(self, name)
            if (sources := _sources_read.get()) is not None:
                stored, cls = object.__getattribute__(self, "__dict__"), type(self)
                if name in stored:
                    source = (cls.__name__, name) if name in _declared(cls) else ANY_SOURCE
                    sources.update(stored.get("_sources", {}).get(name, [source]))
            return value


@per_class
def _declared(cls: Any) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for field in dataclasses.fields(cls)}


@per_class
def _deriveds(cls: Any) -> dict[str, Derived]:
    return dict(inspect.getmembers_static(cls, lambda member: isinstance(member, Derived)))


@per_class
def _layout(cls: Any) -> Layout:
    hints = get_type_hints(cls, include_extras=True)
    own = [
        name
        for name, field in _declared(cls).items()
        if field.metadata.get("fixed") is False and set(scalars_of(kind_of(hints[name]))) == {float}
    ]
    for name, member in _deriveds(cls).items():
        hints[name] = get_type_hints(member.method, include_extras=True).get("return")
        if hints[name] is None:
            raise RuleError(
                place_of(member.method), f"a @derived method must say what it returns: def {name}(self) -> float"
            )
        if member.is_rule and isinstance(kind_of(hints[name]), Array | Layout | None):
            raise RuleError(
                place_of(member.method), "a @derived method that is a @rule must return a number or a tuple"
            )
        own += [name] * member.is_rule
    return layout_from({name: hint for name, hint in hints.items() if not name.startswith("__")}, tuple(own))
