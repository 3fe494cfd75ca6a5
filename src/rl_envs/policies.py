"""Reads a policy in any of the forms that users have: a function, a table of actions or chances, or a dict."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import iterate
from numpy.typing import NDArray

from rl_envs.numbering import Numbering


def discrete_actions(space: spaces.Space[Any]) -> range:
    if not isinstance(space, spaces.Discrete):
        raise ValueError(f"a table needs a Discrete action space, got {space}")
    return range(int(space.start), int(space.start + space.n))


def read_policy(policy: Any, observations: Sequence[Any], actions: range) -> NDArray[np.float64]:
    """The chance of each action in each state, with a row for each of the `observations`."""
    if isinstance(policy, Mapping):
        keys = [tuple(seen.tolist()) if isinstance(seen, np.ndarray) else seen for seen in observations]
        if missing := [key for key in keys if key not in policy]:
            raise ValueError(f"the policy has no action for the observation {missing[0]}")
        policy = [policy[key] for key in keys]
    table, states = np.array(list(map(policy, observations)) if callable(policy) else policy, float), len(observations)
    if table.shape == (states,) and np.isin(table, actions).all():
        return (table[:, None] == np.array(actions)).astype(np.float64)
    if table.shape == (states, len(actions)) and (table >= 0).all() and np.allclose(table.sum(axis=1), 1):
        return table / table.sum(axis=1, keepdims=True)
    raise ValueError(
        f"a policy must be {states} actions from {actions[0]} to {actions[-1]}, or {states}×{len(actions)} chances "
        f"with rows that sum to 1; got shape {table.shape}"
    )


def as_function(policy: Any, env: Any, seed: int | None) -> Callable[[Any], Any]:
    """A function from what `env` observes to what its `step` takes. `seed` is for a table of chances."""
    if callable(policy):
        return policy.playing(env) if hasattr(policy, "playing") else policy
    is_batch, random = isinstance(env, VectorEnv), np.random.default_rng(seed)
    states = Numbering(env.single_observation_space if is_batch else env.observation_space)
    actions = discrete_actions(env.single_action_space if is_batch else env.action_space)
    running_totals = read_policy(policy, states.members(), actions).cumsum(axis=1)[:, :-1]

    def act(observation: Any) -> int:
        return actions[np.count_nonzero(running_totals[states.row_of(observation)] <= random.random())]

    if is_batch:
        return lambda observations: np.array([act(seen) for seen in iterate(env.observation_space, observations)])
    return act
