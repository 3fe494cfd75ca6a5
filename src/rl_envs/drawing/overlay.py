"""A user's values, policy and Q table, checked and coloured for drawing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.drawing import palette
from rl_envs.drawing.view import View
from rl_envs.spec.checks import Number, Several

# From low to high. Lightness rises all the way, so the order survives colour blindness and a grey printer.
_RAMP = np.array([palette.pale(palette.BLUE, 0.3), palette.pale(palette.SKY, 0.55), (255, 246, 190)])


class Overlay(NamedTuple):
    values: NDArray[np.float64] | None = None  # (states,)
    policy: NDArray[np.float64] | None = None  # (states, actions): the chance of each.
    q: NDArray[np.float64] | None = None  # (states, actions)
    scale: tuple[float, float] | None = None  # The numbers that get the first and the last colour.

    @property
    def best(self) -> NDArray[np.float64] | None:
        """The values or, if there is only Q, its largest in each state."""
        return self.q.max(axis=1) if self.values is None and self.q is not None else self.values

    def at(self, states: NDArray[np.int64]) -> Overlay:
        """The same overlay, with a row for each of these states only."""
        values, policy, q = (None if array is None else array[states] for array in self[:3])
        return Overlay(values, policy, q, self.scale)

    def without_choices(self, states: Any) -> Overlay:
        """The same overlay, with no policy in these states, where every action does the same."""
        if self.policy is None:
            return self
        return self._replace(policy=self.policy * ~np.isin(np.arange(len(self.policy)), states)[:, None])

    def shades(self, numbers: NDArray[np.float64]) -> NDArray[np.uint8]:
        """A colour for each number. With no scale it is by rank, so that one −100 does not wash out all the rest."""
        levels, ranks = np.unique(numbers.round(9), return_inverse=True)
        along = ranks.reshape(numbers.shape) / max(1, len(levels) - 1) if len(levels) > 1 else 0.5 + 0 * numbers
        along = np.interp(numbers, self.scale, (0, 1)) if self.scale else along
        channels = [np.interp(along, np.linspace(0, 1, len(_RAMP)), channel) for channel in _RAMP.T]
        return np.stack(channels, axis=-1).astype(np.uint8)


class OverlaidView[W](View[W]):
    """A view that can draw a user's arrays. Its `backdrop` paints what is `shown`."""

    shown = Overlay()

    def overlay_shape(self) -> tuple[tuple[int, ...], int]:
        """How the states are laid out, and the number of actions."""
        raise NotImplementedError

    def overlay(self, values: Any, policy: Any, q: Any, scale: Any, caption: str) -> None:
        self.shown, self.caption = _read_overlay(*self.overlay_shape(), values, policy, q, scale), caption
        self.repaint()

    @property
    def has_overlay(self) -> bool:
        return any(array is not None for array in self.shown[:3])


def _read_overlay(shape: tuple[int, ...], actions: int, values: Any, policy: Any, q: Any, scale: Any) -> Overlay:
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
    scale = None if scale is None else Several(2, Number(-1e300, 1e300))("scale", scale)
    if scale and scale[0] >= scale[1]:
        raise ValueError(f"scale must be (low, high), with low below high; got {scale}")
    return Overlay(read("values", values, ()), policy, read("q", q, (actions,)), scale)
