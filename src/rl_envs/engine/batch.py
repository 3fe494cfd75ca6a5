"""The one record that the kernel is given: the world's constants, the lanes, and where to read and write."""

from __future__ import annotations

from typing import Any

from rl_envs.engine.layout import Array, Layout, Numbers
from rl_envs.engine.records import lane_arrays

DISCRETE, ANY_LENGTH = 0, -1  # In place of the length of an action or an observation.
PORTS = ("actions", "observations", "rewards", "flags", "numbers")
CONNECTED_LATER = (*PORTS, "terminated", "truncated", "start")
TERMINATED, TRUNCATED, FIRST_INFO_FLAG = range(3)  # Rows of `flags`.


def batch_layout(state: Layout, constants: Layout, axes: int, columns: int) -> Layout:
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


def connect(b: Any, actions: Any, observations: Any, rewards: Any, flags: Any, numbers: Any) -> None:
    b.actions, b.observations, b.rewards, b.flags, b.numbers = actions, observations, rewards, flags, numbers
    b.terminated, b.truncated = flags[TERMINATED], flags[TRUNCATED]


def set_start(b: Any, start: Any) -> None:
    b.start = start
