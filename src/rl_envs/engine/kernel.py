"""Builds the one compiled function that resets and steps lanes, for single envs and batches alike."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from rl_envs.engine.actions import action_checker, action_getter
from rl_envs.engine.batch import DISCRETE, PORTS, batch_layout, connect, set_start
from rl_envs.engine.chance import advanced, scramble
from rl_envs.engine.intrinsics import copy_to_stack, lane_reader, prefetch, wipe
from rl_envs.engine.jit import compile_for, rule, spliced
from rl_envs.engine.layout import BLOCK, Layout, layout_of
from rl_envs.engine.maths import lowest_bit, unsigned
from rl_envs.engine.outputs import add_noise, finish_step, no_noise, observer, report_info
from rl_envs.engine.world import Phases, Rule, Rules, When

# A job is a sum of these. Outside physics runs between ACT and JUDGE.
CHECK, ACT, FORCES, ADVANCE, JUDGE = (1 << bit for bit in range(5))
# The others qualify RESET. IN_PLACE says that the outputs already hold the lanes outside the mask.
RESET, MASKED, FROM_START, IN_PLACE = (1 << bit for bit in range(5, 9))
STEP = ACT | FORCES | ADVANCE | JUDGE


class Kernel(NamedTuple):
    layout: Layout  # Of the batch record that these functions take.
    # (batch, job, first lane, end) -> a refused lane, or −1. JUDGE and RESET start at a block's first lane.
    run: Callable[[Any, int, int, int], int]
    connect: Callable[..., None]  # (batch, *PORTS)
    set_start: Callable[..., None]  # (batch, start)


@rule
def _no_phases(b: Any, block: int, begin: int, end: int) -> None:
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


def build_kernel(rules: Rules, constants: Layout, axes: int, columns: int) -> Kernel:
    """`axes` and `columns` are the lengths of an action and an observation, or DISCRETE or ANY_LENGTH."""
    state = layout_of(rules.state)
    layout = batch_layout(state, constants, axes, columns)
    return Kernel(
        layout,
        compile_for(_runner(rules, constants, axes, columns), layout, int, int, int, salt=state.description),
        compile_for(connect, layout, *(layout.kinds[port] for port in PORTS)),
        compile_for(set_start, layout, layout.kinds["start"]),
    )


@functools.cache
def _runner(rules: Rules, constants: Layout, axes: int, columns: int) -> Rule:
    state = layout_of(rules.state)
    block_words = state.size * BLOCK
    lane_at = lane_reader(state)
    reset, act = rules.reset, rules.act
    prepare, forces, advance, judge = (
        _over_lanes(phases, lane_at) for phases in (rules.prepare, rules.forces, rules.advance, rules.judge)
    )
    substeps = spliced((lambda w: w.substeps) if "substeps" in constants.kinds else lambda w: 1)
    action_of = action_getter(axes)
    first_refused = action_checker(axes)
    observe_lane = observer(rules.observe, columns)
    disturb = no_noise if columns == DISCRETE else add_noise

    def run(batch: Any, job: int, first: int, last: int) -> int:
        b = copy_to_stack(batch)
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
                        prefetch(b.words, (block + 1) * block_words + 8 * line)
                forces(b, block, begin, end)
                if job & ADVANCE:
                    advance(b, block, begin, end)

            due = unsigned(0)  # A bit for each lane to reset: finding them then mispredicts only once.
            if job & JUDGE:
                judge(b, block, begin, end)
                for place in range(begin, end):
                    had_ended = finish_step(b, lane_at(b, block, place), base + place)
                    due = unsigned(due | unsigned(had_ended) << unsigned(place))
            elif job & MASKED:
                for place in range(begin, end):
                    due = unsigned(due | unsigned(b.reset_mask[unsigned(base + place)]) << unsigned(place))
            elif job & RESET:
                due = unsigned(1)  # One run, from the first lane to the end, which can be vectorised.
            unseen = due if job & IN_PLACE else unsigned(1 if job & (JUDGE | RESET) else 0)
            start = b.start[: len(b.start) if job & FROM_START else 0]
            while due:
                lowest = lowest_bit(due)
                due = unsigned(due & (due - unsigned(1)))
                for place in range(lowest, lowest + 1 if job & (JUDGE | MASKED) else end):
                    s = lane_at(b, block, place)
                    wipe(s)
                    s.episodes = advanced(s.episodes, 1)
                    s.random = scramble(s.episodes)
                    reset(s, b.world, start)

            while unseen:  # Likewise one run, or each new episode by itself.
                lowest = lowest_bit(unseen)
                unseen = unsigned(unseen & (unseen - unsigned(1)))
                stop = lowest + 1 if job & IN_PLACE else end
                for place in range(lowest, stop):
                    observe_lane(b, lane_at(b, block, place), base + place)
                for place in range(lowest, stop if len(b.noise) else 0):
                    disturb(b, lane_at(b, block, place), base + place)
                report_info(b, block, lowest, stop)
        return -1

    return run
