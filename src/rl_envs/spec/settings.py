"""The options that a user gave a world, of which some may be drawn for each episode or differ between envs."""

import dataclasses
import functools
import itertools
import random
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from rl_envs.compiler.layout import FloatRows, Layout, assembled, flattened
from rl_envs.spec.checks import refuse_unknown
from rl_envs.spec.observations import Observation
from rl_envs.spec.options import ANY_SOURCE, Options
from rl_envs.spec.plain import as_plain_data
from rl_envs.spec.world import World

Path = tuple[str, ...]
"""An option's name, after that of the option that holds it if there is one: ("vehicle", "mass")."""

_MOST_CORNERS = 64  # Combinations of values that are checked.


class Spread(NamedTuple):
    """An option's values. Each row holds its numbers, or NaN for None."""

    is_drawn: bool  # If so, the rows are the range's two ends. If not, there is one for each env.
    rows: FloatRows
    kind: Any
    scales: bool

    def value(self, row: Any) -> Any:
        return None if np.isnan(row).any() else assembled(iter(row.tolist()), self.kind)


@dataclasses.dataclass(frozen=True, eq=False)
class Settings:
    world: World  # With the middle of each spread.
    given: Mapping[str, Any]  # As plain data, which is never changed.
    spreads: Mapping[Path, Spread]
    count: int  # How many envs there are.

    @classmethod
    def of(cls, world: type[World], options: Mapping[str, Any], count: int) -> Settings:
        middles, spreads = _split(world, world.spelled_out(options), count, ())
        return cls(world(**middles), as_plain_data(options), spreads, count).checked()

    def changed(self, options: Mapping[str, Any], to_default: tuple[str, ...] = ()) -> Settings:
        declared = self.world.declared()
        refuse_unknown(options, declared)
        cls, given = type(self.world), {n: v for n, v in self.given.items() if n not in (*options, *to_default)}
        in_full = cls.spelled_out({**given, **options})
        middles, spreads = _split(cls, {n: v for n, v in in_full.items() if n not in given}, self.count, ())
        dropped = (*to_default, *cls.spelled_out(self.given))
        middles |= {name: declared[name].default for name in dropped if name not in in_full}
        kept = {path: spread for path, spread in self.spreads.items() if path[0] not in middles}
        return Settings(
            self.world.changed(middles), given | as_plain_data(options), kept | spreads, self.count
        ).checked()

    def as_usually_observed(self) -> Settings:
        observation = self.structure[1]
        if observation.names == observation.usual_name:
            return self
        others = tuple(name for name in self.world.viewing_options() if name != "observation")
        return self.changed({"observation": observation.usual_name}, others)

    def __reduce__(self) -> tuple[Any, ...]:
        return Settings, (self.world, self.given, self.spreads, self.count)  # The rest holds rules, and is made again.

    def checked(self) -> Settings:
        for path in self.spreads:
            _refuse_if_frozen(self.world, self.world, path)
        self.structure  # noqa: B018  Working it out checks the corners.
        return self

    @functools.cached_property
    def all_spreads(self) -> dict[Path, Spread]:
        """The user's spreads, and the ranges that an option such as `randomize` stands for."""
        implied = _split(type(self.world), self.world.implied_ranges(), self.count, (), checked=False)[1]
        if twice := [path for path in implied if path in self.spreads]:
            raise ValueError(f"{'.'.join(twice[0])} varies already by another option; use one or the other")
        return {**self.spreads, **implied}

    def value(self, name: str) -> Any:
        """What the option reads back as."""
        value = getattr(self.world, name)
        if any(path[0] == name for path in self.spreads):
            return as_plain_data(self.given[name])
        return as_plain_data(value) if isinstance(value, Options) else value

    def at(self, rows: Mapping[Path, Any]) -> World:
        """The world with these numbers for some of the spreads."""
        return _with_values(self.world, {path: self.spreads[path].value(row) for path, row in rows.items()})

    def of_env(self, index: int) -> dict[Path, Any]:
        return {path: spread.rows[index] for path, spread in self.spreads.items() if not spread.is_drawn}

    def _corners(self) -> Iterator[World]:
        """The extremes of what an env can get. There can be too many to try them all."""
        ranges = {path: spread.rows for path, spread in self.spreads.items() if spread.is_drawn}
        lists = [spread.rows for spread in self.spreads.values() if not spread.is_drawn]
        orders = [np.argsort(sign * rows, axis=0) for rows in lists for sign in (1, -1)]  # NaN, for None, goes last.
        envs = {int(env) for order in orders for env in (*order[0], *order[-1])}
        envs |= set(range(0, self.count if lists else 1, 1 + self.count // _MOST_CORNERS))
        ends: list[Any] = list(itertools.islice(itertools.product((0, 1), repeat=len(ranges)), _MOST_CORNERS + 1))
        if len(ends) > _MOST_CORNERS:
            coin = random.Random(0)
            ends = [[0] * len(ranges), [1] * len(ranges), *(coin.choices((0, 1), k=len(ranges)) for _ in ends)]
        for _, env, end in zip(range(max(len(envs), len(ends))), itertools.cycle(sorted(envs)), itertools.cycle(ends)):
            yield self.at(self.of_env(env) | {path: ranges[path][k] for path, k in zip(ranges, end, strict=True)})

    @functools.cached_property
    def structure(self) -> tuple[Any, Observation]:
        """The world's structure, and an observation whose bounds hold for all the values that options can take."""
        structure, observation = self.world.structure(), self.world.observation_parts()
        for corner in self._corners() if self.spreads else ():
            other = corner.observation_parts()
            noises = [
                [column.noise for part in each.written for column in part.columns] for each in (observation, other)
            ]
            if (corner.structure(), other.outline(), noises[0]) != (structure, observation.outline(), noises[1]):
                names = ", ".join(".".join(path) for path in self.spreads)
                raise ValueError(
                    f"{names} cannot vary like this: it would change a space, its noise or the state's shape"
                )
            observation = observation.widened(other)
        return structure, observation


def _split(
    cls: type[Options], options: Mapping[str, Any], count: int, within: Path, checked: bool = True
) -> tuple[dict[str, Any], dict[Path, Spread]]:
    """The options with the middle of each spread in its place, and the spreads."""
    middles, spreads, layout = dict(options), {}, cls.record_layout()
    for name, value in options.items():
        if not isinstance(value, Mapping) or name not in cls.declared():
            continue
        field, path = cls.declared()[name], (*within, name)
        if name in layout.own:
            spread = spreads[path] = _spread(".".join(path), value, field, layout.kinds[name], count, checked)
            middles[name] = spread.value((np.fmin.reduce(spread.rows) + np.fmax.reduce(spread.rows)) / 2)
        elif value.keys() in ({"uniform"}, {"each"}) and not isinstance(field.default, Mapping):
            able = ", ".join(name for name in layout.own if name in cls.declared()) or "none"
            raise ValueError(f"{name} must be the same in all envs and episodes; the options that can vary are: {able}")
        elif isinstance(field.default, Options):
            middles[name], inner = _split(type(field.default), value, count, path, checked)
            spreads |= inner
    return middles, spreads


def _spread(name: str, value: Mapping[str, Any], field: Any, kind: Any, count: int, checked: bool) -> Spread:
    if value.keys() not in ({"uniform"}, {"each"}):
        raise ValueError(f'{name} must be a value, {{"uniform": (low, high)}} or {{"each": [...]}}, got {value!r}')
    ((how, items),) = value.items()
    items = items.tolist() if isinstance(items, np.ndarray) else items
    if not isinstance(items, list | tuple | range) or len(items) != (2 if how == "uniform" else count):
        hint = " (in Gymnasium's own vector envs, use set_attr)" * (count == 1)
        wanted = "a low and a high value" if how == "uniform" else f"one value for each of the {count} envs{hint}"
        raise ValueError(f"{name}'s {how!r} must be a list of {wanted}")
    check, may_be_none = field.metadata["check"], how == "each" and field.default is None
    values = [item if not checked or (item is None and may_be_none) else check(name, item) for item in items]
    rows = np.array(values if kind is float else [list(flattened(each, kind)) for each in values], float)
    if how == "uniform" and np.any(rows[0] > rows[1]):
        raise ValueError(f"{name}'s low value {items[0]} is above its high one, {items[1]}")
    return Spread(how == "uniform", rows.reshape(len(items), -1), kind, field.metadata["scales"])


def _with_values(options: Any, values: Mapping[Path, Any]) -> Any:
    changes = {}
    for name in dict.fromkeys(path[0] for path in values):
        inner = {path[1:]: value for path, value in values.items() if path[0] == name}
        changes[name] = inner[()] if () in inner else _with_values(getattr(options, name), inner)
    return options.changed(changes)


def _refuse_if_frozen(world: World, holder: Options, path: Path) -> None:
    """An option cannot vary if rules read something that Python worked out from it once."""
    source = (type(functools.reduce(getattr, path[:-1], world)).__name__, path[-1])
    for name, kind in holder.record_layout().fields:
        member = holder.deriveds().get(name)
        if member and not member.is_rule and holder.sources_of(name) & {source, ANY_SOURCE}:
            advice = f"; to allow it, put @rule under the @derived of {name}" * (kind in (float, int, bool))
            raise ValueError(
                f"{'.'.join(path)} cannot vary here, because {name} is worked out from it in advance{advice}"
            )
        if isinstance(kind, Layout) and isinstance(inner := getattr(holder, name), Options):
            _refuse_if_frozen(world, inner, path)
