"""What the finite worlds share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import Model, Policy

EXPERT_GAMMA = 0.99


def lookup_policy(actions: NDArray[Any]) -> Policy:
    def policy(states: NDArray[Any]) -> Any:
        if states.dtype.kind not in "iu" or states.min() < 0 or states.max() >= len(actions):
            raise ValueError(f"the expert takes states from 0 to {len(actions) - 1}, got {states}")
        return actions[states]

    return policy


def optimal_policy(model: Model) -> Policy:
    from rl_envs.tabular import value_iteration  # It imports SciPy, which a plain step does not need.

    return lookup_policy(value_iteration(model, gamma=EXPERT_GAMMA).policy)


def arrow_keys(actions: Sequence[str]) -> dict[str, int]:
    """For actions named up, down, left and right, as pygame names those keys."""
    return {name: action for action, name in enumerate(actions)}


def as_text(marks: str, kinds: NDArray[np.uint8], cell: int, agent: str, columns: int) -> str:
    cells = np.array(list(marks))[kinds]
    cells[cell] = agent
    return "".join(" ".join(row) + "\n" for row in cells.reshape(-1, columns).tolist())
