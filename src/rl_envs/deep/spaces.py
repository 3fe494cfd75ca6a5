"""Turns an env's observations into tensors, and a network's choices into the env's actions."""

import dataclasses
import functools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

MOST_CHOICES = 100_000
_SMALLEST_IMAGE = 16  # Pixels on a side.


class Seen:
    """Many observations, as a tensor for each part of a `Dict` or a `Tuple`. It is indexed like one tensor."""

    def __init__(self, parts: Iterable[Tensor]) -> None:
        self.parts = list(parts)

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, rows: Any) -> Seen:
        return Seen([part[rows] for part in self.parts])

    def __setitem__(self, rows: Any, other: Seen) -> None:
        for part, values in zip(self.parts, other.parts, strict=True):
            part[rows] = values

    @property
    def bytes_each(self) -> int:
        return sum(part[0].nbytes for part in self.parts)

    def index_select(self, axis: int, rows: Tensor) -> Seen:
        """As `seen[rows]`, but three times as fast."""
        return Seen([part.index_select(axis, rows) for part in self.parts])

    def where(self, chosen: Tensor, other: Seen) -> Seen:
        """These rows where `chosen`, and the other's elsewhere."""
        pairs = zip(self.parts, other.parts, strict=True)
        return Seen(own.where(chosen.view(-1, *[1] * (own.ndim - 1)), theirs) for own, theirs in pairs)

    def clone(self) -> Seen:
        return Seen([part.clone() for part in self.parts])

    @staticmethod
    def cat(batches: Sequence[Seen]) -> Seen:
        return Seen(map(torch.cat, zip(*(batch.parts for batch in batches), strict=True)))


class Part(NamedTuple):
    """A space that is not a `Dict` or a `Tuple`, as data that a saved policy can hold."""

    keys: Sequence[str | int]  # They lead from the whole observation to this part.
    shape: Sequence[int]
    dtype: str
    low: Sequence[float]  # The bounds of each number. They are left out of a Box that is observed.
    high: Sequence[float]

    @property
    def is_discrete(self) -> bool:
        return self.dtype == "int64"

    @property
    def counts(self) -> list[int]:
        """How many values each number of a discrete part can have."""
        return [int(high - low) + 1 for low, high in zip(self.low, self.high, strict=True)]

    @property
    def image_axes(self) -> tuple[int, int] | None:
        """The rows' and the columns' axes, if it is an image. Any other axes are colours or stacked frames."""
        sides = [min(pair) for pair in zip(self.shape, self.shape[1:], strict=False)]
        if self.is_discrete or max(sides, default=0) < _SMALLEST_IMAGE:
            return None
        first = sides.index(max(sides))
        return first, first + 1

    def __str__(self) -> str:
        name = "".join(f"[{key!r}] " for key in self.keys)
        if self.is_discrete:
            return f"{name}a choice among {'×'.join(map(str, self.counts))}" + f" from {self.low}" * any(self.low)
        bounds = f" from {min(self.low):g} to {max(self.high):g}" if self.low else ""
        return f"{name}{'×'.join(map(str, self.shape)) or 1} {self.dtype} numbers{bounds}"


def _parts_of(space: spaces.Space[Any], is_action: bool, keys: tuple[str | int, ...] = ()) -> Iterator[Part]:
    low: Any
    high: Any
    if isinstance(space, spaces.Dict | spaces.Tuple) and not is_action:
        for key in sorted(space.keys()) if isinstance(space, spaces.Dict) else range(len(space)):
            yield from _parts_of(space[key], is_action, (*keys, key))  # type: ignore[index]
        return
    if isinstance(space, spaces.Discrete):
        dtype, low, high = "int64", space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        dtype, low, high = "int64", space.start, space.start + space.nvec - 1
    elif is_action and isinstance(space, spaces.MultiBinary | spaces.Box):
        is_box = isinstance(space, spaces.Box)
        low, high = (space.low, space.high) if is_box else (np.zeros(space.shape, int), np.ones(space.shape, int))  # type: ignore[union-attr]
        dtype = str(low.dtype) if np.issubdtype(low.dtype, np.floating) else "int64"
    elif isinstance(space, spaces.MultiBinary | spaces.Box):
        dtype, low, high = "uint8" if space.dtype == np.uint8 else "float32", [], []  # Pixels stay small in memory.
    else:
        kinds = "Box, Discrete, MultiDiscrete or MultiBinary" + ", or a Dict or Tuple of those" * (not is_action)
        raise ValueError(f"{'an action' if is_action else 'an observation'} must be a {kinds}; got {space}")
    yield Part(list(keys), list(space.shape or ()), dtype, np.ravel(low).tolist(), np.ravel(high).tolist())


@dataclasses.dataclass(frozen=True)
class Spaces:
    """All that a network depends on in one env's two spaces."""

    observed: list[Part]
    action: Part
    _bounds_on: dict[torch.device, list[Tensor]] = dataclasses.field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, env: Any) -> Spaces:
        """`env` is a single env or a batch."""
        single = "single_" * hasattr(env, "single_action_space")
        (action,) = _parts_of(getattr(env, f"{single}action_space"), is_action=True)
        ours = cls(list(_parts_of(getattr(env, f"{single}observation_space"), is_action=False)), action)
        if ours.outputs > MOST_CHOICES:
            raise ValueError(f"a network has an output for each action, and at most {MOST_CHOICES:,}; got {action}")
        return ours

    @property
    def outputs(self) -> int:
        """How many a network has: one for each axis of a continuous action, or for each possible discrete action."""
        return math.prod(self.action.counts if self.action.is_discrete else self.action.shape)

    def parts_in(self, observations: Any) -> list[Any]:
        return [functools.reduce(operator.getitem, part.keys, observations) for part in self.observed]

    def read(self, observations: Any, device: torch.device | None = None) -> Seen:
        """From observations as an env gives them. Arrays are copied, because an env may write over them."""
        return Seen(
            given.to(device, getattr(torch, part.dtype))
            if isinstance(given, Tensor)
            else torch.from_numpy(np.array(given, part.dtype)).to(device)
            for part, given in zip(self.observed, self.parts_in(observations), strict=True)
        )

    def read_each(self, observations: Iterable[Any], device: torch.device | None = None) -> Seen:
        """From a sequence of single observations."""
        columns = zip(self.observed, zip(*map(self.parts_in, observations), strict=True), strict=True)
        return Seen(torch.from_numpy(np.array(column, part.dtype)).to(device) for part, column in columns)

    def actions_for(self, choices: Tensor) -> Tensor:
        """From a network's actions, which are numbered from 0 or else lie about [−1, 1]."""
        low, high, middle, reach = self._bounds(choices.device)
        if not self.action.is_discrete:
            return (middle + reach * choices).to(low.dtype).clamp(low, high).reshape(-1, *self.action.shape)
        numbers = torch.stack(torch.unravel_index(choices, self.action.counts), 1) if self.action.shape else choices
        return (numbers + low).reshape(-1, *self.action.shape)

    def _bounds(self, device: torch.device) -> list[Tensor]:
        if device not in self._bounds_on:
            low, high = np.array([self.action.low, self.action.high], self.action.dtype)
            least, most = np.where(np.isfinite(low) & np.isfinite(high), (low, high), [[-1], [1]]) / 2
            bounds = low, high, (most + least).astype(np.float32), (most - least).astype(np.float32)
            self._bounds_on[device] = [torch.tensor(bound, device=device) for bound in bounds]
        return self._bounds_on[device]

    def __str__(self) -> str:
        return f"observations of {', '.join(map(str, self.observed))}, and actions of {self.action}"
