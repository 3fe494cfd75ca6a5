"""The one record that compiled code is given: the world's parameters, the envs, and where to read and write."""

from __future__ import annotations

import math
from typing import Any

from rl_envs.compiler.jit import generated
from rl_envs.compiler.layout import Array, Layout, Numbers
from rl_envs.compiler.records import state_arrays
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Rule

TERMINATED, TRUNCATED, FIRST_INFO_FLAG = range(3)  # Rows of a report's `flags`.


def part_name(k: int) -> str:
    return f"part_{k}"


def _layout(**fields: Any) -> Layout:
    return Layout(tuple(fields.items()))


def _limits(part: Part) -> Layout:
    bounds = Array("float64") if part.is_filled else Numbers(math.prod(part.shape))
    # For each number, the noise's standard deviation and the row of a parameter that adds to it, or −1. Empty if none.
    return _layout(low=bounds, high=bounds, noise=Array("float64"), noise_rows=Array("int64"))


def record_layout(state: Layout, world: Layout, parts: list[Part], is_continuous: bool) -> Layout:
    report = _layout(
        **{part_name(k): Array(part.dtype, 1 + len(part.shape)) for k, part in enumerate(parts)},
        flags=Array("bool", 2),
        numbers=Array("float64", 2),  # The rest of `info`.
    )
    return _layout(
        world=world,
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
        info_flags=Array("int64"),  # The words that `info` reports.
        info_numbers=Array("int64"),
        limits=_layout(**{part_name(k): _limits(part) for k, part in enumerate(parts)}),
        chosen=Array("bool"),  # The envs to reset. If it is empty, all are.
        starts=Array("float64", 2),  # One row for all, or one for each env.
        start_lengths=Array("int64"),
        restarted=Array("bool"),  # Empty unless outside physics needs to know.
        actions=Array("float64" if is_continuous else "int64"),
        rewards=Array("float64"),
        # Rows of `now.flags`. LLVM needs far fewer overlap checks when it does not know that.
        terminated=Array("bool"),
        truncated=Array("bool"),
        now=report,
        final=report,  # In same-step mode, the last report of each episode.
    )


def connector(report: Layout, wanted: tuple[str, ...]) -> Rule:
    """A function of (record, actions, rewards, *wanted) that points the record at those arrays.

    The report's other parts get no rows, so they are not written.
    """
    statements = [
        "b.actions, b.rewards = actions, rewards",
        f"b.terminated, b.truncated = flags[{TERMINATED}], flags[{TRUNCATED}]",
        *(f"b.now.{name} = {name if name in wanted else f'b.now.{name}[:0]'}" for name in report.kinds),
    ]
    return generated(f"b, actions, rewards, {', '.join(wanted)}", statements)


def choose(b: Any, chosen: Any, starts: Any, start_lengths: Any) -> None:
    b.chosen, b.starts, b.start_lengths = chosen, starts, start_lengths
