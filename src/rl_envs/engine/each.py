"""Converts between an option's one value for a whole batch, and a list with a value for each env."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rl_envs.spec.plain import as_plain_data


def value_in_env(value: Any, env: int, has_arrays: bool) -> Any:
    """One env's share of an option's value."""
    if isinstance(value, Mapping):
        return (
            value["each"][env]
            if value.keys() == {"each"}
            else {k: value_in_env(v, env, has_arrays) for k, v in value.items()}
        )
    return value[env].tolist() if has_arrays and isinstance(value, np.ndarray) else value


def for_each_env(name: str, values: Sequence[Any]) -> Any:
    """The one value of an option that gives each env its own of these."""
    values = as_plain_data(values)
    if all(value == values[0] for value in values):
        return values[0]
    if not any(isinstance(value, Mapping) for value in values):
        return {"each": list(values)}
    if any(
        not isinstance(value, Mapping) or "uniform" in value or value.keys() != values[0].keys() for value in values
    ):
        raise ValueError(f"{name} can have a value for each env or one range for all, but not both")
    return {key: for_each_env(f"{name}.{key}", [value[key] for value in values]) for key in values[0]}
