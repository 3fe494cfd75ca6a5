"""The recent history that views draw as trails. It is kept only for an env that has a render mode."""

import dataclasses
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.jit import compiled
from rl_envs.compiler.layout import BLOCK, Array, Flags, FloatRows, Ints, width
from rl_envs.engine.storage import States

LENGTH = 512


@dataclasses.dataclass(frozen=True, eq=False)
class Trails:
    """A ring for each env, indexed by step number. NaN marks a step that was not seen."""

    rings: Annotated[NDArray[np.float64], Array("float64", 3)]
    words: Annotated[NDArray[np.int64], Array("int64", 3)]
    floats: Annotated[NDArray[np.float64], Array("float64", 3)]
    followed: Ints  # The words to record.
    whole: Flags  # Whether each is an integer.
    steps_word: int

    @classmethod
    def following(cls, states: States, fields: tuple[str, ...]) -> Trails:
        kinds, offsets = states.layout.kinds, states.layout.offsets
        words = [(offsets[name] + k, kinds[name] is int) for name in fields for k in range(width(kinds[name]))]
        followed, whole = map(np.array, zip(*words, strict=True))
        rings = np.full((states.count, LENGTH, len(words)), np.nan)
        return cls(rings, states.words, states.words.view(float), followed, whole, offsets["steps"])

    def restore(self, saved: bytes) -> None:
        self.rings[...] = np.frombuffer(saved).reshape(self.rings.shape) if saved else np.nan
        record(self)

    def of(self, env: int) -> FloatRows:
        """This episode's points, oldest first."""
        now = self.words[env // BLOCK, self.steps_word, env % BLOCK]
        points = self.rings[env, np.arange(max(0, now + 1 - LENGTH), now + 1) % LENGTH]
        return points[~np.isnan(points[:, 0])]


@compiled
def record(trails: Trails) -> None:
    for env in range(len(trails.rings)):
        words, floats = trails.words[env // BLOCK], trails.floats[env // BLOCK]
        point = trails.rings[env, words[trails.steps_word, env % BLOCK] % LENGTH]
        for k in range(len(point)):
            at = trails.followed[k], env % BLOCK
            point[k] = float(words[at]) if trails.whole[k] else floats[at]
