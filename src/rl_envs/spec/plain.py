"""Options as data that JSON can hold, for the `EnvSpec` that Gymnasium and Minari store, and for snapshots."""

import enum
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from rl_envs.catalog import WorldName
from rl_envs.spec.model import Model
from rl_envs.spec.options import Options


def as_plain_data(value: Any) -> Any:
    """An option's value in a form that JSON can hold, and that the option reads back as the same."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, type):
        return WorldName.of(value)
    if isinstance(value, Mapping):
        return {_as_key(as_plain_data(key)): as_plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        items = map(as_plain_data, value)
        return list(items) if isinstance(value, list) else tuple(items)
    if isinstance(value, Options):
        return {name: as_plain_data(getattr(value, name)) for name in value.declared()}
    if isinstance(value, Model):
        return value.table(only_offered=True)
    if hasattr(value, "toarray"):  # A sparse matrix.
        return value.toarray().tolist()
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        plain = (array.astype(str) if array.dtype.kind == "S" else array).tolist()
        return as_plain_data(plain) if array.dtype == object else plain
    return value


def _as_key(key: Any) -> Any:
    return str(key) if isinstance(key, tuple) else key
