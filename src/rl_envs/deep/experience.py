"""Steps a vector env, and says what happened in the same way whatever its autoreset mode."""

from typing import Any, NamedTuple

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
    """Its tensors are on PyTorch's default device, wherever the env's own are."""

    def __init__(self, envs: VectorEnv, seed: int) -> None:
        self.envs, self.count, self.spaces = envs, envs.num_envs, Spaces.of(envs)
        self._mode = AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        observations, self._device = envs.reset(seed=seed)[0], torch.get_default_device()
        self._takes_tensors = isinstance(self.spaces.parts_in(observations)[0], Tensor)
        # If so, every step is real and has the same shapes, and nothing here waits for the device.
        self.is_steady = self._takes_tensors and self._mode is AutoresetMode.SAME_STEP
        self.seen, self.steps = self.spaces.read(observations, self._device), 0
        self._is_real = torch.ones(self.count, dtype=torch.bool)
        # For each env: this episode's return so far; and the sum and the count of those that have ended.
        self._totals, self._sums, self._episodes = torch.zeros(3, self.count, dtype=torch.float64)

    def step(self, actions: Tensor) -> Step:
        own_actions = self._for_the_env(self.spaces.actions_for(actions), self.envs.single_action_space.dtype)
        observations, rewards, terminated, truncated, info = self.envs.step(own_actions)
        rewards, terminated = self._ours(rewards, torch.float32), self._ours(terminated, torch.bool)
        seen, is_real, ended = self.seen, self._is_real, terminated | self._ours(truncated, torch.bool)
        self.seen = arrived = self.spaces.read(observations, self._device)
        if self._mode is AutoresetMode.NEXT_STEP:
            self._is_real = ~ended
        elif self.is_steady:
            arrived = self.spaces.read(info["final_obs"], self._device).where(ended, arrived)
        elif self._mode is AutoresetMode.SAME_STEP and ended.any():
            arrived = arrived.clone()
            arrived[ended] = self.spaces.read_each(info["final_obs"][ended.numpy(force=True)], self._device)
        elif ended.any():
            observations, _ = self.envs.reset(options={"reset_mask": self._for_the_env(ended.clone(), bool)})
            self.seen = self.spaces.read(observations, self._device)

        self.steps += self.count
        self._totals.addcmul_(rewards, is_real)
        self._sums.addcmul_(self._totals, ended)
        self._episodes += ended
        self._totals.masked_fill_(ended, 0)
        return Step(seen, actions, rewards, arrived, terminated, ended, is_real)

    def take_mean_return(self) -> float:
        """The mean return of the episodes that have ended since this was last called, or NaN if none has."""
        mean = float(self._sums.sum() / self._episodes.sum())
        self._sums.zero_(), self._episodes.zero_()
        return mean

    def _for_the_env(self, tensor: Tensor, dtype: Any) -> Any:
        return tensor if self._takes_tensors else tensor.numpy(force=True).astype(dtype, copy=False)

    def _ours(self, given: Any, dtype: torch.dtype) -> Tensor:
        """An array is copied, because an env may write over it."""
        return (given if self._takes_tensors else torch.from_numpy(np.array(given))).to(self._device, dtype)
