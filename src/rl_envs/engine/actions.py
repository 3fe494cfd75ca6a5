"""Brings users' actions to the one dtype and shape that the kernel reads. The kernel checks their range."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.engine.world import World


class ActionReader:
    def __init__(self, world: World, lanes: tuple[int, ...]) -> None:
        """`lanes` is () for a single env."""
        self._count, self._continuous, self._lanes = len(world.actions()), world.continuous_actions(), lanes
        self.shape = (*lanes, self._count) if self._continuous else lanes
        self.dtype = np.dtype(np.float64 if self._continuous else np.int64)

    def __call__(self, given: Any) -> NDArray[Any]:
        try:
            actions = np.asarray(given)
            if actions.dtype.kind == "O":
                actions = np.array(actions.tolist())
        except ValueError:
            raise ValueError(f"the action must have shape {self.shape}, got ragged {given!r}") from None
        if actions.shape != self.shape and not (self._count == 1 and actions.shape == self._lanes):
            raise ValueError(f"the action must have shape {self.shape}, got shape {actions.shape}: {given!r}")
        if actions.dtype is not self.dtype:
            if actions.dtype.kind not in "fiub":
                raise ValueError(f"the action must be made of real numbers, got {given!r}")
            if actions.dtype.kind == "f" and not self._continuous:
                whole = (actions == np.floor(actions)) & (np.abs(actions, dtype=float) <= self._count)
                actions = np.where(whole, actions, -1)
            actions = actions.astype(self.dtype, order="C")
        return actions.ravel() if actions.flags.aligned else actions.flatten()

    def refusal(self, given: Any, lane: int) -> ValueError:
        value = np.asarray(given)[lane if self._lanes else ...].tolist()
        where = f" in lane {lane}" if self._lanes else ""
        wanted = "finite" if self._continuous else f"a whole number from 0 to {self._count - 1}"
        return ValueError(f"the action must be {wanted}, got {value!r}{where}")
