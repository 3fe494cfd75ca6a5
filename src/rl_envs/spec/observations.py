"""An observation as named parts, each with a dtype, a shape, bounds and the rule that writes it."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.compiler.jit import rule


class Column(NamedTuple):
    """Neighbouring numbers of an observation that share a meaning. They are clipped to the bounds."""

    name: str
    unit: str
    low: float
    high: float
    size: int = 1
    noise: float | str = 0.0  # The standard deviation of Gaussian noise that the engine adds, or the option that is.
    saturates: bool = False  # Whether it is meant to be clipped often, as a sensor with a short range is.


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    dtype: str
    shape: tuple[int, ...]
    low: NDArray[np.float64]  # Flat. One number stands for all.
    high: NDArray[np.float64]
    write: Callable[..., Any]
    columns: Sequence[Column] = ()
    given: spaces.Space[Any] | None = None  # The world's own space, if it did not give columns.

    @property
    def is_discrete(self) -> bool:
        return isinstance(self.given, spaces.Discrete)

    @property
    def is_filled(self) -> bool:
        """Whether its rule fills an array, instead of returning numbers."""
        return bool(self.write.__code__.co_argcount == 3)

    def space(self) -> spaces.Space[Any]:
        if self.given is not None and not isinstance(self.given, spaces.Box):
            return self.given
        low, high = (np.resize(bound, self.shape).astype(self.dtype) for bound in (self.low, self.high))
        return spaces.Box(low, high, dtype=self.dtype)  # type: ignore[call-overload]

    def widened(self, other: Part) -> Part:
        return dataclasses.replace(self, low=np.minimum(self.low, other.low), high=np.maximum(self.high, other.high))


@dataclasses.dataclass(frozen=True, eq=False)
class Observation:
    parts: list[Part]
    pattern: Any  # The dicts and tuples of the whole, with each part's number in its place.

    @classmethod
    def of(cls, described: Any, writers: Any, describer: Any) -> Observation:
        """`described` is a list of columns, a space, or a dict or tuple of those, and `writers` mirrors it."""
        parts: list[Part] = []

        def number_parts(inner: Any, write: Any) -> Any:
            if isinstance(inner, Mapping):
                if not isinstance(write, Mapping) or write.keys() != inner.keys():
                    cause = (
                        f"for this Dict space, observe in Rules must be a dict with a rule for each of {list(inner)}"
                    )
                    raise RuleError(place_of(describer), cause)
                return {name: number_parts(inner[name], write[name]) for name in sorted(inner)}
            if isinstance(inner, tuple | spaces.Tuple) and not all(isinstance(item, Column) for item in inner):
                each = write if isinstance(write, tuple) else _split(write, len(inner))
                return tuple(map(number_parts, inner, each))
            if not callable(write):
                raise RuleError(place_of(describer), "this space has one part, so observe in Rules must be one rule")
            parts.append(_part(inner, write, describer))
            return len(parts) - 1

        return cls(parts, number_parts(described, writers))

    def arranged(self, items: Sequence[Any], as_dict: Any = dict, as_tuple: Any = tuple) -> Any:
        """The whole, from an item for each part."""

        def arrange(inner: Any) -> Any:
            if isinstance(inner, dict):
                return as_dict({name: arrange(part) for name, part in inner.items()})
            return as_tuple(map(arrange, inner)) if isinstance(inner, tuple) else items[inner]

        return arrange(self.pattern)

    def taken_apart(self, whole: Any) -> list[Any]:
        """The inverse of `arranged`."""

        def items(inner: Any, value: Any) -> Iterator[Any]:
            if isinstance(inner, int):
                yield value
            else:
                for key in inner if isinstance(inner, dict) else range(len(inner)):
                    yield from items(inner[key], value[key])

        return list(items(self.pattern, whole))

    def space(self) -> spaces.Space[Any]:
        return self.arranged([part.space() for part in self.parts], spaces.Dict, spaces.Tuple)

    def outline(self) -> Any:
        """All but the bounds."""
        return self.pattern, [(part.dtype, part.shape) for part in self.parts]

    def bounds(self) -> list[bytes]:
        return [part.low.tobytes() + part.high.tobytes() for part in self.parts]


def _part(described: Any, write: Any, describer: Any) -> Part:
    if isinstance(described, list | tuple) and described and all(isinstance(item, Column) for item in described):
        _, _, lows, highs, sizes, *_ = zip(*described, strict=True)
        if wrong := [column.name for column in described if not column.low <= column.high]:
            raise RuleError(place_of(describer), f"the column {wrong[0]!r} has a low bound above its high one")
        counts = sizes if len(sizes) > 1 else 1
        low, high = (np.repeat(np.array(bounds, np.float32), counts).astype(float) for bounds in (lows, highs))
        return Part("float32", (sum(sizes),), low, high, write, described)
    if isinstance(described, spaces.Box):
        low, high = described.low, described.high
    elif isinstance(described, spaces.Discrete):
        low, high = described.start, described.start + described.n - 1
    elif isinstance(described, spaces.MultiDiscrete):
        low, high = described.start, described.start + described.nvec - 1
    elif isinstance(described, spaces.MultiBinary):
        low, high = np.zeros(1), np.ones(1)
    else:
        cause = "an observation is a list of Columns; a Box, Discrete, MultiDiscrete or MultiBinary; or a Dict or Tuple"
        raise RuleError(place_of(describer), f"{cause} of those. It cannot be {described!r}")
    low, high = np.ravel(low).astype(float), np.ravel(high).astype(float)
    return Part(str(described.dtype), described.shape, low, high, write, given=described)


@functools.cache
def _split(observe: Any, count: int) -> tuple[Any, ...]:
    """A rule for each item of the tuple that one rule returns."""

    def item(k: int) -> Any:
        return rule(lambda s, w: observe(s, w)[k])

    writers = tuple(map(item, range(count)))
    for writer in writers:
        vars(writer)["part_of"] = observe
    return writers
