"""Reads the `start` in the options of `reset`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rl_envs.compiler.layout import FloatRows, Ints
from rl_envs.spec.checks import refuse_unknown_keys
from rl_envs.spec.settings import Settings


class Starts(NamedTuple):
    rows: FloatRows  # One for all envs, or one for each.
    lengths: Ints  # How much of each row the `reset` rule gets.


DEFAULT_STARTS = Starts(np.zeros((1, 0)), np.zeros(1, np.int64))


def read_starts(options: Mapping[str, Any] | None, settings: Settings, *other_keys: str) -> Starts:
    if options is None:
        return DEFAULT_STARTS
    refuse_unknown_keys("reset's options", options, ("start", *other_keys))
    if (start := options.get("start")) is None:
        return DEFAULT_STARTS
    each = [start]
    if isinstance(start, Mapping) and start.keys() == {"each"}:
        each = start["each"]
        if not isinstance(each, list | tuple | range | np.ndarray) or len(each) != settings.count:
            raise ValueError(
                f"start's 'each' must be a list of one start, or None, for each of the {settings.count} envs"
            )
    parsed: list[Any] = [[] if one is None else np.ravel(settings.world.parse_start(one)) for one in each]
    starts = Starts(np.zeros((len(parsed), max(map(len, parsed)))), np.array(list(map(len, parsed)), np.int64))
    for row, numbers in zip(starts.rows, parsed, strict=True):
        row[: len(numbers)] = numbers
    return starts
