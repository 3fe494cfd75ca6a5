"""The recent history that views draw as trails. It is kept only for an env that has a render mode."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from rl_envs.engine.layout import width
from rl_envs.engine.state import Lanes

LENGTH = 512


class Trails:
    """A ring for each lane, indexed by step number. NaN marks a step that was not seen."""

    def __init__(self, lanes: Lanes, fields: tuple[str, ...]) -> None:
        self._lanes, self._fields = lanes, fields
        self.rings = np.full((lanes.count, LENGTH, sum(width(lanes.layout.kinds[f]) for f in fields)), np.nan)

    def record(self) -> None:
        lanes = self._lanes
        points = np.hstack([lanes.column(name) for name in self._fields])
        self.rings[np.arange(lanes.count), lanes.column("steps")[:, 0] % LENGTH] = points

    def restore(self, saved: bytes) -> None:
        self.rings[...] = np.frombuffer(saved).reshape(self.rings.shape) if saved else np.nan
        self.record()

    def of(self, lane: int) -> NDArray[np.float64]:
        """This episode's points, oldest first."""
        now = self._lanes[lane].steps
        points = self.rings[lane, np.arange(max(0, now + 1 - LENGTH), now + 1) % LENGTH]
        return points[~np.isnan(points[:, 0])]
