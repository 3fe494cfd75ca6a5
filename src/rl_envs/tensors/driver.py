"""The driver for a GPU, which has a thread for each env. So each function here takes one env through a whole job.

They take `(record, ports, job, env)`. The ports come apart from the record, so that each launch can have its own.
"""

from typing import Any, NamedTuple

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import generated, rule, spliced
from rl_envs.compiler.layout import BLOCK
from rl_envs.compiler.memory import borrow, either, give_back, parameters_at
from rl_envs.engine.actions import action_checker, action_getter
from rl_envs.engine.episode import as_procedure, episode_logic, finish_step, start_of
from rl_envs.engine.observers import observers
from rl_envs.engine.outputs import report_info
from rl_envs.engine.record import DRAW, RESET, STEP, TERMINATED, TRUNCATED
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Phases, Rule, When
from rl_envs.spec.world import World

# The record's `alarms`. The first two hold 1 + the number of an env, and the last the address of an error.
BAD_ACTION, HAS_ENDED, RAISED = ALARMS = range(3)


class OneEnv(NamedTuple):
    check: Rule  # Runs for all envs before `run` does for any, so that a refusal can halt them all.
    run: Rule


def driver(world: World, parts: list[Part]) -> OneEnv:
    rules, axes = world.rules(), len(world.actions()) * world.continuous_actions()
    state_at, substeps, begin_step, draw_again, draw_next, restart = episode_logic(world)
    prepare, substep, judge = map(_in_turn, (rules.prepare, (*rules.forces, *rules.advance), rules.judge))
    action_of, first_refused = action_getter(axes), action_checker(axes)
    observe = observers(parts, state_at, vectorised=False)

    def check(b: Any, ports: Any, job: int, env: int) -> int:
        block, place = _block_and_place(env)
        if b.must_reset and state_at(b, block, place).ended:
            b.halted[0], b.alarms[HAS_ENDED] = True, 1 + env
        elif first_refused(b, ports, env, env + 1) >= 0:
            b.halted[0], b.alarms[BAD_ACTION] = True, 1 + env
        return 0

    @spliced
    def step(b: Any, ports: Any, env: int, stored: Any, w: Any) -> tuple[float, bool, bool, bool]:
        if b.halted[0]:
            return 0.0, False, False, False
        action = action_of(ports.narrow_actions, env) if len(ports.narrow_actions) else action_of(ports.actions, env)
        s = borrow(stored)
        begin_step(s, w, action)
        prepare(s, w)
        for _ in range(substeps(w)):
            substep(s, w)
        judge(s, w)
        outcome = finish_step(s, b.step_limit, b.same_step)
        give_back(s, stored)
        return outcome

    def run(b: Any, ports: Any, job: int, env: int) -> int:
        block, place = _block_and_place(env)
        s, w = state_at(b, block, place), parameters_at(b, block, place)
        if job == DRAW:
            draw_again(b, block, place)
            return 0
        at, flags, is_reset = unsigned(env), ports.now.flags, job & RESET != 0
        is_due = is_reset and (len(ports.chosen) == 0 or ports.chosen[at])
        if job == STEP:
            ports.rewards[at], flags[TERMINATED, at], flags[TRUNCATED, at], is_due = step(b, ports, env, s, w)
        # In same-step mode, an env that has ended gets a final report first.
        for lap in range(0 if is_due and b.same_step and job == STEP else 1, 2):
            if lap and is_due:
                if len(b.lots):
                    draw_next(b, block, place)
                restart(s, w, start_of(ports, env, is_reset))
            report = either(lap == 1, ports.now, ports.final)
            observe(b, report, block, place, place + 1)
            report_info(b, report.flags, report.numbers, block, place, place + 1)
        return 0

    return OneEnv(check, run)


@rule
def _block_and_place(env: int) -> tuple[int, int]:
    return env // BLOCK, env % BLOCK


def _in_turn(phases: Phases) -> Rule:
    """A rule for `(s, w)`."""
    statements, names = [], {}
    for k, given in enumerate(phases):
        names[f"phase_{k}"] = as_procedure(given.phase if isinstance(given, When) else given, "s, w")
        if isinstance(given, When):
            names[f"is_wanted_{k}"] = given.wanted
        statements.append(f"if is_wanted_{k}(w): " * isinstance(given, When) + f"phase_{k}(s, w)")
    return spliced(generated("s, w", statements, **names))
