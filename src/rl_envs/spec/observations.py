"""An observation as named parts, each with a dtype, a shape, bounds and the rule that writes it."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.compiler.jit import rule
from rl_envs.spec.checks import OneOf
from rl_envs.spec.scene import BACKGROUND, Scene

PICTURES = ("pixels", "depth", "segmentation")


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
    write: Any  # A rule or, for a picture, its name.
    columns: Sequence[Column] = ()
    given: spaces.Space[Any] | None = None  # The world's own space, if it did not give columns.

    @property
    def is_discrete(self) -> bool:
        return isinstance(self.given, spaces.Discrete)

    @property
    def is_picture(self) -> bool:
        return isinstance(self.write, str)

    @property
    def is_filled(self) -> bool:
        """Whether its rule fills an array, instead of returning numbers."""
        return bool(self.write.__code__.co_argcount == 3)

    def space(self) -> spaces.Space[Any]:
        if self.given is not None and not isinstance(self.given, spaces.Box):
            return self.given
        low, high = (
            np.broadcast_to(bound, math.prod(self.shape)).reshape(self.shape).astype(self.dtype)
            for bound in (self.low, self.high)
        )
        return spaces.Box(low, high, dtype=self.dtype)  # type: ignore[call-overload]

    def widened(self, other: Part) -> Part:
        return dataclasses.replace(self, low=np.minimum(self.low, other.low), high=np.maximum(self.high, other.high))


class Described(NamedTuple):
    """An observation that rules write."""

    form: Any  # A list of columns, a space, or a dict or tuple of those.
    write: Any  # A rule, or a dict or tuple of rules that mirrors `form`.


@dataclasses.dataclass(frozen=True, eq=False)
class Observation:
    """All that a world can be observed by, and the user's choice among it."""

    offered: list[Part]  # The pictures come last.
    patterns: Mapping[str, Any]  # By name: its dicts and tuples, with a place in `offered` for each part.
    names: str | tuple[str, ...]

    @classmethod
    def of(cls, named: Mapping[str, Described], pictures: Mapping[str, Part], describer: Any) -> Observation:
        """The first name is chosen."""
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
                if len(each) != len(inner):
                    cause = f"this Tuple space has {len(inner)} parts, but observe in Rules has {len(each)} rules"
                    raise RuleError(place_of(describer), cause)
                return tuple(map(number_parts, inner, each, strict=True))
            if not callable(write):
                raise RuleError(place_of(describer), "this space has one part, so observe in Rules must be one rule")
            parts.append(_part(inner, write, describer))
            return len(parts) - 1

        patterns = {name: number_parts(*described) for name, described in named.items()}
        patterns |= {name: len(parts) + k for k, name in enumerate(pictures)}
        return cls([*parts, *pictures.values()], patterns, next(iter(named)))

    def choosing(self, names: Any) -> Observation:
        names, known = read_names("observation", names), OneOf(tuple(self.patterns))
        for name in [names] if isinstance(names, str) else names:
            known("observation", name)
        return dataclasses.replace(self, names=names)

    @property
    def usual_name(self) -> str:
        """The name of the observation that the world's expert and its P are in terms of."""
        return next(iter(self.patterns))

    @functools.cached_property
    def _whole(self) -> Any:
        if isinstance(self.names, str):
            return self.patterns[self.names]
        return {name: self.patterns[name] for name in sorted(self.names)}

    @functools.cached_property
    def chosen(self) -> list[int]:
        """The place in `offered` of each of `parts`."""
        return list(_leaves(self._whole, self._whole))

    @functools.cached_property
    def parts(self) -> list[Part]:
        return [self.offered[k] for k in self.chosen]

    @functools.cached_property
    def written(self) -> list[Part]:
        """All the parts that rules write, chosen or not, so that one piece of machine code serves every choice."""
        return [part for part in self.offered if not part.is_picture]

    @functools.cached_property
    def pattern(self) -> Any:
        """The dicts and tuples of the whole, with a place in `parts` for each part."""
        return _filled_in(self._whole, {k: place for place, k in enumerate(self.chosen)}, dict, tuple)

    def arranged(self, items: Sequence[Any], as_dict: Any = dict, as_tuple: Any = tuple) -> Any:
        """The whole, from an item for each part."""
        return _filled_in(self.pattern, items, as_dict, as_tuple)

    def taken_apart(self, whole: Any) -> list[Any]:
        """The inverse of `arranged`."""
        return list(_leaves(self.pattern, whole))

    def space(self) -> spaces.Space[Any]:
        return self.arranged([part.space() for part in self.parts], spaces.Dict, spaces.Tuple)

    def outline(self) -> Any:
        """All but the bounds."""
        return self.names, self.patterns, [(part.dtype, part.shape) for part in self.offered]

    @property
    def bytes_each(self) -> int:
        return sum(math.prod(part.shape) * np.dtype(part.dtype).itemsize for part in self.parts)

    def bounds(self) -> list[bytes]:
        return [part.low.tobytes() + part.high.tobytes() for part in self.parts]

    def widened(self, other: Observation) -> Observation:
        parts = [part.widened(wider) for part, wider in zip(self.offered, other.offered, strict=True)]
        return dataclasses.replace(self, offered=parts)


def read_names(option: str, value: Any) -> str | tuple[str, ...]:
    if isinstance(value, str):
        return value
    if not (isinstance(value, list | tuple) and value and all(isinstance(name, str) for name in value)):
        raise ValueError(f"{option} must be a name, or a list of names for a Dict; got {value!r}")
    if len(set(value)) < len(value):
        raise ValueError(f"{option} has a name twice: {value!r}")
    return tuple(value)


def picture_parts(resolution: tuple[int, int], scene: Scene | None) -> dict[str, Part]:
    """A flat world has only its view's pixels."""
    pictures: dict[str, Any] = {"pixels": ("uint8", (*resolution, 3), 255.0)}
    if scene:
        pictures["depth"] = "float32", resolution, scene.far
        pictures["segmentation"] = "uint8", resolution, len(BACKGROUND + scene.classes) - 1
    return {
        name: Part(dtype, shape, np.zeros(1), np.full(1, float(high)), name)
        for name, (dtype, shape, high) in pictures.items()
    }


def _leaves(pattern: Any, value: Any) -> Iterator[Any]:
    """What `value` has in the place of each of the pattern's numbers."""
    if isinstance(pattern, int):
        yield value
    else:
        for key in pattern if isinstance(pattern, dict) else range(len(pattern)):
            yield from _leaves(pattern[key], value[key])


def _filled_in(pattern: Any, items: Any, as_dict: Any, as_tuple: Any) -> Any:
    if isinstance(pattern, int):
        return items[pattern]
    if isinstance(pattern, dict):
        return as_dict({name: _filled_in(inner, items, as_dict, as_tuple) for name, inner in pattern.items()})
    return as_tuple(_filled_in(inner, items, as_dict, as_tuple) for inner in pattern)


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
