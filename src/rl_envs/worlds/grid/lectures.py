"""The small grids that the lectures work through by hand."""

from typing import ClassVar

import numpy as np

from rl_envs.authoring import Cell, derived, option, rule
from rl_envs.worlds.grid.base import GridBase
from rl_envs.worlds.grid.custom import reward_table
from rl_envs.worlds.grid.rules import PRIZE, Board, Rewards, paying
from rl_envs.worlds.maps.plan import FREE, GOAL, START, inside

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

    @derived
    def board(self) -> Board:
        kinds = np.full((3, 3), FREE, np.uint8)
        kinds[0, 0] = START
        given = LECTURE_REWARDS if self.cell_rewards is None else self.cell_rewards.items()
        rewards = {inside("the cell_rewards key", cell, kinds.shape): reward for cell, reward in given}
        return self.board_from(kinds, rewards)

    @derived
    @rule
    def rewards(self) -> Rewards:
        return paying(move=self.move_reward, bump=self.edge_reward)


class GoalGrid(GridBase):
    """Reach the top right cell of a 2×3 grid (after Mitchell, Machine Learning, chapter 13)."""

    goal_reward: float = option(100.0, "paid for entering the goal")
    move_reward: float = option(0.0, "paid for any other move")

    @derived
    def board(self) -> Board:
        return self.board_from(np.array([[FREE, FREE, GOAL], [START, FREE, FREE]], np.uint8))

    @derived
    @rule
    def rewards(self) -> Rewards:
        return paying(move=self.move_reward, bump=self.move_reward, goal=self.goal_reward)


class GreedyTrap(GridBase):
    """Choose between a small prize nearby and a large one far off. Either ends the episode."""

    frame_size: ClassVar[tuple[int, int]] = (672, 340)

    move_reward: float = option(-10.0, "paid for every move")
    small_prize: float = option(50.0, "added to the move that reaches it")
    large_prize: float = option(200.0, "added to the move that reaches it")

    @derived
    def board(self) -> Board:
        kinds = np.full((3, 7), FREE, np.uint8)
        kinds[1, 0], kinds[1, 1], kinds[1, 6] = PRIZE, START, GOAL
        return self.board_from(kinds)

    @derived
    @rule
    def rewards(self) -> Rewards:
        move = self.move_reward
        return paying(move, bump=move, goal=move + self.large_prize, prize=move + self.small_prize)
