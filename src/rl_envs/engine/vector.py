"""Many lanes of one world as a `gymnasium.vector.VectorEnv`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from rl_envs.engine.actions import ActionReader
from rl_envs.engine.batch import TERMINATED, TRUNCATED
from rl_envs.engine.options import COUNT, Number
from rl_envs.engine.outputs import Outputs
from rl_envs.engine.shell import Shell, make_world, seed_bits
from rl_envs.engine.simulation import NEVER, Simulation
from rl_envs.engine.state import StateCopy
from rl_envs.engine.world import World, action_space

Mask = NDArray[np.bool_]
THREADS = Number(1, 1024, whole=True)


def _mode(value: Any) -> AutoresetMode:
    for mode in AutoresetMode:
        if value in (mode, mode.value, mode.name, mode.name.lower()):
            return mode
    raise ValueError(f"unknown autoreset_mode {value!r}; choose from {[mode.value for mode in AutoresetMode]}")


class VectorEnv(Shell, gymnasium.vector.VectorEnv):
    def __init__(
        self,
        world: str | type[World] | World,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        num_threads: int | None = None,
        render_mode: str | None = None,
        width: int | None = None,
        height: int | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = COUNT("num_envs", num_envs)
        self.autoreset_mode = _mode(autoreset_mode)
        unlimited = max_episode_steps in (None, -1)
        self.max_episode_steps = None if unlimited else COUNT("max_episode_steps", max_episode_steps)
        self.num_threads = None if num_threads is None else THREADS("num_threads", num_threads)
        task = make_world(world, options, "autoreset_mode", "max_episode_steps", "num_threads")
        self._set_up(task, render_mode, width, height)
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self.single_observation_space = self._simulation.observation_space
        self.single_action_space = action_space(task)

    # Made when first asked for: a large batch's bounds take nearly as much memory as its state.
    @functools.cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    @functools.cached_property
    def action_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    def _step_limit(self) -> int | None:
        return self.max_episode_steps

    def _open(self) -> None:
        super()._open()
        self._simulation = Simulation(
            self.world,
            self.num_envs,
            step_limit=self.max_episode_steps or NEVER,
            threads=self.num_threads,
            drawn=self.render_mode is not None,
        )
        self._read_actions = ActionReader(self.world, (self.num_envs,))
        self._every_lane = np.ones(self.num_envs, bool)
        self._disabled = self.autoreset_mode is AutoresetMode.DISABLED
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        with self._turn:
            simulation = self._simulation
            start = simulation.read_start(options, "reset_mask")
            mask = self._read_mask(options["reset_mask"]) if options and "reset_mask" in options else None
            outputs = simulation.connect()
            self._seed(seed, self._every_lane if mask is None else mask)
            simulation.reset(mask, start)
            if self.render_mode == "human":
                self.render()
            return outputs[0], self._info(outputs, mask)

    def _read_mask(self, given: Any) -> Mask:
        mask = np.asarray(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, got {mask.dtype} {mask.shape}")
        if not mask.all():
            self._simulation.require_start("resetting only some lanes")
        return mask

    def _seed(self, seed: Any, mask: Mask) -> None:
        """Lane i gets `seed + i`, or `seed[i]`, as in Gymnasium's own vector envs."""
        if seed is None and self._simulation.started:
            return
        lanes = np.flatnonzero(mask)
        if seed is None or np.ndim(seed):
            seeds = [None] * self.num_envs if seed is None else seed
            if len(seeds) != self.num_envs:
                raise ValueError(f"expected one seed or a list of {self.num_envs}, got {len(seeds)}")
            seeded = lanes[np.not_equal(seeds, None)[lanes]]  # type: ignore[call-overload]
            bits = np.array([seed_bits(seeds[lane]) for lane in seeded], np.uint64)
            if not self._simulation.started:
                self._simulation.lanes.assign("episodes", lanes, self.np_random.integers(2**63, size=len(lanes)))
            if len(seeded):  # As with one seed, the batch's own generator takes the first lane's.
                super().reset(seed=int(seeds[seeded[0]]))
        else:
            seeded, first = lanes, seed_bits(seed)
            fits = int(seed) + self.num_envs <= 2**64
            large = (seed_bits(int(seed) + lane) for lane in map(int, lanes))
            bits = lanes.astype(np.uint64) + np.uint64(first) if fits else np.fromiter(large, np.uint64)
            super().reset(seed=int(seed))
        self._simulation.lanes.assign("episodes", seeded, bits)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        with self._turn:
            simulation = self._simulation
            if not simulation.started:
                simulation.require_start("step()")
            if self._disabled and (ended := simulation.lanes.column("ended")).any():
                raise ResetNeeded(f"lane {ended.argmax()} has ended; reset it with options={{'reset_mask': ...}}")
            values = self._read_actions(actions)
            outputs = observations, rewards, flags, _ = simulation.connect(values)
            refused = simulation.step()
            if refused >= 0:
                raise self._read_actions.refusal(actions, refused)
            terminated, truncated = flags[TERMINATED], flags[TRUNCATED]
            info = self._info(outputs)
            if self._same_step and np.count_nonzero(ended := terminated | truncated):
                info |= self._restart(outputs, ended)
            if self.render_mode == "human":
                self.render()
            return observations, rewards, terminated, truncated, info

    def _restart(self, outputs: Outputs, ended: Mask) -> dict[str, Any]:
        """Resets the lanes that ended, over their rows of `outputs`. Returns what those rows held."""
        last = outputs[0][ended]
        final_obs = np.empty(self.num_envs, object)
        final_obs[ended] = last if last.ndim == 1 else np.fromiter(last, object, len(last))
        final = {"final_obs": final_obs, "_final_obs": ended}
        final_info = {"final_info": self._info(outputs, ended), "_final_info": ended.copy()}
        self._simulation.restart(ended)
        return final | final_info

    def _info(self, outputs: Outputs, mask: Mask | None = None) -> dict[str, Any]:
        """Views of the outputs' rows or, under a mask, copies that are zero outside it."""
        info = {}
        _, _, flags, numbers = outputs
        if mask is not None:
            flags, numbers = flags & mask, np.where(mask, numbers, 0.0)
        present = self._every_lane if mask is None else mask
        for name, row in self._simulation.info.flag_rows:
            info[name], info["_" + name] = flags[row], present.copy()
        for name, rows in self._simulation.info.number_rows:
            info[name], info["_" + name] = numbers[rows].T, present.copy()
        return info

    def render(self) -> Any:
        """A frame for each lane. A window shows lane 0."""
        if self.render_mode in ("human", None):
            return self._picture(0)
        return tuple(self._picture(lane) for lane in range(self.num_envs))

    def close(self, **kwargs: Any) -> None:
        self._release()
        self.closed = True

    @property
    def state(self) -> tuple[StateCopy, ...]:
        """A copy of each lane's state, with named fields."""
        return tuple(self._simulation.lanes.copy_of(lane) for lane in range(self.num_envs))
