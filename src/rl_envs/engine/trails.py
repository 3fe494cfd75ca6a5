"""The recent history that views draw as trails. It is kept only for an env that has a render mode."""

from __future__ import annotations

import dataclasses
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from rl_envs.engine.jit import compiled
from rl_envs.engine.layout import BLOCK, Array, Flags, FloatRows, Ints, width
from rl_envs.engine.state import Lanes

LENGTH = 512


@dataclasses.dataclass(frozen=True, eq=False)
class Trails:
    """A ring for each lane, indexed by step number. NaN marks a step that was not seen."""

    rings: Annotated[NDArray[np.float64], Array("float64", 3)]
    words: Annotated[NDArray[np.int64], Array("int64", 3)]
    floats: Annotated[NDArray[np.float64], Array("float64", 3)]
    followed: Ints  # The words to record.
    whole: Flags  # Whether each is an integer.
    steps_word: int

    @classmethod
    def following(cls, lanes: Lanes, fields: tuple[str, ...]) -> Trails:
        kinds, offsets = lanes.layout.kinds, lanes.layout.offsets
        words = [(offsets[name] + k, kinds[name] is int) for name in fields for k in range(width(kinds[name]))]
        followed, whole = map(np.array, zip(*words, strict=True))
        rings = np.full((lanes.count, LENGTH, len(words)), np.nan)
        return cls(rings, lanes.words, lanes.views["float64"], followed, whole, offsets["steps"])

    def restore(self, saved: bytes) -> None:
        self.rings[...] = np.frombuffer(saved).reshape(self.rings.shape) if saved else np.nan
        record(self)

    def of(self, lane: int) -> FloatRows:
        """This episode's points, oldest first."""
        now = self.words[lane // BLOCK, self.steps_word, lane % BLOCK]
        points = self.rings[lane, np.arange(max(0, now + 1 - LENGTH), now + 1) % LENGTH]
        return points[~np.isnan(points[:, 0])]


@compiled
def record(trails: Trails) -> None:
    for lane in range(len(trails.rings)):
        words, floats = trails.words[lane // BLOCK], trails.floats[lane // BLOCK]
        point = trails.rings[lane, words[trails.steps_word, lane % BLOCK] % LENGTH]
        for k in range(len(point)):
            at = trails.followed[k], lane % BLOCK
            point[k] = float(words[at]) if trails.whole[k] else floats[at]
