"""A grid world from the user's own map."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rl_envs.engine.options import ANY, PROBABILITY, option
from rl_envs.worlds.grid.base import GridBase
from rl_envs.worlds.grid.rules import Grid
from rl_envs.worlds.maps.reader import CELL, CLIFF, GOAL, HOLE, WALL, Cell, Map, inside, read_map

EXAMPLE = ("S..#....", ".#.#.##.", ".#...H..", ".###.#..", "..CC...G")


def reward_table(name: str, value: Any) -> dict[Cell, float]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict from (row, column) to a reward, got {value!r}")
    return {CELL(f"a key of {name}", cell): ANY(f"{name}[{cell}]", paid) for cell, paid in value.items()}


class GridWorld(GridBase):
    """Reach a goal on a map of your own, past walls, cliffs and holes."""

    layout: Map = option(EXAMPLE, "a map: a file path, a string, a list of rows or an array", read_map)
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

    def make_grid(self) -> Grid:
        kinds = self.layout.with_ends(self.start, self.goal, needs_goal=not self.cell_rewards).kinds
        for cell in self.cell_rewards or ():
            if kinds[inside("the cell_rewards key", cell, kinds.shape)] == WALL:
                raise self.layout.refuse(cell, f"cell_rewards names {cell}, which is a wall")
        return self.grid_from(
            kinds,
            self.move_reward,
            {GOAL: self.goal_reward, CLIFF: self.cliff_reward, HOLE: self.hole_reward},
            self.cell_rewards,
            bump_reward=self.wall_reward,
            slip=self.slip,
            cliff_ends_episode=self.cliff_ends_episode,
        )
