"""What Gymnasium records of an env in its `EnvSpec`: the options, as data that JSON can hold, and the step limit."""

from __future__ import annotations

import enum
import inspect
import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from rl_envs.catalog import WorldName
from rl_envs.engine.model import Model
from rl_envs.engine.options import Options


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
    if isinstance(value, list | tuple):
        items = map(as_plain_data, value)
        return list(items) if isinstance(value, list) else tuple(items)
    if isinstance(value, Options):
        return {name: as_plain_data(getattr(value, name)) for name in value.declared()}
    if isinstance(value, Model):
        offered = value.offered.reshape(value.states, value.actions)
        return {s: {a: entry for a, entry in row.items() if offered[s, a]} for s, row in value.table().items()}
    if hasattr(value, "toarray"):  # A sparse matrix.
        return value.toarray().tolist()
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        plain = (array.astype(str) if array.dtype.kind == "S" else array).tolist()
        return as_plain_data(plain) if array.dtype == object else plain
    return value


def _as_key(key: Any) -> Any:
    return str(key) if isinstance(key, tuple) else key


def step_limit_being_made() -> int | None:
    """The limit that `gymnasium.make` is about to put around an env, if it is making one.

    Gymnasium has no way to tell an env its limit, so this reads the arguments of the call.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code is not gymnasium.make.__code__:
        frame = frame.f_back
    if frame is None:
        return None
    limit = frame.f_locals["max_episode_steps"] or frame.f_locals["env_spec"].max_episode_steps
    return None if limit == -1 else limit
