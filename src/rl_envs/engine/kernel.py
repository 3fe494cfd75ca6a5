"""Builds the one compiled function that resets and steps lanes, for single envs and batches alike."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from rl_envs.engine.chance import advanced, noise, scramble
from rl_envs.engine.jit import COMPILING, compile_for, rule, spliced
from rl_envs.engine.layout import BLOCK, Array, Layout, Numbers, layout_of
from rl_envs.engine.maths import clip, lowest_bit, unsigned
from rl_envs.engine.records import copy_to_stack, lane_arrays, lane_reader, prefetch, store_row, wipe
from rl_envs.engine.world import Phases, Rule, Rules, When

# A job is a sum of these. Outside physics runs between ACT and JUDGE.
CHECK, ACT, FORCES, ADVANCE, JUDGE = (1 << bit for bit in range(5))
RESET, MASKED, FROM_START = (1 << bit for bit in range(5, 8))  # The last two qualify the first.
STEP = ACT | FORCES | ADVANCE | JUDGE

DISCRETE, ANY_LENGTH = 0, -1
PORTS = ("actions", "observations", "rewards", "flags", "numbers")
CONNECTED_LATER = (*PORTS, "terminated", "truncated", "start")
TERMINATED, TRUNCATED, FIRST_INFO_FLAG = range(3)  # Rows of `flags`.


class Kernel(NamedTuple):
    layout: Layout  # Of the batch record that these functions take.
    run: Callable[[Any, int, int, int], int]  # (batch, job, first lane, end) -> a refused lane, or −1.
    connect: Callable[..., None]  # (batch, *PORTS)
    set_start: Callable[..., None]  # (batch, start)


def _batch_layout(state: Layout, constants: Layout, axes: int, columns: int) -> Layout:
    fields = {
        "world": constants,
        "words": Array("int64", 3),
        "floats": Array("float64", 3),  # The same memory as `words`.
        "arrays": lane_arrays(state),
        "step_limit": int,
        "action_count": int,
        "info_flags": Array("int64"),  # The words that `info` reports.
        "info_numbers": Array("int64"),
        "low": Numbers(columns) if columns > 0 else Array("float32"),  # The observation space's bounds.
        "high": Numbers(columns) if columns > 0 else Array("float32"),
        "noise": Array("float64"),  # Each column's standard deviation, or empty.
        "reset_mask": Array("bool"),
        "start": Array("float64"),
        "actions": Array("float64" if axes else "int64"),
        "observations": Array("int64") if columns == DISCRETE else Array("float32", 2),
        "rewards": Array("float64"),
        "flags": Array("bool", 2),
        "numbers": Array("float64", 2),
        # Rows of `flags`. LLVM needs far fewer overlap checks when it does not know that.
        "terminated": Array("bool"),
        "truncated": Array("bool"),
    }
    return Layout(tuple(fields.items()))


def _connect(b: Any, actions: Any, observations: Any, rewards: Any, flags: Any, numbers: Any) -> None:
    b.actions, b.observations, b.rewards, b.flags, b.numbers = actions, observations, rewards, flags, numbers
    b.terminated, b.truncated = flags[TERMINATED], flags[TRUNCATED]


def _set_start(b: Any, start: Any) -> None:
    b.start = start


@rule
def _no_phases(b: Any, block: int, begin: int, end: int) -> None:
    pass


@rule
def _no_noise(b: Any, s: Any, lane: int) -> None:
    pass


def _over_lanes(phases: Phases, lane_at: Rule) -> Rule:
    """Each phase in turn, each as its own loop over the places `begin` to `end` of a block."""
    if not phases:
        return _no_phases
    earlier, last = _over_lanes(phases[:-1], lane_at), phases[-1]
    phase = last.phase if isinstance(last, When) else last
    wanted = spliced(last.wanted if isinstance(last, When) else lambda w: True)

    @spliced
    def run_phases(b: Any, block: int, begin: int, end: int) -> None:
        earlier(b, block, begin, end)
        if wanted(b.world):
            for place in range(begin, end):
                phase(lane_at(b, block, place), b.world)

    return run_phases


def _action_reader(axes: int, count: int) -> Rule:
    """A rule that gives a lane's first `count` action values, clipped, as a tuple."""
    if count == 0:
        return rule(lambda actions, lane: ())
    earlier = _action_reader(axes, count - 1)

    @rule
    def read(actions: Any, lane: int) -> Any:
        return earlier(actions, lane) + (clip(actions[unsigned(lane * axes + count - 1)], -1.0, 1.0),)  # noqa: RUF005

    return read


@rule
def _discrete_action(actions: Any, lane: int) -> Any:
    return int(actions[unsigned(lane)])


def _action_checker(axes: int) -> Rule:
    size = max(axes, 1)

    @rule
    def first_refused(b: Any, first: int, end: int) -> int:
        # Counting vectorises and searching does not, so search only when the count says to.
        refused = 0
        for k in range(first * size, end * size):
            refused += not is_valid(b.actions[unsigned(k)], b.action_count)
        for k in range(first * size, end * size if refused else 0):
            if not is_valid(b.actions[k], b.action_count):
                return k // size
        return -1

    is_valid = _is_finite if axes else _is_in_range
    return first_refused


@rule
def _is_finite(action: float, count: int) -> bool:
    return abs(action) < math.inf


@rule
def _is_in_range(action: int, count: int) -> bool:
    return unsigned(action) < unsigned(count)


def _store_row_in_python(rows: Any, row: int, values: Any, low: Any, high: Any) -> None:
    rows[row] = [clip(*numbers) for numbers in zip(values, low.tolist(), high.tolist(), strict=True)]


def _observer(observe: Rule, columns: int) -> Rule:
    store = store_row if COMPILING else _store_row_in_python

    @spliced
    def write_number(b: Any, s: Any, lane: int) -> None:
        b.observations[unsigned(lane)] = observe(s, b.world)

    @spliced
    def write_tuple(b: Any, s: Any, lane: int) -> None:
        store(b.observations, lane, observe(s, b.world), b.low, b.high)

    @spliced
    def write_row(b: Any, s: Any, lane: int) -> None:
        observe(s, b.world, b.observations[unsigned(lane)])

    return {DISCRETE: write_number, ANY_LENGTH: write_row}.get(columns, write_tuple)


@rule
def _add_noise(b: Any, s: Any, lane: int) -> None:
    row, first, second = b.observations[lane], 0.0, 0.0
    for k in range(len(b.noise)):
        first, second = noise(s, k) if k % 2 == 0 else (second, 0.0)
        row[k] = clip(row[k] + b.noise[k] * first, float(b.low[k]), float(b.high[k]))


@rule
def _finish_step(b: Any, s: Any, lane: int) -> bool:
    """Reports a lane's step, unless its episode had already ended: that lane is due a reset instead."""
    live, i = not s.ended, unsigned(lane)
    terminated, truncated = live & s.terminated, live & (s.truncated | (s.steps >= b.step_limit))
    reward = s.reward
    s.total_reward += reward
    s.ended = terminated | truncated
    b.rewards[i] = reward if live else 0.0
    b.terminated[i], b.truncated[i] = terminated, truncated
    return not live


@rule
def _report_info(b: Any, block: int, begin: int, end: int) -> None:
    for row in range(len(b.info_flags)):
        word = unsigned(b.info_flags[row])
        for place in range(begin, end):
            value = b.words[unsigned(block), word, unsigned(place)] != 0
            b.flags[FIRST_INFO_FLAG + row, unsigned(block * BLOCK + place)] = value
    for row in range(len(b.info_numbers)):
        word = unsigned(b.info_numbers[row])
        for place in range(begin, end):
            b.numbers[row, unsigned(block * BLOCK + place)] = b.floats[unsigned(block), word, unsigned(place)]


@functools.cache
def build_kernel(rules: Rules, constants: Layout, axes: int, columns: int) -> Kernel:
    """`axes` and `columns` are the lengths of an action and an observation, or one of the codes above."""
    state = layout_of(rules.state)
    block_words = state.size * BLOCK
    lane_at = lane_reader(state) if COMPILING else lambda b, block, place: b.lanes[block * BLOCK + place]
    local_copy = copy_to_stack if COMPILING else lambda batch: batch
    clear = wipe if COMPILING else lambda s: s.wipe()
    fetch = prefetch if COMPILING else lambda array, index: None
    reset, act = rules.reset, rules.act
    prepare, forces, advance, judge = (
        _over_lanes(phases, lane_at) for phases in (rules.prepare, rules.forces, rules.advance, rules.judge)
    )
    substeps = spliced((lambda w: w.substeps) if "substeps" in constants.kinds else lambda w: 1)
    action_of = _action_reader(axes, axes) if axes else _discrete_action
    first_refused = _action_checker(axes)

    observe_lane = _observer(rules.observe, columns)
    add_noise = _no_noise if columns == DISCRETE else _add_noise

    def run(batch: Any, job: int, first: int, last: int) -> int:
        b = local_copy(batch)
        refused: int = first_refused(b, first, last) if job & CHECK else -1
        if refused >= 0:
            return refused
        for block in range(first // BLOCK, (last + BLOCK - 1) // BLOCK):
            base = block * BLOCK
            begin, end = max(first - base, 0), min(last - base, BLOCK)
            if job & ACT:
                for place in range(begin, end):
                    s = lane_at(b, block, place)
                    s.steps += 1
                    s.reward = 0.0
                    act(s, b.world, action_of(b.actions, base + place))
                prepare(b, block, begin, end)
            rounds = substeps(b.world) if job & ADVANCE else (job & FORCES) // FORCES
            for substep in range(rounds):
                if rounds > 1 and base + BLOCK < last:  # Load the next block while this one computes.
                    for line in range(substep, block_words // 8, rounds):
                        fetch(b.words, (block + 1) * block_words + 8 * line)
                forces(b, block, begin, end)
                if job & ADVANCE:
                    advance(b, block, begin, end)

            due = unsigned(0)  # A bit for each lane to reset: finding them then mispredicts only once.
            if job & JUDGE:
                judge(b, block, begin, end)
                for place in range(begin, end):
                    had_ended = _finish_step(b, lane_at(b, block, place), base + place)
                    due = unsigned(due | unsigned(had_ended) << unsigned(place))
            elif job & MASKED:
                for place in range(begin, end):
                    due = unsigned(due | unsigned(b.reset_mask[unsigned(base + place)]) << unsigned(place))
            elif job & RESET:
                due = unsigned(1)
            start = b.start[: len(b.start) if job & FROM_START else 0]
            while due:
                lowest = lowest_bit(due)
                due = unsigned(due & (due - unsigned(1)))
                for place in range(lowest, lowest + 1 if job & (JUDGE | MASKED) else end):
                    s = lane_at(b, block, place)
                    clear(s)
                    s.episodes = advanced(s.episodes, 1)
                    s.random = scramble(s.episodes)
                    reset(s, b.world, start)

            if job & (JUDGE | RESET):
                for place in range(begin, end):
                    observe_lane(b, lane_at(b, block, place), base + place)
                for place in range(begin, end if len(b.noise) else 0):
                    add_noise(b, lane_at(b, block, place), base + place)
                _report_info(b, block, begin, end)
        return -1

    layout = _batch_layout(state, constants, axes, columns)
    return Kernel(
        layout,
        compile_for(run, layout, int, int, int, salt=state.description),
        compile_for(_connect, layout, *(layout.kinds[port] for port in PORTS)),
        compile_for(_set_start, layout, layout.kinds["start"]),
    )
