"""A world's expert, as a policy for whatever env holds that world."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv

if TYPE_CHECKING:
    from rl_envs.spec.observations import Observation
    from rl_envs.spec.settings import Settings
    from rl_envs.spec.world import World

AnyEnv = gymnasium.Env[Any, Any] | VectorEnv

_MOST_EXPERTS = 64  # For a batch whose envs differ. With more kinds of env, one expert knows the middle of them.


class NoExpert(ValueError):
    """The world's expert cannot cope with these options."""


def attribute_of_each(env: AnyEnv, name: str) -> tuple[Any, ...]:
    """From each env inside one of Gymnasium's vector envs, or from our one env or batch. Empty if there is none."""
    base = env.unwrapped
    if not isinstance(base, SyncVectorEnv | AsyncVectorEnv):
        return (getattr(base, name),) if hasattr(base, name) else ()
    # Asking a worker process for what it lacks would end it.
    return tuple(base.get_attr(name)) if all(base.call("has_wrapper_attr", name)) else ()


def settings_of(env: AnyEnv) -> tuple[Settings, ...]:
    """One for all the envs, or one for each if they differ. There are none for an env from another library."""
    each = attribute_of_each(env, "settings") if attribute_of_each(env, "action_names") else ()
    return each[:1] if all(settings.given == each[0].given for settings in each) else each


def expert(env: AnyEnv) -> Expert:
    """A policy for this env's options as they are now, from one of its own observations or a batch of them.

    It is optimal for gamma 0.99 where the optimum can be computed, and a good controller elsewhere.
    """
    if not settings_of(env):
        raise TypeError(f"{env} is not one of rl_envs' worlds")
    return Expert(env)


def _kinds_of_env(each: tuple[Settings, ...]) -> list[tuple[World, Any]]:
    """Each distinct world, and which of the envs have it."""
    if len(each) > 1:
        return [(settings.world, [env]) for env, settings in enumerate(each)]
    (settings,) = each
    if lists := [spread.rows for spread in settings.spreads.values() if not spread.is_drawn]:
        _, firsts, kinds = np.unique(np.hstack(lists), return_index=True, return_inverse=True, axis=0)
        if len(firsts) <= _MOST_EXPERTS:
            return [(settings.at(settings.of_env(env)), np.flatnonzero(kinds == k)) for k, env in enumerate(firsts)]
    return [(settings.world, slice(None))]


def _observed_now(env: AnyEnv, observation: Observation) -> list[Any]:
    """Each part, with a row for each env."""
    base, names = env.unwrapped, observation.names
    if isinstance(base, SyncVectorEnv | AsyncVectorEnv):
        each = base.call("observe", names)
    else:
        each = (base.observe(names),)  # type: ignore[union-attr]
        if isinstance(base, VectorEnv):
            return observation.taken_apart(each[0])
    return list(map(np.array, zip(*map(observation.taken_apart, each), strict=True)))


class Expert:
    def __init__(self, env: AnyEnv) -> None:
        each = settings_of(env)
        self._env, self._world, self._observation = env, each[0].world, each[0].structure[1]
        self._policies: list[tuple[Any, Any]] = [(world.expert(), envs) for world, envs in _kinds_of_env(each)]
        self._reads_the_state = not callable(self._policies[0][0])
        self._usual, chosen = self._observation.choosing(self._observation.usual_name), self._observation.chosen
        self._usual_places = [chosen.index(k) for k in self._usual.chosen if k in chosen]
        self._peeks = not self._usual_places

    def __call__(self, observation: Any) -> Any:
        parts, shape = self._observation.taken_apart(observation), self._observation.parts[0].shape
        parts = [np.asarray(part) for part in parts]
        single = parts[0].shape == shape
        if not single and parts[0].shape[1:] != shape:
            raise ValueError(f"the expert takes observations of shape {shape}, got {parts[0].shape}")
        parts = [part[None] for part in parts] if single else parts
        actions = self._act(self._look_at_the_env(parts) if self._peeks else [parts[k] for k in self._usual_places])
        return actions if not single else actions[0] if actions.ndim > 1 else int(actions[0])

    def _look_at_the_env(self, given: list[Any]) -> list[Any]:
        """The usual observation of the moment that `given` shows."""
        if not all(map(np.array_equal, given, _observed_now(self._env, self._observation), strict=True)):
            raise ValueError(
                f"this expert needs the {self._usual.names!r} observation, which it reads from the env that it was "
                "made for, and that env shows something else now; call expert() on the env that you step, or add "
                f"{self._usual.names!r} to its observation"
            )
        return _observed_now(self._env, self._usual)

    def _act(self, parts: list[Any]) -> Any:
        if len(self._policies) == 1:
            return self._ask(*self._policies[0], parts)
        order = np.concatenate([envs for _, envs in self._policies])
        if len(order) != len(parts[0]):
            raise ValueError(f"these {len(order)} envs differ, so their expert needs an observation from each")
        return np.concatenate([self._ask(policy, envs, parts) for policy, envs in self._policies])[order.argsort()]

    def _ask(self, policy: Any, envs: Any, parts: list[Any]) -> Any:
        observations = self._usual.arranged([part[envs] for part in parts])
        if not self._reads_the_state:
            return np.asarray(policy(observations))
        states = attribute_of_each(self._env, "state")
        states = states[0] if hasattr(states[0], "__len__") else states
        return policy.act(observations, states if isinstance(envs, slice) else [states[env] for env in envs])

    def playing(self, env: AnyEnv) -> Expert:
        """The same expert, but one that reads the state now reads that of `env`."""
        others = settings_of(env) if (self._reads_the_state or self._peeks) and env is not self._env else ()
        return Expert(env) if others and type(others[0].world) is type(self._world) else self
