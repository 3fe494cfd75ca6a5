"""The small grids that the lectures work through by hand."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from rl_envs.engine.options import option
from rl_envs.worlds.grid.base import PRIZE, GridBase
from rl_envs.worlds.grid.custom import reward_table
from rl_envs.worlds.grid.rules import Grid
from rl_envs.worlds.maps.plan import FREE, GOAL, START, Cell, inside

LECTURE_REWARDS = (((0, 2), 50.0), ((1, 0), -100.0), ((2, 2), 30.0))


class RewardGrid(GridBase):
    """Collect rewards on a 3×3 grid. A cell pays each time it is entered, and none ends the episode."""

    frame_size: ClassVar[tuple[int, int]] = (480, 500)

    cell_rewards: dict[Cell, float] | None = option(
        None, "`{(row, column): reward}`, in place of the lecture's three", reward_table
    )
    move_reward: float = option(0.0, "paid for entering any other cell")
    edge_reward: float = option(0.0, "paid for a move into the edge")

    def actions(self) -> tuple[str, ...]:
        return ("right", "left", "up", "down")

    def make_grid(self) -> Grid:
        kinds = np.full((3, 3), FREE, np.uint8)
        kinds[0, 0] = START
        given = LECTURE_REWARDS if self.cell_rewards is None else self.cell_rewards.items()
        rewards = {inside("the cell_rewards key", cell, kinds.shape): reward for cell, reward in given}
        return self.grid_from(kinds, self.move_reward, {}, rewards, bump_reward=self.edge_reward)


class GoalGrid(GridBase):
    """Reach the top right cell of a 2×3 grid (after Mitchell, Machine Learning, chapter 13)."""

    goal_reward: float = option(100.0, "paid for entering the goal")
    move_reward: float = option(0.0, "paid for any other move")

    def make_grid(self) -> Grid:
        kinds = np.array([[FREE, FREE, GOAL], [START, FREE, FREE]], np.uint8)
        return self.grid_from(kinds, self.move_reward, {GOAL: self.goal_reward})


class GreedyTrap(GridBase):
    """Choose between a small prize nearby and a large one far off. Either ends the episode."""

    frame_size: ClassVar[tuple[int, int]] = (672, 340)

    move_reward: float = option(-10.0, "paid for every move")
    small_prize: float = option(50.0, "added to the move that reaches it")
    large_prize: float = option(200.0, "added to the move that reaches it")

    def make_grid(self) -> Grid:
        kinds = np.full((3, 7), FREE, np.uint8)
        kinds[1, 0], kinds[1, 1], kinds[1, 6] = PRIZE, START, GOAL
        prizes = {PRIZE: self.move_reward + self.small_prize, GOAL: self.move_reward + self.large_prize}
        return self.grid_from(kinds, self.move_reward, prizes)
