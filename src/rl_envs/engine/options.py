"""Declares a world's options, and checks what users give for them."""

from __future__ import annotations

import dataclasses
import difflib
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, dataclass_transform

import numpy as np
from numpy.typing import NDArray

LARGEST = 1e9
"""No number in an option or a start is larger in size, so products of a few of them stay finite."""

Check = Callable[[str, Any], Any]
"""Takes an option's name and value. Returns the value in its standard form, or raises ValueError."""


def nearest(name: object, valid: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name), list(valid), n=1, cutoff=0.5)
    return f"did you mean {close[0]!r}? " if close else ""


def refuse_unknown(given: Iterable[str], valid: Iterable[str]) -> None:
    names = sorted(valid)
    for name in given:
        if name not in names:
            raise TypeError(
                f"unexpected keyword argument {name!r}; {nearest(name, names)}valid names: {', '.join(names)}"
            )


def refuse_unknown_keys(name: str, value: Any, valid: Iterable[str]) -> None:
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
POSITIVE = Number(1e-6, 1e6)
NOT_NEGATIVE = Number(0, 1e6)
PROBABILITY = Number(0, 1)
COUNT = Number(1, 2**62, whole=True)


@dataclasses.dataclass(frozen=True)
class OneOf:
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
    """For an option that can be checked only together with others."""
    return value


def flag(name: str, value: Any) -> bool:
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
    for index in np.flatnonzero(~(np.abs(rows) <= LARGEST).all(axis=1))[:1]:
        raise ValueError(f"{name}[{index}] must be finite and within ±{LARGEST:g}, got {rows[index].tolist()}")
    return rows


def option(default: Any, doc: str, check: Check | None = None) -> Any:
    """A keyword of `make`. Without a check, it takes any flag or finite number, as its default suggests."""
    check = check or (flag if isinstance(default, bool) else ANY)
    return dataclasses.field(default=default, metadata={"doc": doc, "check": check})


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class Options:
    """Subclasses are frozen dataclasses whose fields, declared with `option`, are checked when made."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False)(cls)

    @classmethod
    def declared(cls) -> dict[str, dataclasses.Field[Any]]:
        return {field.name: field for field in dataclasses.fields(cls)}  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        for name, field in self.declared().items():
            value = getattr(self, name)
            if "check" in field.metadata and not (value is None and field.default is None):
                object.__setattr__(self, name, field.metadata["check"](name, value))
        self.check()

    def check(self) -> None:
        """Refuses options that are valid alone but not together."""

    def __deepcopy__(self, memo: Any) -> Any:
        return self
