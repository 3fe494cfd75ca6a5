"""A user's values, policy and Q table, checked and coloured for drawing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.drawing import palette

# From low to high. Lightness rises all the way, so the order survives colour blindness and a grey printer.
_RAMP = np.array([palette.pale(palette.BLUE, 0.3), palette.pale(palette.SKY, 0.55), (255, 246, 190)])


class Overlay(NamedTuple):
    values: NDArray[np.float64] | None = None  # (states,)
    policy: NDArray[np.float64] | None = None  # (states, actions): the chance of each.
    q: NDArray[np.float64] | None = None  # (states, actions)


def read_overlay(shape: tuple[int, ...], actions: int, values: Any, policy: Any, q: Any) -> Overlay:
    """`shape` is how the states are laid out. An array may have that shape, or be flat."""
    states = int(np.prod(shape))

    def read(name: str, given: Any, *tails: tuple[int, ...]) -> Any:
        if given is None:
            return None
        array = np.array(given, np.float64)
        for tail in tails:
            if array.shape in ((states, *tail), (*shape, *tail)):
                if not np.isfinite(array).all():
                    raise ValueError(f"{name} must be finite, got {array[~np.isfinite(array)][0]}")
                return array.reshape(states, *tail)
        wanted = " or ".join(str((states, *tail)) for tail in tails)
        raise ValueError(f"{name} must have shape {wanted}, got {array.shape}")

    policy = read("policy", policy, (), (actions,))
    if policy is not None and policy.ndim == 1:
        if not np.isin(policy, range(actions)).all():
            raise ValueError(f"policy must hold actions from 0 to {actions - 1}")
        policy = np.eye(actions)[policy.astype(int)]
    return Overlay(read("values", values, ()), policy, read("q", q, (actions,)))


def shades(numbers: NDArray[np.float64]) -> NDArray[np.uint8]:
    """A colour for each number, by rank, so that one −100 does not wash out all the rest."""
    levels, ranks = np.unique(numbers.round(9), return_inverse=True)
    along = ranks.reshape(numbers.shape) / max(1, len(levels) - 1) if len(levels) > 1 else 0.5 + 0 * numbers
    channels = [np.interp(along, np.linspace(0, 1, len(_RAMP)), channel) for channel in _RAMP.T]
    return np.stack(channels, axis=-1).astype(np.uint8)
