"""Steps a vector env, and says what happened in the same way whatever its autoreset mode."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from torch import Tensor

from rl_envs.deep.spaces import Seen, Spaces


class Step(NamedTuple):
    """One step of every env."""

    seen: Seen
    actions: Tensor
    rewards: Tensor
    arrived: Seen  # Where the action led. At the end of an episode, this is not the start of the next.
    terminated: Tensor  # Nothing can follow, so the value of `arrived` is 0. After a truncation it is not.
    ended: Tensor  # Terminated or truncated.
    is_real: Tensor  # In next-step mode, the step after an end only resets the env, and must not be learned from.


class Experience:
    def __init__(self, envs: VectorEnv, seed: int) -> None:
        self.envs, self.count, self.spaces = envs, envs.num_envs, Spaces.of(envs)
        self._mode = AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self.seen = self.spaces.read(envs.reset(seed=seed)[0])
        self.steps = 0
        self.returns: list[float] = []  # Of the episodes that have ended since this was last cleared.
        self._totals, self._is_real = np.zeros(self.count), torch.ones(self.count, dtype=torch.bool)

    def step(self, actions: Tensor) -> Step:
        own_actions = self.spaces.actions_for(actions).astype(self.envs.single_action_space.dtype, copy=False)
        observations, rewards, terminated, truncated, info = self.envs.step(own_actions)
        seen, is_real, ended = self.seen, self._is_real, np.logical_or(terminated, truncated)
        self.seen = arrived = self.spaces.read(observations)
        if self._mode is AutoresetMode.NEXT_STEP:
            self._is_real = torch.from_numpy(~ended)
        elif self._mode is AutoresetMode.SAME_STEP and ended.any():
            arrived = arrived.clone()
            arrived[ended] = self.spaces.read_each(info["final_obs"][ended])
        elif ended.any():
            self.seen = self.spaces.read(self.envs.reset(options={"reset_mask": ended.copy()})[0])

        self.steps += self.count
        self._totals += rewards * is_real.numpy()
        self.returns += self._totals[ended].tolist()
        self._totals[ended] = 0
        paid, stopped = torch.from_numpy(np.array(rewards, np.float32)), torch.from_numpy(np.array(terminated, bool))
        return Step(seen, actions, paid, arrived, stopped, torch.from_numpy(ended), is_real)
