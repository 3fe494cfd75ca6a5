"""Checks of what users give for options and starts."""

import dataclasses
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.errors import nearest
from rl_envs.maths.vec3 import Vec3

LARGEST = 1e9
"""No number in an option or a start is larger in size, so products of a few of them stay finite."""

Check = Callable[[str, Any], Any]
"""Takes an option's name and value. Returns the value in its standard form, or raises ValueError."""


def refuse_unknown(given: Iterable[str], valid: Iterable[str]) -> None:
    names = sorted(valid)
    for name in given:
        if name not in names:
            raise TypeError(
                f"unexpected keyword argument {name!r}; {nearest(name, names)}valid names: {', '.join(names)}"
            )


def refuse_unknown_keys(name: str, value: Any, valid: Iterable[str]) -> None:
    """Raises ValueError unless the option's value is a dict whose keys are all valid."""
    keys = list(valid)
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict with any of {', '.join(keys)}, got {value!r}")
    for key in value:
        if key not in keys:
            raise ValueError(f"{name} has no key {key!r}; {nearest(key, keys)}valid keys: {', '.join(keys)}")


def _scalar(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray | np.generic) and value.ndim == 0 else value


@dataclasses.dataclass(frozen=True)
class Number:
    """A check for a number from `low` to `high`, both included."""

    low: float = -LARGEST
    high: float = LARGEST
    whole: bool = False

    def __call__(self, name: str, value: Any) -> Any:
        value = _scalar(value)
        real = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (real and self.low <= value <= self.high) or (self.whole and value != int(value)):
            noun = "a whole number" if self.whole else "a number"
            raise ValueError(f"{name} must be {noun} from {self.low:g} to {self.high:g}, got {value!r}")
        return int(value) if self.whole else float(value)


ANY = Number()
"""A check for any number up to a billion in size."""
POSITIVE = Number(1e-6, 1e6)
"""A check for a number from a millionth to a million."""
NOT_NEGATIVE = Number(0, 1e6)
"""A check for a number from 0 to a million."""
PROBABILITY = Number(0, 1)
"""A check for a number from 0 to 1."""
WHOLE = Number(whole=True)
COUNT = Number(1, 2**62, whole=True)
PIXELS = Number(16, 8192, whole=True)  # On a side of a picture.


@dataclasses.dataclass(frozen=True)
class OneOf:
    """A check for one of these names."""

    choices: tuple[str, ...]

    def __call__(self, name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in self.choices:
            choices = ", ".join(map(repr, self.choices))
            raise ValueError(f"unknown {name} {value!r}; {nearest(value, self.choices)}choose from {choices}")
        return value


@dataclasses.dataclass(frozen=True)
class Several:
    """A fixed count of numbers, as a tuple."""

    count: int
    each: Number = ANY

    def __call__(self, name: str, value: Any) -> tuple[Any, ...]:
        items = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(items, list | tuple) or len(items) != self.count:
            raise ValueError(f"{name} must be {self.count} numbers, got {value!r}")
        return tuple(self.each(f"{name}[{k}]", item) for k, item in enumerate(items))


def as_given(name: str, value: Any) -> Any:
    """A check that passes anything, for an option that can be checked only together with others."""
    return value


def flag(name: str, value: Any) -> bool:
    """A check for True or False."""
    if not isinstance(_scalar(value), int) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def rows_of(name: str, value: Any, form: str, widths: tuple[int, ...], most: int) -> NDArray[np.float64]:
    """A private copy of a list of equally long rows of finite numbers."""
    wanted = f"{name} must be a list of {form}"
    if hasattr(value, "__len__") and len(value) > most:
        raise ValueError(f"{name} has {len(value):,} entries; the limit is {most:,}")
    try:
        rows = np.array(value, np.float64)
        rows = rows.reshape(len(rows), -1)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{wanted} ({error})") from None
    if rows.shape[1] not in widths:
        raise ValueError(f"{wanted}, got {rows.shape[1]} numbers an entry")
    if len(bad := np.flatnonzero(~(np.abs(rows) <= LARGEST).all(axis=1))):
        raise ValueError(f"{name}[{bad[0]}] must be finite and within ±{LARGEST:g}, got {rows[bad[0]].tolist()}")
    return rows


def vector(name: str, value: Any) -> Vec3:
    """A check for three numbers."""
    return Vec3(*Several(3)(name, value))
