"""The cliff walk (Sutton and Barto, example 6.6)."""

from typing import ClassVar

import numpy as np

from rl_envs.authoring import PROBABILITY, derived, option, rule
from rl_envs.worlds.grid.base import GridBase
from rl_envs.worlds.grid.rules import Board, Rewards, paying
from rl_envs.worlds.maps.plan import CLIFF, FREE, GOAL, START, grid_shape


class Cliff(GridBase):
    """Walk from the bottom left to the bottom right. The cliff between them sends you back to the start."""

    frame_size: ClassVar[tuple[int, int]] = (768, 312)

    shape: tuple[int, int] = option((4, 12), "rows and columns", grid_shape)
    move_reward: float = option(-1.0, "paid for a move")
    cliff_reward: float = option(-100.0, "paid for stepping off the cliff")
    goal_reward: float = option(-1.0, "paid for the move into the goal")
    cliff_ends_episode: bool = option(False, "end the episode at a fall, instead of going back to the start")
    slip: float = option(0.0, "the chance of going sideways, split evenly", PROBABILITY)

    @derived
    def board(self) -> Board:
        kinds = np.full(self.shape, FREE, np.uint8)
        kinds[-1] = CLIFF
        kinds[-1, 0], kinds[-1, -1] = START, GOAL
        return self.board_from(kinds, cliff_ends=self.cliff_ends_episode)

    @derived
    @rule
    def rewards(self) -> Rewards:
        return paying(move=self.move_reward, bump=self.move_reward, goal=self.goal_reward, cliff=self.cliff_reward)

    @derived
    @rule
    def slip_chance(self) -> float:
        return self.slip
