"""Users' actions: Python brings them to a known dtype and shape, and compiled code checks and reads them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.intrinsics import row_reader
from rl_envs.compiler.jit import rule, spliced
from rl_envs.compiler.layout import Numbers
from rl_envs.engine.record import action_dtypes
from rl_envs.spec.rules import Rule
from rl_envs.spec.world import World


class ActionReader:
    def __init__(self, world: World, envs: tuple[int, ...]) -> None:
        """`envs` is () for a single env."""
        self._count, self._continuous, self._envs = len(world.actions()), world.continuous_actions(), envs
        self.shape = (*envs, self._count) if self._continuous else envs
        self._flat = self.shape if len(self.shape) == 1 else None
        self.dtype, self._narrow = map(np.dtype, action_dtypes(self._continuous))
        self.requirement = "finite" if self._continuous else f"a whole number from 0 to {self._count - 1}"

    def __call__(self, given: Any) -> NDArray[Any]:
        if type(given) is np.ndarray and given.dtype is self.dtype and given.shape == self._flat and given.flags.carray:
            return given
        try:
            actions = np.asarray(given)
            if actions.dtype.kind == "O":
                actions = np.array(actions.tolist())
        except ValueError:
            raise ValueError(f"the action must have shape {self.shape}, got ragged {given!r}") from None
        if actions.shape != self.shape:
            self.check_other_shape(actions.shape, given)
        if actions.dtype is not self.dtype and actions.dtype is not self._narrow:
            if actions.dtype.kind not in "fiub":
                raise ValueError(f"the action must be made of real numbers, got {given!r}")
            if actions.dtype.kind == "f" and not self._continuous:
                whole = (actions == np.floor(actions)) & (np.abs(actions, dtype=float) <= self._count)
                actions = np.where(whole, actions, -1)
            actions = actions.astype(self.dtype, order="C")
        return actions.ravel() if actions.flags.aligned else actions.flatten()

    def check_other_shape(self, shape: tuple[int, ...], given: Any) -> None:
        """An action with one axis may be given as a plain number."""
        if not (self._count == 1 and shape == self._envs):
            raise ValueError(f"the action must have shape {self.shape}, got shape {shape}: {given!r}")

    def refusal(self, given: Any, env: int) -> ValueError:
        value = np.asarray(given)[env if self._envs else ...].tolist()
        where = f" in env {env}" if self._envs else ""
        return ValueError(f"the action must be {self.requirement}, got {value!r}{where}")


def action_getter(axes: int) -> Rule:
    """A rule for `(actions, env) -> action`."""
    return row_reader(Numbers(axes), bound=1.0) if axes else _discrete_action


@rule
def _discrete_action(actions: Any, env: int) -> Any:
    return int(actions[unsigned(env)])


def action_checker(axes: int) -> Rule:
    """A rule for `(b, ports, first, end)` that gives the first of those envs whose action is refused, or −1."""
    size, is_valid = max(axes, 1), _is_finite if axes else _is_in_range

    @rule
    def first_invalid(actions: Any, count: int, first: int, end: int) -> int:
        # Counting vectorises and searching does not, so search only when the count says to.
        refused = 0
        for k in range(first * size, end * size):
            refused += not is_valid(actions[unsigned(k)], count)
        for k in range(first * size, end * size if refused else 0):
            if not is_valid(actions[k], count):
                return k // size
        return -1

    @spliced
    def first_refused(b: Any, ports: Any, first: int, end: int) -> int:
        if len(ports.narrow_actions):
            return first_invalid(ports.narrow_actions, b.action_count, first, end)
        return first_invalid(ports.actions, b.action_count, first, end)

    return first_refused


@rule
def _is_finite(action: float, count: int) -> bool:
    return abs(action) < math.inf


@rule
def _is_in_range(action: int, count: int) -> bool:
    return unsigned(int(action)) < unsigned(count)
