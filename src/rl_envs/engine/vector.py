"""Many envs of one world as a `gymnasium.vector.VectorEnv`."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from rl_envs.compiler.layout import Flags
from rl_envs.engine.actions import ActionReader
from rl_envs.engine.adjustable import AnyWorld, DrawnOptions, read_settings
from rl_envs.engine.each import for_each_env, value_in_env
from rl_envs.engine.population import NEVER, Report
from rl_envs.engine.readings import BatchState
from rl_envs.engine.record import TERMINATED, TRUNCATED
from rl_envs.engine.shell import Shell, seed_bits
from rl_envs.engine.simulation import EVERYONE, Simulation
from rl_envs.engine.starts import read_starts
from rl_envs.spec.checks import COUNT, Number
from rl_envs.spec.declarations import BATCH_KEYWORDS
from rl_envs.spec.world import World, action_space

THREADS = Number(1, 1024, whole=True)


def _mode(value: Any) -> AutoresetMode:
    for mode in AutoresetMode:
        if value in (mode, mode.value, mode.name, mode.name.lower()):
            return mode
    raise ValueError(f"unknown autoreset_mode {value!r}; choose from {[mode.value for mode in AutoresetMode]}")


def reset_needed(env: int) -> ResetNeeded:
    return ResetNeeded(f"env {env} has ended; reset it with options={{'reset_mask': ...}}")


class VectorEnv(Shell, gymnasium.vector.VectorEnv):
    """What `gymnasium.make_vec` gives for one of our ids. Each option is an attribute too."""

    autoreset_mode: AutoresetMode
    max_episode_steps: int | None
    num_threads: int | None
    device: Any = None
    _keywords = ("render_mode", "autoreset_mode", "max_episode_steps", "num_threads")

    def __new__(cls, *_: Any, device: Any = None, **__: Any) -> VectorEnv:
        if device is None:
            return super().__new__(cls)
        from rl_envs.tensors.vector import TensorEnv  # It imports PyTorch.

        return super().__new__(TensorEnv)

    def __init__(
        self,
        world: AnyWorld,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        num_threads: int | None = None,
        device: Any = None,
        render_mode: str | None = None,
        width: int | None = None,
        height: int | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = COUNT("num_envs", num_envs)
        self._set_up(
            read_settings(world, options, self.num_envs, *BATCH_KEYWORDS),
            width,
            height,
            render_mode=render_mode,
            autoreset_mode=autoreset_mode,
            max_episode_steps=max_episode_steps,
            num_threads=num_threads,
            device=device,
        )
        spaces = self._simulation.observation.space(), action_space(self.world)
        vars(self).update(single_observation_space=spaces[0], single_action_space=spaces[1])

    def _checked(self, keyword: str, value: Any, world: World) -> Any:
        if keyword == "autoreset_mode":
            return _mode(value)
        if keyword == "max_episode_steps":
            return None if value in (None, -1) else COUNT(keyword, value)
        if keyword == "num_threads":
            return None if value is None else THREADS(keyword, value)
        return super()._checked(keyword, value, world)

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
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self._read_actions = ActionReader(self.world, (self.num_envs,))
        self._has_info = bool(self.world.info())
        self._simulate(self.max_episode_steps or NEVER)
        self._is_whole = self._simulation.observation.pattern == 0  # Not a Dict or a Tuple.

    def _simulate(self, step_limit: int) -> None:
        self._simulation = Simulation(
            self.settings,
            step_limit=step_limit,
            mode=self.autoreset_mode,
            threads=self.num_threads,
            drawn=self.render_mode is not None,
        )
        self._every_env = np.ones(self.num_envs * self._has_info, bool)  # Each key of `info` has such a mask.

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begins episodes. `options` may hold a `start`, and a `reset_mask` that picks the envs."""
        with self._turn:
            simulation = self._simulation
            starts = read_starts(options, self.settings, "reset_mask")
            mask = self._read_mask(options["reset_mask"]) if options and "reset_mask" in options else None
            report = simulation.connect()[1:]
            self._seed(seed, mask)
            simulation.reset(EVERYONE if mask is None else mask, starts)
            if self.render_mode == "human":
                self.render()
            return report[0] if self._is_whole else simulation.observation.arranged(report), self._info(report, mask)

    def _read_mask(self, given: Any) -> Flags:
        mask = np.array(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, got {mask.dtype} {mask.shape}")
        if not (self._simulation.started or mask.all()):
            self._simulation.require_start("resetting only some envs")
        return mask

    def _seed(self, seed: Any, mask: Flags | None) -> None:
        """Env i gets `seed + i`, or `seed[i]`, as in Gymnasium's own vector envs."""
        if seed is None and self._simulation.started:
            return
        envs = np.arange(self.num_envs) if mask is None else np.flatnonzero(mask)
        if seed is None or np.ndim(seed):
            seeds = [None] * self.num_envs if seed is None else seed
            if len(seeds) != self.num_envs:
                raise ValueError(f"expected one seed or a list of {self.num_envs}, got {len(seeds)}")
            seeded = envs[np.not_equal(seeds, None)[envs]]  # type: ignore[call-overload]
            bits = np.array([seed_bits(seeds[env]) for env in seeded], np.uint64)
            if not self._simulation.started:
                self._simulation.seed(envs, self.np_random.integers(2**63, size=len(envs)))
            if len(seeded):  # As with one seed, the batch's own generator takes the first env's.
                super().reset(seed=int(seeds[seeded[0]]))
        else:
            seeded, first = envs, seed_bits(seed)
            fits = int(seed) + self.num_envs <= 2**64
            large = (seed_bits(int(seed) + env) for env in map(int, envs))
            bits = envs.astype(np.uint64) + np.uint64(first) if fits else np.fromiter(large, np.uint64)
            super().reset(seed=int(seed))
        self._simulation.seed(seeded, bits)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Takes an action for each env. Gives the observations, the rewards, terminated, truncated and `info`."""
        turn = self._turn
        try:
            turn.acquire()  # A `with` block would cost more.
            simulation = self._simulation
            if not simulation.started:
                simulation.require_start("step()")
            outputs = simulation.connect(self._read_actions(actions))
            if (refused := simulation.step()) >= 0:
                raise self._refusal(actions, refused)
            flags = outputs[-2]
            terminated, truncated = flags[TERMINATED], flags[TRUNCATED]
            info = self._info(outputs) if self._has_info else {}
            if self._same_step:
                info |= self._final_info(terminated | truncated)
            if self.render_mode == "human":
                self.render()
            observations = outputs[1] if self._is_whole else simulation.observation.arranged(outputs[1:])
            return observations, outputs[0], terminated, truncated, info
        finally:
            turn.release()

    def _refusal(self, actions: Any, env: int) -> Exception:
        if self.autoreset_mode is AutoresetMode.DISABLED and (ended := self._simulation.states.column("ended")).any():
            return reset_needed(int(ended.argmax()))
        return self._read_actions.refusal(actions, env)

    def _final_info(self, ended: Flags) -> dict[str, Any]:
        """The last observation and info of the episodes that a same-step reset has replaced."""
        (envs,) = ended.nonzero()  # Taking rows by number is several times faster than by a mask.
        if not len(envs):
            return {}
        final, observation = self._simulation.final, self._simulation.observation
        parts = [
            rows.take(envs).tolist() if part.is_discrete else rows.take(envs, 0)
            for rows, part in zip(final, observation.parts, strict=False)
        ]
        last = parts[0] if self._is_whole else map(observation.arranged, zip(*parts, strict=True))
        final_obs = np.empty(self.num_envs, object)
        final_obs[envs] = np.fromiter(last, object, len(envs))
        final_info = self._info(final, ended) if self._has_info else {}
        return {"final_obs": final_obs, "_final_obs": ended, "final_info": final_info, "_final_info": ended.copy()}

    def _info(self, report: Report, mask: Flags | None = None) -> dict[str, Any]:
        """Views of the report's rows or, under a mask, copies that are zero outside it."""
        info, flags, numbers, plan = {}, report[-2], report[-1], self._simulation.info
        if mask is not None:
            flags, numbers = flags & mask, np.where(mask, numbers, 0.0) if plan.number_rows else numbers
        present = self._every_env if mask is None else mask
        for name, row in plan.flag_rows:
            info[name], info["_" + name] = flags[row], present.copy()
        for name, rows in plan.number_rows:
            info[name], info["_" + name] = numbers[rows].T, present.copy()
        for name, row in plan.table_rows:
            info[name], info["_" + name] = plan.tables[name].take(report[-1][row].view(np.int64), 0), present.copy()
            if mask is not None:
                info[name][~mask] = 0
        return info

    def render(self) -> Any:
        """A frame for each env. A window shows the first."""
        if self.render_mode in ("human", None):
            return self._picture(0)
        return tuple(self._picture(env) for env in range(self.num_envs))

    def close(self, **kwargs: Any) -> None:
        """Closes its window and its physics."""
        self._release()
        self.closed = True

    @property
    def state(self) -> BatchState:
        """The state now: `state.position` is an array over the envs, and `state[i]` is one env's fields."""
        with self._turn:
            return self._simulation.reading()

    @property
    def drawn_options(self) -> DrawnOptions:
        """Each env's values of the options that vary, as arrays."""
        return self._in_force(lambda values: values)

    def _for_every_env(self, value: Any) -> Any:
        return np.array([value] * self.num_envs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each env's value, as in Gymnasium's own vector envs."""
        if name == "state":
            return tuple(self.state)
        value = getattr(self, f"single_{name}" if name in ("observation_space", "action_space") else name)
        is_listed = name == "drawn_options" or name in self.world.declared()
        return tuple(
            value_in_env(value, env, name == "drawn_options") if is_listed else value for env in range(self.num_envs)
        )

    def set_attr(self, name: str, values: Any) -> None:
        """A list or a tuple holds a value for each env, as in Gymnasium's own vector envs."""
        if isinstance(values, list | tuple):
            if len(values) != self.num_envs:
                raise ValueError(f"a list must have a value for each of the {self.num_envs} envs, got {len(values)}")
            values = for_each_env(name, values)
        if not self._assign(name, values):
            raise AttributeError(f"the envs of a batch have no attribute {name!r} of their own; set one of the options")
