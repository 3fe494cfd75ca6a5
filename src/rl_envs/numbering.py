"""Numbers a discrete space's members from 0, as the rows of a table."""

import itertools
import math
from typing import Any, cast

import numpy as np
from gymnasium import spaces


class Numbering:
    """For a `Discrete` space, or a `Tuple` or `MultiDiscrete` of them, whose last part counts fastest."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._space = space
        self._is_single = not isinstance(space, spaces.Tuple | spaces.MultiDiscrete)
        parts: list[Any] = [space] if self._is_single else list(cast(Any, space))
        if not all(isinstance(part, spaces.Discrete) for part in parts):
            raise ValueError(f"a table needs discrete spaces, got {space}; try DiscretizeObservation")
        self._sizes, self._firsts = [int(part.n) for part in parts], [int(part.start) for part in parts]
        self.count = math.prod(self._sizes)

    def row_of(self, member: Any) -> int:
        if self._is_single:
            return int(member) - self._firsts[0]
        return int(np.ravel_multi_index(tuple(np.subtract(member, self._firsts)), self._sizes))

    def members(self) -> list[Any]:
        """All the space's members, in the order of their rows and in the form that the env gives them."""
        ranges = [range(first, first + size) for first, size in zip(self._firsts, self._sizes, strict=True)]
        if self._is_single:
            return list(ranges[0])
        members = itertools.product(*ranges)
        return list(members if isinstance(self._space, spaces.Tuple) else np.array(list(members), self._space.dtype))
