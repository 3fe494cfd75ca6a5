"""The processor's driver. It runs each stage of an episode as a loop over a block of envs, which LLVM vectorises.

One compiled function serves single envs and batches alike.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from rl_envs.compiler.instructions import lowest_bit, unsigned
from rl_envs.compiler.intrinsics import copy_to_stack, parameters_at, prefetch, state_reader
from rl_envs.compiler.jit import compile_for, generated, rule, spliced
from rl_envs.compiler.layout import BLOCK, Bits, Layout
from rl_envs.compiler.rows import SIDE, column_maker, square_copier
from rl_envs.engine.actions import action_checker, action_getter
from rl_envs.engine.episode import as_procedure, drawn, episode_logic, finish_step, lot_of, next_episode
from rl_envs.engine.outputs import add_noise, observer, report_info
from rl_envs.engine.parameters import deriver
from rl_envs.engine.record import choose, connector, part_name, record_layout
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Phases, Rule, When
from rl_envs.spec.state import state_layout
from rl_envs.spec.world import World

# The stages, in their order. A job is a sum of them, so that outside physics can run between BEGIN and FINISH.
CHECK, DRAW, BEGIN, FORCES, ADVANCE, FINISH, RESET, REPORT = (1 << bit for bit in range(8))
STEP = BEGIN | FORCES | ADVANCE | FINISH | REPORT
PAUSE = REPORT << 1  # Stops after the final reports, so that pictures can be taken before any episode is replaced.


class Kernel(NamedTuple):
    layout: Layout  # Of the record that these functions take.
    # (record, job, first env, end) -> an env whose action is refused, or −1. All but FORCES start at a block's first.
    run: Callable[[Any, int, int, int], int]
    choose: Callable[..., None]


_drivers: dict[Any, Rule] = {}


def build_kernel(world: World, parts: list[Part]) -> Kernel:
    layout = record_layout(state_layout(world.rules().state), world.record_layout(), parts, world.continuous_actions())
    key = (type(world), world.rules(), layout, len(world.actions()) * world.continuous_actions())
    if key not in _drivers:
        _drivers[key] = _driver(world, parts)
    kinds = layout.kinds
    return Kernel(
        layout,
        compile_for(_drivers[key], layout, int, int, int),
        compile_for(choose, layout, kinds["chosen"], kinds["starts"], kinds["start_lengths"]),
    )


@functools.cache
def build_connector(layout: Layout, parts: tuple[int, ...]) -> Callable[..., None]:
    """A function of (record, actions, rewards, *those parts, flags, numbers)."""
    kinds, wanted = layout.kinds, (*map(part_name, parts), "flags", "numbers")
    outputs = (kinds["now"].kinds[name] for name in wanted)
    return compile_for(connector(kinds["now"], wanted), layout, kinds["actions"], kinds["rewards"], *outputs)


def _driver(world: World, parts: list[Part]) -> Rule:
    rules, axes = world.rules(), len(world.actions()) * world.continuous_actions()
    state_at, block_words = state_reader(state_layout(rules.state)), state_layout(rules.state).size * BLOCK
    (begin_step, restart), derive = episode_logic(rules), deriver(world)
    prepare, forces, advance, judge = (
        _in_turn(phases, state_at) for phases in (rules.prepare, rules.forces, rules.advance, rules.judge)
    )
    substeps = spliced((lambda w: w.substeps) if "substeps" in world.record_layout().kinds else lambda w: 1)
    action_of, first_refused, observe = action_getter(axes), action_checker(axes), _observers(parts, state_at)

    @spliced
    def run_substeps(b: Any, block: int, begin: int, end: int, job: int, is_last_block: bool) -> None:
        rounds = substeps(b.world) if job & ADVANCE else 1
        for substep in range(rounds):
            if rounds > 1 and not is_last_block:  # Load the next block while this one computes.
                for pair in range(substep, block_words // 16, rounds):
                    prefetch(b.words, (block + 1) * block_words + 16 * pair)
                    prefetch(b.words, (block + 1) * block_words + 16 * pair + 8)
            forces(b, block, begin, end)
            if job & ADVANCE:
                advance(b, block, begin, end)

    @spliced
    def finish(b: Any, block: int, end: int) -> Bits:
        """Returns a bit for each env that is due a new episode."""
        due = unsigned(0)
        for place in range(end):
            s, env = state_at(b, block, place), unsigned(block * BLOCK + place)
            had_ended = s.ended
            b.rewards[env], b.terminated[env], b.truncated[env] = finish_step(s, b.step_limit)
            due = unsigned(due | unsigned(had_ended | (b.same_step & s.ended)) << unsigned(place))
        return due

    @rule
    def draw_options(b: Any, block: int, place: int) -> None:
        for k in range(len(b.drawn_rows)):
            lot, low, high = unsigned(b.lots[block * BLOCK + place]), b.drawn_ranges[k, 0], b.drawn_ranges[k, 1]
            b.actual[block, b.drawn_rows[k, 0], place] = drawn(lot, b.drawn_rows[k, 1], low, high)
        derive(parameters_at(b, block, place))

    @spliced
    def begin_episodes(b: Any, block: int, due: Bits, takes_starts: bool) -> None:
        while due:
            first, end, rest = _next_run(due)
            if takes_starts and len(b.starts) > 1:  # A run shares one start, so that it can be vectorised.
                end, rest = first + 1, unsigned(due & (due - unsigned(1)))
            row, due = unsigned(min(block * BLOCK + first, len(b.starts) - 1)), rest
            start = b.starts[row][: b.start_lengths[row] if takes_starts else 0]
            for place in range(first, end if len(b.lots) else first):
                b.lots[block * BLOCK + place] = lot_of(next_episode(state_at(b, block, place)))
                draw_options(b, block, place)
            for place in range(first, end):
                restart(state_at(b, block, place), parameters_at(b, block, place), start)
            for place in range(first, end if len(b.restarted) else first):
                b.restarted[block * BLOCK + place] = True

    def run(record: Any, job: int, first: int, last: int) -> int:
        b = copy_to_stack(record)
        refused: int = first_refused(b, first, last) if job & CHECK else -1
        if refused >= 0:
            return refused
        for block in range(first // BLOCK, (last + BLOCK - 1) // BLOCK):
            begin, end = max(first - block * BLOCK, 0), min(last - block * BLOCK, BLOCK)
            for place in range(end if job & DRAW else 0):
                derive(parameters_at(b, block, place).nominal)
                if len(b.lots) and not b.lots[block * BLOCK + place]:  # A range has been set in mid-episode.
                    b.lots[block * BLOCK + place] = lot_of(state_at(b, block, place).episodes)
                draw_options(b, block, place)
            if job & BEGIN:
                for place in range(end):
                    action = action_of(b.actions, block * BLOCK + place)
                    begin_step(state_at(b, block, place), parameters_at(b, block, place), action)
                prepare(b, block, 0, end)
            if job & FORCES:
                run_substeps(b, block, begin, end, job, block * BLOCK + end == last)
            due = _chosen(b, block, end) if job & RESET else unsigned(0)
            if job & FINISH:
                judge(b, block, 0, end)
                due = finish(b, block, end)
            if not job & REPORT:
                continue
            # In same-step mode, the envs that have ended get a final report first. Both reports are one loop's laps,
            # so that `observe` is compiled once.
            for lap in range(0 if due and b.same_step and job & FINISH else 1, 1 if job & PAUSE else 2):
                if lap:
                    begin_episodes(b, block, due, job & RESET != 0)
                unseen = _everyone(end) if lap else due
                flags, numbers = (b.now.flags, b.now.numbers) if lap else (b.final.flags, b.final.numbers)
                while unseen:
                    begin, stop, unseen = _next_run(unseen)
                    observe(b, lap == 0, block, begin, stop)
                    report_info(b, flags, numbers, block, begin, stop)
        return -1

    return run


@rule
def _everyone(count: int) -> Bits:
    """A bit for each of the first envs of a block. Finding the few that are set mispredicts only once."""
    return unsigned(unsigned(-1) >> unsigned(BLOCK - count))


@rule
def _chosen(b: Any, block: int, end: int) -> Bits:
    chosen = unsigned(0)
    for place in range(end if len(b.chosen) else 0):
        chosen = unsigned(chosen | unsigned(b.chosen[unsigned(block * BLOCK + place)]) << unsigned(place))
    return chosen if len(b.chosen) else _everyone(end)


@rule
def _next_run(bits: Bits) -> tuple[int, int, Bits]:
    """Where the lowest run of set bits begins and ends, and the bits without it. A long run can be vectorised."""
    carried = unsigned(bits + (bits & unsigned(~bits + unsigned(1))))
    return lowest_bit(bits), lowest_bit(carried), unsigned(bits & carried)


def _in_turn(phases: Phases, state_at: Rule) -> Rule:
    loops = {f"phase_{k}": _over_envs(phase, state_at) for k, phase in enumerate(phases)}
    return spliced(generated("b, block, begin, end", [f"{name}(b, block, begin, end)" for name in loops], **loops))


def _over_envs(given: Rule | When, state_at: Rule) -> Rule:
    phase = as_procedure(given.phase if isinstance(given, When) else given, "s, w")
    wanted: Any = given.wanted if isinstance(given, When) else None

    @spliced
    def always(b: Any, block: int, begin: int, end: int) -> None:
        for place in range(begin, end):
            phase(state_at(b, block, place), parameters_at(b, block, place))

    @spliced
    def where_wanted(b: Any, block: int, begin: int, end: int) -> None:
        count = 0
        for place in range(begin, end if b.varies else begin + 1):
            count += bool(wanted(parameters_at(b, block, place)))
        for place in range(begin, end if count else begin):
            w = parameters_at(b, block, place)
            if wanted(w):
                phase(state_at(b, block, place), w)

    return always if wanted is None else where_wanted


def _observers(parts: list[Part], state_at: Rule) -> Rule:
    """A rule for `(b, is_final, block, begin, end)` that writes those envs' observations, as far as wanted."""
    loops, first_draw = {}, 0
    for k, part in enumerate(parts):
        loops[part_name(k)] = _observe_envs(part, state_at, first_draw)
        first_draw += 2 * math.prod(part.shape)
    statements = [
        f"if len(b.now.{p}): {p}(b, b.final.{p} if is_final else b.now.{p}, b.limits.{p}, block, begin, end)"
        for p in loops
    ]
    return spliced(generated("b, is_final, block, begin, end", statements, **loops))


def _observe_envs(part: Part, state_at: Rule, first_draw: int) -> Rule:
    observe = observer(part.write, part.is_filled, part.is_discrete)

    width = math.prod(part.shape)
    make_columns, copy_squares = column_maker(width), square_copier(width)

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
    exactly = through_columns if part.columns and not part.is_filled and width > SIDE else directly

    @spliced
    def with_any_noise(b: Any, rows: Any, limits: Any, block: int, begin: int, end: int) -> None:
        exactly(b, rows, limits, block, begin, end)
        for place in range(begin, end if len(limits.noise) else begin):
            parameters = b.actual[min(block, len(b.actual) - 1), :, place]
            add_noise(state_at(b, block, place), rows[block * BLOCK + place], limits, parameters, first_draw)

    return with_any_noise if part.columns else exactly
