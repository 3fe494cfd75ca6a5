"""Our batch as a Stable-Baselines3 `VecEnv`."""

import collections
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor, ResultsWriter
from stable_baselines3.common.vec_env import VecEnv

from rl_envs.catalog import full_id
from rl_envs.engine.each import for_each_env
from rl_envs.engine.vector import VectorEnv
from rl_envs.spec.checks import refuse_unknown_keys

Indices = int | Iterable[int] | None

_FOR_SINGLE_ENVS = {"wrapper_class", "wrapper_kwargs", "vec_env_cls", "vec_env_kwargs", "monitor_kwargs"}


def make_vec_env(
    id: str | gymnasium.vector.VectorEnv,
    n_envs: int | None = None,
    seed: int | None = None,
    *,
    start_index: int = 0,
    monitor_dir: str | os.PathLike[str] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> BatchVecEnv:
    """Like Stable-Baselines3's function of this name, with the keywords of `gymnasium.make_vec` too.

    In place of an id it takes one of our batches in same-step mode, under any vector wrappers.
    """
    if twice := options.keys() & (env_kwargs or {}).keys():
        raise TypeError(f"{', '.join(sorted(twice))} is given both in env_kwargs and as a keyword")
    if for_single_envs := sorted(options.keys() & _FOR_SINGLE_ENVS):
        raise TypeError(
            f"{for_single_envs[0]} is for single envs, and a batch has none; wrap the batch and pass it in place of "
            "the id, or use Stable-Baselines3's own make_vec_env"
        )
    options |= env_kwargs or {}
    if isinstance(id, str):
        count = 1 if n_envs is None else n_envs
        id = gymnasium.make_vec(full_id(id), count, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    elif options or n_envs not in (None, getattr(id, "num_envs", n_envs)):
        raise ValueError("this batch is made already, so it takes no options and no other n_envs")
    env = BatchVecEnv(id, None if monitor_dir is None else Path(monitor_dir, str(start_index)))
    env.seed(seed)
    env.action_space.seed(None if seed is None else seed + start_index)
    return env


def _ordered(observations: Any) -> Any:
    """A Dict's observations in the class that Stable-Baselines3's own vector envs give."""
    return collections.OrderedDict(observations) if type(observations) is dict else observations


def _by_env(info: dict[str, Any], envs: Any, count: int) -> list[dict[str, Any]]:
    """A dict for each of `count` envs, from a dict of arrays."""
    dicts: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, values in info.items():
        if key.startswith(("_", "final_")) or key == "episode":  # We report episodes ourselves, as `Monitor` does.
            continue
        if isinstance(values, dict):
            each = _by_env(values, envs, count)
        else:
            each = values[envs] if values.ndim > 1 else values[envs].tolist()
        for env_info, value in zip(dicts, each, strict=True):
            env_info[key] = value
    return dicts


class BatchVecEnv(VecEnv):
    """It returns what a `DummyVecEnv` of `Monitor`-wrapped envs does."""

    def __init__(self, batch: Any, monitor_file: Path | None = None) -> None:
        base = getattr(batch, "unwrapped", None)
        if not isinstance(base, VectorEnv) or base.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise ValueError(f"expected one of rl_envs' vector envs, made with autoreset_mode='SameStep'; got {batch}")
        self.batch, self._base = batch, base
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)
        self.metadata = dict(batch.metadata)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, int)
        self._began = time.time()
        header = {"t_start": self._began, "env_id": str(base.spec and base.spec.id)}
        self._log = monitor_file and ResultsWriter(f"{monitor_file}.{Monitor.EXT}", header)

    def reset(self) -> NDArray[Any]:
        self._seeds: list[Any]
        observations, info = self.batch.reset(seed=self._seeds, options=self._reset_options_of_all())
        self.reset_infos = _by_env(info, slice(None), self.num_envs)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return _ordered(observations)

    def _reset_options_of_all(self) -> dict[str, Any] | None:
        """From each env's own, which `set_options` gave."""
        if not any(self._options):
            return None
        for options in self._options:
            refuse_unknown_keys("reset's options", options, ("start",))
        return {"start": {"each": [options.get("start") for options in self._options]}}

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.batch.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos = _by_env(info, slice(None), self.num_envs)
        for env_info in infos:
            env_info["TimeLimit.truncated"] = False
        if "final_obs" in info:
            envs, now = np.flatnonzero(dones), round(time.time() - self._began, 6)
            endings = _by_env(info["final_info"], envs, len(envs)), _by_env(info, envs, len(envs))
            for env, last, first in zip(envs.tolist(), *endings, strict=True):
                last["episode"] = {
                    "r": round(self._returns.item(env), 6),
                    "l": self._lengths.item(env),
                    "t": now,
                }
                if self._log:
                    self._log.write_row(last["episode"])
                last["TimeLimit.truncated"] = not terminated.item(env)
                last["terminal_observation"] = info["final_obs"][env]
                infos[env], self.reset_infos[env] = last, first
            self._returns[envs] = self._lengths[envs] = 0
        return _ordered(observations), rewards.astype(np.float32), dones, infos

    def get_images(self) -> Sequence[Any]:
        if self._base.render_mode is None:  # Only now, because a batch that can be drawn records its trails.
            self._base.render_mode = "rgb_array"
        return self.batch.render() or [None] * self.num_envs

    def close(self) -> None:
        self.batch.close()
        if self._log:
            self._log.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        holder = self.batch
        while holder is not self._base and attr_name not in vars(holder):
            holder = holder.env
        if attr_name == "render_mode":
            values = [self._base.render_mode or "rgb_array"] * self.num_envs
        else:
            values = (
                list(holder.get_attr(attr_name))
                if holder is self._base
                else [getattr(holder, attr_name)] * self.num_envs
            )
        return [values[env] for env in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._base.set_attr(attr_name, self._with(attr_name, value, indices))

    def _with(self, name: str, value: Any, indices: Indices) -> list[Any]:
        """Each env's value, once those at `indices` have this one."""
        values = [value] * self.num_envs if indices is None else self.get_attr(name)
        for env in self._get_indices(indices):
            values[env] = value
        return values

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        if method_name == "set_options" and not args:
            self._base.set_options(**{k: for_each_env(k, self._with(k, v, indices)) for k, v in kwargs.items()})
            return [None for _ in self._get_indices(indices)]
        if method_name in self._base.world.exported:
            return [getattr(self._base, method_name)(*args, **kwargs) for _ in self._get_indices(indices)]
        if method_name != "render":
            raise AttributeError(f"the envs have no method {method_name!r} of their own; use this env's `batch`")
        frames = self.get_images()
        return [frames[env] for env in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """Says yes to `Monitor`, whose statistics it gives."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
