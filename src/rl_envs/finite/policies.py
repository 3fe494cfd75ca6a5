"""Experts that look their action up."""

from typing import Any

from numpy.typing import NDArray

from rl_envs.spec.model import Model
from rl_envs.spec.world import Policy

EXPERT_GAMMA = 0.99


def lookup_policy(actions: NDArray[Any]) -> Policy:
    """A policy that takes `actions[state]`."""

    def policy(states: NDArray[Any]) -> Any:
        if states.dtype.kind not in "iu" or states.min() < 0 or states.max() >= len(actions):
            raise ValueError(f"the expert takes states from 0 to {len(actions) - 1}, got {states}")
        return actions[states]

    return policy


def optimal_policy(model: Model) -> Policy:
    """The best policy for γ 0.99, by value iteration."""
    from rl_envs.tabular import value_iteration  # It imports SciPy, which a plain step does not need.

    return lookup_policy(value_iteration(model, gamma=EXPERT_GAMMA).policy)
