"""Each env's own values of the parameters that can vary.

They are stored as the state is, in blocks, so rules that read them still vectorise. While nothing varies, one block
serves all. There are two such tables: the actual values, and the nominal ones, which have the middle of each range.
"""

import functools
import zlib
from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from rl_envs.compiler.captures import names_in
from rl_envs.compiler.jit import generated
from rl_envs.compiler.layout import BLOCK, Layout, flattened, scalars_of, width
from rl_envs.engine.storage import Words, block_table, column_in, read_field, write_field
from rl_envs.spec.options import Options
from rl_envs.spec.rules import Rule
from rl_envs.spec.settings import Path, Settings


class Own(NamedTuple):
    kind: Any
    row: int  # Its first, in the tables.


@functools.cache
def own_fields(layout: Layout) -> dict[Path, Own]:
    fields: dict[Path, Own] = {(name,): Own(layout.kinds[name], layout.own_offsets[name]) for name in layout.own}
    for name, kind in layout.fields:
        inner = own_fields(kind) if isinstance(kind, Layout) else {}
        fields |= {(name, *path): Own(own.kind, layout.own_offsets[name] + own.row) for path, own in inner.items()}
    return fields


def _first_draw(path: Path) -> int:
    """It follows from the option's name alone, so that a world can gain options and still draw the same values."""
    return zlib.crc32(".".join(path).encode()) << 16


class Tables:
    """Rows for `derived` rules are left for compiled code to fill."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._layout = settings, settings.world.record_layout()
        self._fields, spreads, count = own_fields(self._layout), settings.all_spreads, settings.count
        middle = np.zeros(self._layout.own_size)
        for path, (kind, row) in self._fields.items():
            if set(scalars_of(kind)) == {float}:
                middle[row : row + width(kind)] = list(flattened(functools.reduce(getattr, path, settings.world), kind))

        lists = {path: spread for path, spread in spreads.items() if not spread.is_drawn}
        self.nominal = block_table(count if lists else 1, len(middle))
        self.nominal[...] = middle.view(np.int64)[:, None]
        blocks, places = np.divmod(np.arange(count if lists else 0), BLOCK)
        for path, spread in lists.items():
            row = self._fields[path].row
            self.nominal.view(float)[blocks, row : row + width(spread.kind), places] = spread.rows

        # For each number that is drawn: its row in the table, which of an episode's draws it takes, and its range.
        draws = [
            (row + k, _first_draw(path) + k * (not spread.scales), *spread.rows[:, k])
            for path, spread in spreads.items()
            for row in [self._fields[path].row] * spread.is_drawn
            for k in range(width(spread.kind))
        ]
        columns = np.array(draws).reshape(-1, 4)
        self.drawn_rows, self.drawn_ranges = columns[:, :2].astype(np.int64), columns[:, 2:].copy()
        self.lots = np.zeros(count if draws else 0, np.uint64)  # Each episode's stream of draws; 0 until it has one.
        self.actual = block_table(count, len(middle)) if draws else self.nominal
        self.actual[...] = self.nominal

    def row_of(self, name: str) -> int | None:
        """The tables' row for an option that can vary. One inside another is named as in "vehicle.mass"."""
        own = self._fields.get(tuple(name.split(".")))
        return own.row if own else None

    def may_be_set(self, row: Any) -> bool:
        """Whether any env can have something other than 0 in this row."""
        return bool(np.count_nonzero(self.actual[:, row]) or row in self.drawn_rows[:, 0].tolist())

    def __getitem__(self, index: int) -> Any:
        """Env `index`'s `w`, for Python."""
        if not self._settings.all_spreads:
            return self._settings.world
        actual, nominal = (
            table[index // BLOCK % len(table), :, index % BLOCK] for table in (self.actual, self.nominal)
        )
        return _View(self._settings.world, self._layout, actual, nominal)

    def column(self, path: Path) -> Any:
        """Every env's actual value."""
        return column_in(self.actual, self._fields[path].row, self._fields[path].kind, self._settings.count)


class _View:
    def __init__(self, shared: Any, layout: Layout, actual: Words, nominal: Words) -> None:
        vars(self).update(_shared=shared, _layout=layout, _actual=actual, _nominal=nominal)

    def __getattr__(self, name: str) -> Any:
        layout = self._layout
        if name == "nominal":
            return _View(self._shared, layout, self._nominal, self._nominal)
        if name not in layout.own_offsets:
            return getattr(self._shared, name)
        kind, row = layout.kinds[name], layout.own_offsets[name]
        if isinstance(kind, Layout):
            return _View(getattr(self._shared, name), kind, self._actual[row:], self._nominal[row:])
        return read_field(self._actual[row:], kind)

    def __setattr__(self, name: str, value: Any) -> None:
        write_field(self._actual[self._layout.own_offsets[name] :], self._layout.kinds[name], value)


def deriver(world: Options) -> Rule:
    """A rule that works out all of one env's `derived` rules, each after those that it reads."""
    methods = dict(_derived_rules(world, "w"))
    statements = [f"{target} = rule_{k}({target.rpartition('.')[0]})" for k, target in enumerate(methods)]
    return generated("w", statements, **{f"rule_{k}": method for k, method in enumerate(methods.values())})


def _derived_rules(options: Options, owner: str) -> Iterator[tuple[str, Rule]]:
    for name, kind in options.record_layout().fields:
        if isinstance(kind, Layout) and kind.own_size:
            yield from _derived_rules(getattr(options, name), f"{owner}.{name}")
    rules = {name: member.method for name, member in options.deriveds().items() if member.is_rule}
    seen: set[Any] = set()

    def after_what_it_reads(function: Any) -> Iterator[tuple[str, Rule]]:
        if isinstance(function, FunctionType) and function not in seen:
            seen.add(function)
            for name in names_in(function.__code__):
                yield from after_what_it_reads(rules.get(name) or function.__globals__.get(name))
            yield from ((f"{owner}.{name}", rule) for name, rule in rules.items() if rule is function)

    for method in rules.values():
        yield from after_what_it_reads(method)
