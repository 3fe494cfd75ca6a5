"""Lets other compiled code, such as a learner's, reset and step an env with no Python in between."""

import dataclasses
from typing import Any

import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from rl_envs.compiler.calls import call_kernel
from rl_envs.compiler.jit import COMPILING, address_of, rule
from rl_envs.compiler.layout import Flags, Floats, Ints
from rl_envs.engine.env import Env
from rl_envs.engine.population import NEVER
from rl_envs.engine.record import REPORT, RESET, STEP, TERMINATED, TRUNCATED
from rl_envs.engine.shell import seed_bits
from rl_envs.engine.simulation import Simulation


@dataclasses.dataclass(frozen=True, eq=False)
class Remote:
    """The addresses of a world's kernel and its record, and the arrays that the kernel reads and writes."""

    kernel: int
    record: int
    action: Ints
    reward: Floats
    observation: Ints
    flags: Flags


@rule
def reset_remote(remote: Remote) -> int:
    call_kernel(remote.kernel, remote.record, RESET | REPORT, 0, 1)
    return int(remote.observation[0])


@rule
def step_remote(remote: Remote, action: int) -> tuple[int, float, bool, bool]:
    """The observation, the reward, terminated and truncated. The action is not checked."""
    remote.action[0] = action
    call_kernel(remote.kernel, remote.record, STEP, 0, 1)
    return int(remote.observation[0]), remote.reward[0], remote.flags[TERMINATED], remote.flags[TRUNCATED]


class Double:
    """An env of its own that does what the user's env would do."""

    def __init__(self, env: Env, step_limit: int) -> None:
        self.step_limit, self._simulation = step_limit, Simulation(env.settings, step_limit=step_limit)
        action = np.zeros(1, np.int64)
        reward, observation, flags, _ = self._simulation.connect(action)
        kernel, record = address_of(self._simulation.run), self._simulation.record
        self.remote = Remote(kernel, record, action, reward, observation, flags[:, 0])

    @classmethod
    def of(cls, env: Any) -> Double | None:
        """None unless the env is one of ours with numbered states, and nothing watches or changes its steps."""
        limit = NEVER
        while type(env) in (OrderEnforcing, PassiveEnvChecker, TimeLimit):
            limit, env = min(limit, vars(env).get("_max_episode_steps", NEVER)), env.env
        if not COMPILING or type(env) is not Env or env.render_mode == "human" or env._simulation.physics:
            return None
        observation = env.settings.structure[1]
        is_one_number = observation.pattern == 0 and observation.parts[0].is_discrete
        return cls(env, limit) if is_one_number and observation.parts[0].dtype == "int64" else None

    def seed(self, seed: int) -> None:
        """The next reset is then like `reset(seed=seed)`."""
        self._simulation.states[0].episodes = seed_bits(seed)
