"""The processor's driver. It runs each stage of an episode as a loop over a block of envs, which LLVM vectorises.

One compiled function serves single envs and batches alike.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from rl_envs.compiler.instructions import lowest_bit, unsigned
from rl_envs.compiler.jit import compile_for, generated, rule, spliced
from rl_envs.compiler.layout import BLOCK, Bits, Layout
from rl_envs.compiler.memory import copy_to_stack, either, parameters_at, prefetch
from rl_envs.compiler.rows import room_maker
from rl_envs.engine.actions import action_checker, action_getter
from rl_envs.engine.episode import as_procedure, driver_for, episode_logic, finish_step, start_of
from rl_envs.engine.observers import observers
from rl_envs.engine.outputs import report_info
from rl_envs.engine.record import (
    ADVANCE,
    BEGIN,
    CHECK,
    DRAW,
    FINISH,
    FORCES,
    PAUSE,
    REPORT,
    RESET,
    choose,
    connector,
    report_names,
)
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Phases, Rule, When
from rl_envs.spec.state import state_layout
from rl_envs.spec.world import World


class Kernel(NamedTuple):
    # (record, job, first env, end) -> an env whose step is refused, or −1. All but FORCES start at a block's first.
    run: Callable[[Any, int, int, int], int]
    choose: Callable[..., None]


def build_kernel(world: World, parts: list[Part], layout: Layout) -> Kernel:
    kinds = layout.kinds["ports"].kinds
    return Kernel(
        compile_for(driver_for(_driver, world, parts, layout), layout, int, int, int),
        compile_for(choose, layout, kinds["chosen"], kinds["starts"], kinds["start_lengths"]),
    )


@functools.cache
def build_connector(layout: Layout, parts: tuple[int, ...]) -> Callable[..., None]:
    """A function of (record, actions, narrow actions, rewards, *those parts, flags, numbers)."""
    kinds, wanted = layout.kinds["ports"].kinds, report_names(parts)
    outputs = (kinds["now"].kinds[name] for name in wanted)
    others = kinds["actions"], kinds["narrow_actions"], kinds["rewards"]
    return compile_for(connector(kinds["now"], wanted), layout, *others, *outputs)


def _driver(world: World, parts: list[Part]) -> Rule:
    rules, axes = world.rules(), len(world.actions()) * world.continuous_actions()
    state_at, substeps, begin_step, draw_again, draw_next, restart = episode_logic(world)
    block_words, action_size = state_layout(rules.state).size * BLOCK, max(axes, 1)
    prepare, forces, advance, judge = (
        _in_turn(phases, state_at) for phases in (rules.prepare, rules.forces, rules.advance, rules.judge)
    )
    action_of, first_refused, make_room = action_getter(axes), action_checker(axes), room_maker(BLOCK * action_size)
    observe = observers(parts, state_at, vectorised=True)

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
        due, p = unsigned(0), b.ports
        for place in range(end):
            s, env = state_at(b, block, place), unsigned(block * BLOCK + place)
            p.rewards[env], p.terminated[env], p.truncated[env], is_due = finish_step(s, b.step_limit, b.same_step)
            due = unsigned(due | unsigned(is_due) << unsigned(place))
        return due

    @spliced
    def begin_steps(b: Any, block: int, end: int) -> None:
        # One loop reads both kinds of action from the same place, so that `act` is compiled once.
        actions, first = make_room(b.ports.actions), block * BLOCK * action_size
        for k in range(end * action_size if len(b.ports.narrow_actions) else 0):
            actions[unsigned(k)] = b.ports.narrow_actions[unsigned(first + k)]
        actions = actions if len(b.ports.narrow_actions) else b.ports.actions[first:]
        for place in range(end):
            begin_step(state_at(b, block, place), parameters_at(b, block, place), action_of(actions, place))

    @spliced
    def first_ended(b: Any, first: int, last: int) -> int:
        for env in range(first, last):
            if state_at(b, unsigned(env) // unsigned(BLOCK), unsigned(env) % unsigned(BLOCK)).ended:
                return env
        return -1

    @spliced
    def begin_episodes(b: Any, block: int, due: Bits, takes_starts: bool) -> None:
        while due:
            first, end, rest = _next_run(due)
            if takes_starts and len(b.ports.starts) > 1:  # A run shares one start, so that it can be vectorised.
                end, rest = first + 1, unsigned(due & (due - unsigned(1)))
            start, due = start_of(b.ports, block * BLOCK + first, takes_starts), rest
            for place in range(first, end if len(b.lots) else first):
                draw_next(b, block, place)
            for place in range(first, end):
                restart(state_at(b, block, place), parameters_at(b, block, place), start)
            for place in range(first, end if len(b.restarted) else first):
                b.restarted[block * BLOCK + place] = True

    def run(record: Any, job: int, first: int, last: int) -> int:
        b = copy_to_stack(record)
        refused: int = first_refused(b, b.ports, first, last) if job & CHECK else -1
        if refused < 0 and job & CHECK and b.must_reset:
            refused = first_ended(b, first, last)
        if refused >= 0:
            return refused
        for block in range(first // BLOCK, (last + BLOCK - 1) // BLOCK):
            begin, end = max(first - block * BLOCK, 0), min(last - block * BLOCK, BLOCK)
            for place in range(end if job & DRAW else 0):
                draw_again(b, block, place)
            if job & BEGIN:
                begin_steps(b, block, end)
                prepare(b, block, 0, end)
            if job & FORCES:
                run_substeps(b, block, begin, end, job, block * BLOCK + end == last)
            due = _chosen(b.ports, block, end) if job & RESET else unsigned(0)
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
                report = either(lap == 1, b.ports.now, b.ports.final)
                while unseen:
                    begin, stop, unseen = _next_run(unseen)
                    observe(b, report, block, begin, stop)
                    report_info(b, report.flags, report.numbers, block, begin, stop)
        return -1

    return run


@rule
def _everyone(count: int) -> Bits:
    """A bit for each of the first envs of a block. Finding the few that are set mispredicts only once."""
    return unsigned(unsigned(-1) >> unsigned(BLOCK - count))


@rule
def _chosen(ports: Any, block: int, end: int) -> Bits:
    chosen = unsigned(0)
    for place in range(end if len(ports.chosen) else 0):
        chosen = unsigned(chosen | unsigned(ports.chosen[unsigned(block * BLOCK + place)]) << unsigned(place))
    return chosen if len(ports.chosen) else _everyone(end)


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
