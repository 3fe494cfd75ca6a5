"""One world as a `gymnasium.Env`."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from rl_envs.engine import kernel
from rl_envs.engine.actions import ActionReader
from rl_envs.engine.registration import step_limit_being_made
from rl_envs.engine.shell import Shell, make_world, seed_bits
from rl_envs.engine.simulation import Simulation
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.state import StateCopy
from rl_envs.engine.world import World, action_space

_CHECKED_STEP = kernel.CHECK | kernel.STEP
_INTEGERS = (int, np.int64)


class Env(Shell, gymnasium.Env[Any, Any]):
    # `gymnasium.make` reads this before the world is known; each instance has its own.
    metadata = {"render_modes": ["human", "rgb_array", "ansi"]}  # noqa: RUF012
    _rebuilt = Shell._rebuilt | {"_outputs", "_ports", "_lane"}

    def __init__(
        self,
        world: str | type[World] | World,
        render_mode: str | None = None,
        width: int | None = None,
        height: int | None = None,
        **options: Any,
    ) -> None:
        self._set_up(make_world(world, options), render_mode, width, height)
        self.observation_space = self._simulation.observation_space
        self.action_space = action_space(self.world)

    def _step_limit(self) -> int | None:
        return step_limit_being_made()

    def _open(self) -> None:
        super()._open()
        simulation = self._simulation = Simulation(self.world, 1, drawn=self.render_mode is not None)
        self._read_action = ActionReader(self.world, ())
        self._choices = 0 if self._read_action.shape else len(self.action_names)
        self._lane = simulation.lanes[0]
        self._running = False
        self._plain = simulation.is_plain
        actions = np.zeros(self._read_action.shape or 1, self._read_action.dtype)
        observations, rewards, flags, numbers = self._outputs = simulation.connect(actions)
        # Memory views give Python numbers, and are several times faster to index than arrays.
        self._discrete = observations.ndim == 1
        self._ports: tuple[Any, ...] = (
            actions.data if self._choices else actions,
            observations.data if self._discrete else observations[0],
            rewards.data,
            flags[:, 0].data,
            numbers[:, 0],
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        with self._turn:
            simulation = self._simulation
            start = simulation.read_start(options)
            if seed is not None:
                self._lane.episodes = seed_bits(seed)
                super().reset(seed=int(seed))
            elif not simulation.started:
                self._lane.episodes = self.np_random.integers(2**63)
            simulation.reset(None, start)
            self._running = True
            if self.render_mode == "human":
                self.render()
            observation = self._ports[1]
            return observation[0] if self._discrete else observation.copy(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        with self._turn:
            if not self._running:
                raise ResetNeeded("call reset() before step(): no episode is running")
            actions, observation, reward, flags, _ = self._ports
            simulation = self._simulation
            if type(action) in _INTEGERS and 0 <= action < self._choices:
                actions[0] = action
            elif self._choices:
                actions[0] = self._read_action(action)[0]
            else:
                actions[:] = self._read_action(action)
            if (simulation.run(simulation.batch, _CHECKED_STEP, 0, 1) if self._plain else simulation.step()) >= 0:
                raise self._read_action.refusal(action, 0)
            terminated, truncated = flags[0], flags[1]
            if terminated or truncated:
                self._running = False
            if self.render_mode == "human":
                self.render()
            observation = observation[0] if self._discrete else observation.copy()
            return observation, reward[0], terminated, truncated, self._info()

    def _info(self) -> dict[str, Any]:
        info = {}
        for name, row in self._simulation.info.flag_rows:
            info[name] = self._ports[3][row]
        for name, rows in self._simulation.info.number_rows:
            info[name] = self._ports[4].item(rows) if type(rows) is int else self._ports[4][rows].copy()
        return info

    def render(self) -> Any:
        return self._picture(0)

    def close(self) -> None:
        self._release()

    def set_state(self, snapshot: Snapshot) -> None:
        with self._turn:
            super().set_state(snapshot)
            self._running = not self._lane.ended

    def get_keys_to_action(self) -> dict[tuple[int, ...], Any]:
        """The keys for `gymnasium.utils.play`."""
        from rl_envs.drawing.keys import key_combinations  # It imports pygame.

        return key_combinations(self.world.keys(), self.world.continuous_actions())

    @property
    def np_random(self) -> np.random.Generator:
        """Seeded by `reset`, for wrappers. Rules draw from their own stream, which assigning here reseeds."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        self._lane.episodes = generator.integers(2**63)

    @property
    def state(self) -> StateCopy:
        """A copy of the state, with named fields."""
        return self._simulation.lanes.copy_of(0)
