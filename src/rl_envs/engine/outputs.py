"""What a step returns, and the compiled pieces that write it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.engine.batch import ANY_LENGTH, DISCRETE, FIRST_INFO_FLAG
from rl_envs.engine.chance import noise
from rl_envs.engine.intrinsics import store_row
from rl_envs.engine.jit import rule, spliced
from rl_envs.engine.layout import BLOCK, Layout, is_tuple, width
from rl_envs.engine.maths import clip, unsigned
from rl_envs.engine.world import Rule, World

Outputs = tuple[NDArray[Any], NDArray[np.float64], NDArray[np.bool_], NDArray[np.float64]]
"""Observations, rewards, flags (a row each for terminated, truncated and those of `info`), and the rest of `info`."""


def noise_levels(world: World) -> NDArray[np.float64]:
    columns = world.columns()
    levels = np.repeat([float(column.noise) for column in columns], [column.size for column in columns])
    return levels if levels.any() else np.zeros(0)


class InfoPlan:
    """Which words of the state `info` reports, and which rows of the outputs each field fills."""

    def __init__(self, state: Layout, names: tuple[str, ...]) -> None:
        self.flag_words: list[int] = []
        self.number_words: list[int] = []
        self.flag_rows: list[tuple[str, int]] = []
        self.number_rows: list[tuple[str, int | slice]] = []
        for name in names:
            kind, word, row = state.kinds[name], state.offsets[name], len(self.number_words)
            if kind is bool:
                self.flag_rows.append((name, FIRST_INFO_FLAG + len(self.flag_words)))
                self.flag_words.append(word)
            elif kind is float or is_tuple(kind):
                self.number_rows.append((name, row if kind is float else slice(row, row + width(kind))))
                self.number_words += range(word, word + width(kind))
            else:
                raise TypeError(f"info field {name!r} must be a bool, a float or a tuple of floats")


@rule
def no_noise(b: Any, s: Any, lane: int) -> None:
    pass


def observer(observe: Rule, columns: int) -> Rule:
    @spliced
    def write_number(b: Any, s: Any, lane: int) -> None:
        b.observations[unsigned(lane)] = observe(s, b.world)

    @spliced
    def write_tuple(b: Any, s: Any, lane: int) -> None:
        store_row(b.observations, lane, observe(s, b.world), b.low, b.high)

    @spliced
    def write_row(b: Any, s: Any, lane: int) -> None:
        observe(s, b.world, b.observations[unsigned(lane)])

    return {DISCRETE: write_number, ANY_LENGTH: write_row}.get(columns, write_tuple)


@rule
def add_noise(b: Any, s: Any, lane: int) -> None:
    row, first, second = b.observations[lane], 0.0, 0.0
    for k in range(len(b.noise)):
        first, second = noise(s, k) if k % 2 == 0 else (second, 0.0)
        row[k] = clip(row[k] + b.noise[k] * first, float(b.low[k]), float(b.high[k]))


@rule
def finish_step(b: Any, s: Any, lane: int) -> bool:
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
def report_info(b: Any, block: int, begin: int, end: int) -> None:
    for row in range(len(b.info_flags)):
        word = unsigned(b.info_flags[row])
        for place in range(begin, end):
            value = b.words[unsigned(block), word, unsigned(place)] != 0
            b.flags[FIRST_INFO_FLAG + row, unsigned(block * BLOCK + place)] = value
    for row in range(len(b.info_numbers)):
        word = unsigned(b.info_numbers[row])
        for place in range(begin, end):
            b.numbers[row, unsigned(block * BLOCK + place)] = b.floats[unsigned(block), word, unsigned(place)]
