"""A grid world from the user's own map."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from rl_envs.authoring import ANY, PROBABILITY, as_given, derived, given_or, option, rule
from rl_envs.worlds.grid.base import GridBase
from rl_envs.worlds.grid.rules import Board, Rewards, paying
from rl_envs.worlds.maps import legend as legends
from rl_envs.worlds.maps.plan import CELL, WALL, Cell, inside
from rl_envs.worlds.maps.reader import read_map

EXAMPLE = ("S..#....", ".#.#.##.", ".#...H..", ".###.#..", "..CC...G")


def _from_json(key: Any) -> Any:
    """A stored spec has the key (0, 2) as text."""
    match = re.fullmatch(r"\((\d+), (\d+)\)", key) if isinstance(key, str) else None
    return tuple(map(int, match.groups())) if match else key


def reward_table(name: str, value: Any) -> dict[Cell, float]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict from (row, column) to a reward, got {value!r}")
    return {CELL(f"a key of {name}", _from_json(cell)): ANY(f"{name}[{cell}]", paid) for cell, paid in value.items()}


class GridWorld(GridBase):
    """Reach a goal on a map of your own, past walls, cliffs and holes."""

    layout: Any = option(EXAMPLE, "a map: a file path, a string, a list of rows or an array", as_given)
    legend: dict[str, str] | None = option(None, legends.DOC, legends.read_legend)
    start: Cell | None = option(None, "(row, column), in place of the map's", CELL)
    goal: Cell | None = option(None, "(row, column), in place of the map's", CELL)
    move_reward: float = option(-1.0, "paid for entering a free cell or the start")
    goal_reward: float = option(10.0, "paid for entering a goal")
    cliff_reward: float = option(-100.0, "paid for stepping off a cliff")
    hole_reward: float = option(-100.0, "paid for falling into a hole")
    wall_reward: float | None = option(None, "paid for a bump into a wall or the edge; `move_reward` if None")
    cell_rewards: dict[Cell, float] | None = option(None, "`{(row, column): reward}` for entering", reward_table)
    cliff_ends_episode: bool = option(False, "end the episode at a fall, instead of going back to the start")
    slip: float = option(0.0, "the chance of going sideways, split evenly", PROBABILITY)

    @derived
    def board(self) -> Board:
        drawn = read_map(self.layout, self.legend).with_ends(self.start, self.goal, needs_goal=not self.cell_rewards)
        kinds = drawn.kinds
        for cell in self.cell_rewards or ():
            if kinds[inside("the cell_rewards key", cell, kinds.shape)] == WALL:
                raise drawn.refuse(cell, f"cell_rewards names {cell}, which is a wall")
        return self.board_from(kinds, self.cell_rewards, self.cliff_ends_episode)

    @derived
    @rule
    def rewards(self) -> Rewards:
        bump = given_or(self.wall_reward, self.move_reward)
        return paying(self.move_reward, bump, self.goal_reward, self.cliff_reward, self.hole_reward)

    @derived
    @rule
    def slip_chance(self) -> float:
        return self.slip
