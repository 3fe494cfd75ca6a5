"""Writes one env's observation, and a block's `info`."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.captures import is_ours
from rl_envs.compiler.errors import RuleError, place_of, place_of_return
from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.intrinsics import result_checker, row_writer
from rl_envs.compiler.jit import rule, spliced
from rl_envs.compiler.layout import BLOCK, Layout, width
from rl_envs.engine.episode import as_procedure
from rl_envs.engine.parameters import Tables
from rl_envs.engine.record import FIRST_INFO_FLAG
from rl_envs.maths.chance import advanced, normals_at, scramble
from rl_envs.maths.scalars import clip
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Rule
from rl_envs.spec.settings import Settings
from rl_envs.spec.world import World


class InfoPlan:
    """Which words of the state `info` reports, and which rows of a report each field fills."""

    def __init__(self, state: Layout, world: World) -> None:
        self.flag_words: list[int] = []
        self.number_words: list[int] = []
        self.flag_rows: list[tuple[str, int]] = []
        self.number_rows: list[tuple[str, int | slice]] = []
        self.table_rows: list[tuple[str, int]] = []  # These rows hold whole numbers, which pick from `tables`.
        self.tables: dict[str, NDArray[Any]] = {}
        looked_up = world.info_tables()
        for name in world.info():
            field = looked_up[name][0] if name in looked_up else world.info_fields.get(name, name)
            kind, word, row = state.kinds[field], state.offsets[field], len(self.number_words)
            if name in looked_up:
                self.table_rows.append((name, row))
                self.number_words.append(word)
            elif kind is bool:
                self.flag_rows.append((name, FIRST_INFO_FLAG + len(self.flag_words)))
                self.flag_words.append(word)
            else:
                self.number_rows.append((name, row if kind is float else slice(row, row + width(kind))))
                self.number_words += range(word, word + width(kind))

    def take_tables(self, world: World) -> None:
        self.tables.update({name: table for name, (_, table) in world.info_tables().items()})


def limits_of(part: Part, settings: Settings, tables: Tables) -> SimpleNamespace:
    """A part's bounds and noise, as the record holds them."""
    levels = [0.0 if isinstance(column.noise, str) else column.noise for column in part.columns]
    named = {column.noise: tables.row_of(column.noise) for column in part.columns if isinstance(column.noise, str)}
    if unknown := [name for name, row in named.items() if row is None]:
        raise RuleError(place_of(settings.world.columns), f"the noise {unknown[0]!r} is not one of the float options")
    is_noisy = any(levels) or any(map(tables.may_be_set, named.values()))
    rows: list[Any] = [named.get(str(column.noise), -1) for column in part.columns]
    sizes = [column.size * is_noisy for column in part.columns]
    low, high = (b if part.is_filled else np.resize(b, math.prod(part.shape)).tolist() for b in (part.low, part.high))
    return SimpleNamespace(low=low, high=high, noise=np.repeat(levels, sizes), noise_rows=np.repeat(rows, sizes))


def observer(write: Rule, is_filled: bool, is_discrete: bool) -> Rule:
    """A rule for `(s, w, rows, env, limits)` that writes one part of an observation into its row."""
    author = getattr(write, "part_of", write)
    place, is_checked = place_of_return(author), not is_ours(author)
    write_row, an_int = row_writer(place), result_checker(place, "an int")
    fill: Any = as_procedure(write, "s, w, out") if is_filled else None

    def return_an_int(s: Any, w: Any, rows: Any, env: int, limits: Any) -> None:
        rows[unsigned(env)] = value = an_int(write(s, w))
        if is_checked and not limits.low[0] <= value <= limits.high[0]:
            raise RuleError(place, "it returns a number that is outside its Discrete space")

    def return_numbers(s: Any, w: Any, rows: Any, env: int, limits: Any) -> None:
        write_row(rows, env, write(s, w), limits.low, limits.high)

    def fill_an_array(s: Any, w: Any, rows: Any, env: int, limits: Any) -> None:
        fill(s, w, rows[unsigned(env)])
        if is_checked:
            _clip_in_place(rows[env].flat, limits.low, limits.high)

    return spliced(fill_an_array if is_filled else return_an_int if is_discrete else return_numbers)


@rule
def _clip_in_place(numbers: Any, low: Any, high: Any) -> None:
    for k in range(len(numbers)):
        least, most = low[min(k, len(low) - 1)], high[min(k, len(low) - 1)]
        if not least <= numbers[k] <= most:
            numbers[k] = clip(numbers[k], least, most)


@rule
def add_noise(s: Any, row: Any, limits: Any, parameters: Any, first_draw: int) -> None:
    """The noise is fixed by the episode and the step. It draws nothing, so looking twice shows the same thing."""
    stream, first, second = scramble(advanced(scramble(s.episodes), s.steps + 1)), 0.0, 0.0
    for k in range(len(limits.noise)):
        first, second = normals_at(advanced(stream, first_draw + 2 * k)) if k % 2 == 0 else (second, 0.0)
        level = limits.noise[k] + (parameters[limits.noise_rows[k]] if limits.noise_rows[k] >= 0 else 0.0)
        bound = min(k, len(limits.low) - 1)
        row[k] = clip(row[k] + level * first, limits.low[bound], limits.high[bound])


@rule
def report_info(b: Any, flags: Any, numbers: Any, block: int, begin: int, end: int) -> None:
    for row in range(len(b.info_flags)):
        word = unsigned(b.info_flags[row])
        for place in range(unsigned(begin), unsigned(end)):
            value = b.words[unsigned(block), word, place] != 0
            flags[FIRST_INFO_FLAG + row, unsigned(block * BLOCK) + place] = value
    for row in range(len(b.info_numbers)):
        word = unsigned(b.info_numbers[row])
        for place in range(unsigned(begin), unsigned(end)):
            numbers[row, unsigned(block * BLOCK) + place] = b.floats[unsigned(block), word, place]
