"""The one record that compiled code is given: the world's parameters, the envs, and where to read and write."""

import math
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from rl_envs.compiler.jit import generated
from rl_envs.compiler.layout import Array, Layout, Numbers
from rl_envs.compiler.records import state_arrays
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Rule
from rl_envs.spec.state import state_layout
from rl_envs.spec.world import World

# The stages of a step, in their order. A job is a sum of them, so that outside physics can run between two.
CHECK, DRAW, BEGIN, FORCES, ADVANCE, FINISH, RESET, REPORT = (1 << bit for bit in range(8))
STEP = BEGIN | FORCES | ADVANCE | FINISH | REPORT
PAUSE = REPORT << 1  # Stops after the final reports, so that pictures can be taken before any episode is replaced.

TERMINATED, TRUNCATED, FIRST_INFO_FLAG = range(3)  # Rows of a report's `flags`.


def part_name(k: int) -> str:
    return f"part_{k}"


def report_names(parts: Iterable[int]) -> tuple[str, ...]:
    """The fields of a report that has these parts of the observation."""
    return *map(part_name, parts), "flags", "numbers"


def _layout(**fields: Any) -> Layout:
    return Layout(tuple(fields.items()))


def _limits(part: Part) -> Layout:
    bounds = Array("float64") if part.is_filled else Numbers(math.prod(part.shape))
    # For each number, the noise's standard deviation and the row of a parameter that adds to it, or −1. Empty if none.
    return _layout(low=bounds, high=bounds, noise=Array("float64"), noise_rows=Array("int64"))


def action_dtypes(is_continuous: bool) -> tuple[str, str]:
    """Compiled code reads either, so that no batch of the usual kinds need be converted first."""
    return ("float64", "float32") if is_continuous else ("int64", "int32")


def _ports(parts: list[Part], is_continuous: bool) -> Layout:
    """What changes from one call to the next."""
    wide, narrow = action_dtypes(is_continuous)
    report = _layout(
        **{part_name(k): Array(part.dtype, 1 + len(part.shape)) for k, part in enumerate(parts)},
        flags=Array("bool", 2),
        numbers=Array("float64", 2),  # The rest of `info`.
    )
    return _layout(
        chosen=Array("bool"),  # The envs to reset. If it is empty, all are.
        starts=Array("float64", 2),  # One row for all, or one for each env.
        start_lengths=Array("int64"),
        actions=Array(wide),
        narrow_actions=Array(narrow),  # They take the place of `actions`, unless there are none.
        rewards=Array("float64"),
        # Rows of `now.flags`. LLVM needs far fewer overlap checks when it does not know that.
        terminated=Array("bool"),
        truncated=Array("bool"),
        now=report,
        final=report,  # In same-step mode, the last report of each episode.
    )


def record_layout(world: World, parts: list[Part]) -> Layout:
    state = state_layout(world.rules().state)
    return _layout(
        world=world.record_layout(),
        actual=Array("float64", 3),  # These five are a `Tables`.
        nominal=Array("float64", 3),
        lots=Array("uint64"),
        drawn_rows=Array("int64", 2),
        drawn_ranges=Array("float64", 2),
        varies=bool,  # Whether envs can differ in their parameters.
        words=Array("int64", 3),
        floats=Array("float64", 3),  # The same memory as `words`.
        arrays=state_arrays(state),
        step_limit=int,
        action_count=int,
        same_step=bool,
        must_reset=bool,  # Whether it is an error to step an env that has ended.
        info_flags=Array("int64"),  # The words that `info` reports.
        info_numbers=Array("int64"),
        limits=_layout(**{part_name(k): _limits(part) for k, part in enumerate(parts)}),
        restarted=Array("bool"),  # Empty unless outside physics needs to know.
        alarms=Array("int64"),  # These two are for the driver of tensors, which cannot return a refusal.
        halted=Array("bool"),
        ports=_ports(parts, world.continuous_actions()),
    )


def blank(layout: Layout) -> SimpleNamespace:
    """An empty array for each field."""
    return SimpleNamespace(
        **{
            name: blank(kind) if isinstance(kind, Layout) else np.empty([0] * kind.ndim, kind.dtype)
            for name, kind in layout.fields
        }
    )


def connector(report: Layout, wanted: tuple[str, ...]) -> Rule:
    """A function of (record, actions, narrow actions, rewards, *wanted) that points the record at those arrays.

    The report's other parts get no rows, so they are not written.
    """
    statements = [
        "p = b.ports",
        "p.actions, p.narrow_actions, p.rewards = actions, narrow_actions, rewards",
        f"p.terminated, p.truncated = flags[{TERMINATED}], flags[{TRUNCATED}]",
        *(f"p.now.{name} = {name if name in wanted else f'p.now.{name}[:0]'}" for name in report.kinds),
    ]
    return generated(f"b, actions, narrow_actions, rewards, {', '.join(wanted)}", statements)


def choose(b: Any, chosen: Any, starts: Any, start_lengths: Any) -> None:
    b.ports.chosen, b.ports.starts, b.ports.start_lengths = chosen, starts, start_lengths
