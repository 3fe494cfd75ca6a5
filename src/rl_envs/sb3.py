"""Our batch as a Stable-Baselines3 `VecEnv`."""

from __future__ import annotations

import copy
import time
from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from rl_envs.catalog import full_id
from rl_envs.engine.vector import VectorEnv

Indices = int | Iterable[int] | None


def make_vec_env(id: str, n_envs: int = 1, seed: int | None = None, **options: Any) -> BatchVecEnv:
    """Like Stable-Baselines3's function of this name, with the keywords of `gymnasium.make_vec`."""
    env = BatchVecEnv(gymnasium.make_vec(full_id(id), n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options))
    env.seed(seed)
    return env


def _by_lane(info: dict[str, Any], lanes: Any, count: int) -> list[dict[str, Any]]:
    """A dict for each of `count` lanes, from a dict of arrays."""
    dicts: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, values in info.items():
        if not key.startswith(("_", "final_")):
            for lane_info, value in zip(
                dicts, values[lanes] if values.ndim > 1 else values[lanes].tolist(), strict=True
            ):
                lane_info[key] = value
    return dicts


class BatchVecEnv(VecEnv):
    """It returns what a `DummyVecEnv` of `Monitor`-wrapped envs does."""

    def __init__(self, batch: Any) -> None:
        if not isinstance(batch, VectorEnv) or batch.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise ValueError(f"expected one of rl_envs' own vector envs in same-step mode, got {batch}")
        self.batch = batch
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)
        self.metadata = dict(batch.metadata)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)
        self._began = time.time()

    def reset(self) -> NDArray[Any]:
        self._seeds: list[Any]
        observations, info = self.batch.reset(seed=self._seeds) if not any(self._options) else self._reset_each()
        self.reset_infos = _by_lane(info, slice(None), self.num_envs)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def _reset_each(self) -> tuple[Any, dict[str, Any]]:
        """With each lane's own options, from `set_options`."""
        if not self.batch.started:
            self.batch.reset()
        lanes, merged = np.arange(self.num_envs), {}  # type: ignore[var-annotated]
        for lane, options in enumerate(self._options):
            observations, info = self.batch.reset(seed=self._seeds, options={**options, "reset_mask": lanes == lane})
            for key, values in info.items():
                merged.setdefault(key, values)[lane] = values[lane]
        return observations, merged

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.batch.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos = _by_lane(info, slice(None), self.num_envs)
        for lane_info in infos:
            lane_info["TimeLimit.truncated"] = False
        if "final_obs" in info:
            lanes, now = np.flatnonzero(dones), round(time.time() - self._began, 6)
            endings = _by_lane(info["final_info"], lanes, len(lanes)), _by_lane(info, lanes, len(lanes))
            for lane, last, first in zip(lanes.tolist(), *endings, strict=True):
                last["episode"] = {
                    "r": round(self._returns.item(lane), 6),
                    "l": self._lengths.item(lane),
                    "t": now,
                }
                last["TimeLimit.truncated"] = not terminated.item(lane)
                last["terminal_observation"] = info["final_obs"][lane]
                infos[lane], self.reset_infos[lane] = last, first
            self._returns[lanes] = self._lengths[lanes] = 0
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Sequence[Any]:
        if self.batch.render_mode is None:  # Only now, because a batch that can be drawn records its trails.
            self.batch.render_mode = "rgb_array"
            self.batch = copy.copy(self.batch)
        return self.batch.render() or [None] * self.num_envs

    def close(self) -> None:
        self.batch.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        """The lanes share their attributes, except for `state`."""
        own = {"observation_space": "single_observation_space", "action_space": "single_action_space"}
        value = getattr(self.batch, own.get(attr_name, attr_name))
        value = value or "rgb_array" if attr_name == "render_mode" else value
        return [value[lane] if attr_name == "state" else value for lane in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: a batch's options are fixed when it is made")

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        if method_name != "render":
            raise AttributeError(f"lanes have no method {method_name!r} of their own; use this env's `batch`")
        frames = self.get_images()
        return [frames[lane] for lane in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """Says yes to `Monitor`, whose statistics it gives."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
