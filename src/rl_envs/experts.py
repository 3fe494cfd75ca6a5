"""A world's expert, as a policy for whatever env holds that world."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

if TYPE_CHECKING:
    from rl_envs.engine.world import World

AnyEnv = gymnasium.Env[Any, Any] | VectorEnv


class NoExpert(ValueError):
    """The world's expert cannot cope with these options."""


def attribute_of_each(env: AnyEnv, name: str) -> tuple[Any, ...]:
    """From each env inside one of Gymnasium's vector envs, or from our one env or batch. Empty if there is none."""
    base = env.unwrapped
    if not hasattr(base, "get_attr") or not hasattr(base, "call"):
        return (getattr(base, name),) if hasattr(base, name) else ()
    # Asking a worker process for what it lacks would end it.
    return tuple(base.get_attr(name)) if all(base.call("has_wrapper_attr", name)) else ()


def world_of(env: AnyEnv) -> World | None:
    """None for an env from another library."""
    return attribute_of_each(env, "world")[0] if attribute_of_each(env, "action_names") else None


def expert(env: AnyEnv) -> Expert:
    """A policy for this env and its options, from one of the world's own observations or a batch of them.

    It is optimal for gamma 0.99 where the optimum can be computed, and a good controller elsewhere.
    """
    if (world := world_of(env)) is None:
        raise TypeError(f"{env} is not one of rl_envs' worlds")
    return Expert(world, env)


class Expert:
    def __init__(self, world: World, env: AnyEnv) -> None:
        self._world, self._env, self._act = world, env, world.expert()
        self._space = world.observation_space()

    def __call__(self, observation: Any) -> Any:
        observations, shape = np.asarray(observation), self._space.shape
        single = observations.shape == shape
        if not single and observations.shape[1:] != shape:
            raise ValueError(f"the expert takes observations of shape {shape}, got {observations.shape}")
        observations = observations[None] if single else observations
        if callable(self._act):
            actions = self._act(observations)
        else:
            states = attribute_of_each(self._env, "state")
            actions = self._act.act(observations, states[0] if isinstance(states[0], tuple) else states)
        return actions if not single else actions[0] if actions.ndim > 1 else int(actions[0])

    def playing(self, env: AnyEnv) -> Expert:
        """The same expert, but one that reads the state now reads that of `env`."""
        if callable(self._act) or env is self._env or (world := world_of(env)) is None:
            return self
        return Expert(world, env) if type(world) is type(self._world) else self
