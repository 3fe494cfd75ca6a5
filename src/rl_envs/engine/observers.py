"""Loops that write the observations of some of a block's envs, with their noise."""

import math
from typing import Any

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import generated, spliced
from rl_envs.compiler.layout import BLOCK
from rl_envs.compiler.memory import parameters_at
from rl_envs.compiler.rows import SIDE, room_maker, square_copier
from rl_envs.engine.outputs import add_noise, observer
from rl_envs.engine.record import part_name
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Rule


def observers(parts: list[Part], state_at: Rule, vectorised: bool) -> Rule:
    """A rule for `(b, report, block, begin, end)` that writes those envs' observations, as far as wanted."""
    loops, first_draw = {}, 0
    for k, part in enumerate(parts):
        loops[part_name(k)] = _observe_envs(part, state_at, first_draw, vectorised)
        first_draw += 2 * math.prod(part.shape)
    statements = [f"if len(report.{p}): {p}(b, report.{p}, b.limits.{p}, block, begin, end)" for p in loops]
    return spliced(generated("b, report, block, begin, end", statements, **loops))


def _observe_envs(part: Part, state_at: Rule, first_draw: int, vectorised: bool) -> Rule:
    observe = observer(part.write, part.is_filled, part.is_discrete)

    width = math.prod(part.shape)
    make_columns, copy_squares = room_maker(BLOCK, width), square_copier(width)

    @spliced
    def through_columns(b: Any, rows: Any, limits: Any, block: int, begin: int, end: int) -> None:
        columns = make_columns(rows)
        for place in range(begin, end):
            observe(state_at(b, block, place), parameters_at(b, block, place), columns, place, limits)
        for place in range(begin, end - SIDE + 1, SIDE):
            copy_squares(columns, place, rows, block * BLOCK + place)
        for place in range(end - (end - begin) % SIDE, end):
            for k in range(width):
                rows[unsigned(block * BLOCK + place), unsigned(k)] = columns[unsigned(place), unsigned(k)]

    @spliced
    def directly(b: Any, rows: Any, limits: Any, block: int, begin: int, end: int) -> None:
        for place in range(begin, end):
            observe(state_at(b, block, place), parameters_at(b, block, place), rows, block * BLOCK + place, limits)

    # LLVM stores rows of up to eight numbers well by itself, and longer ones one number at a time.
    exactly = through_columns if vectorised and part.columns and not part.is_filled and width > SIDE else directly

    @spliced
    def with_any_noise(b: Any, rows: Any, limits: Any, block: int, begin: int, end: int) -> None:
        exactly(b, rows, limits, block, begin, end)
        for place in range(begin, end if len(limits.noise) else begin):
            parameters = b.actual[min(block, len(b.actual) - 1), :, place]
            add_noise(state_at(b, block, place), rows[block * BLOCK + place], limits, parameters, first_draw)

    return with_any_noise if part.columns else exactly
