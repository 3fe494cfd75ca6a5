"""What the checks share."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.utils.env_checker import data_equivalence


def assert_same(a: Any, b: Any, what: str) -> None:
    """Equal bit for bit, with the same types and dtypes."""
    assert data_equivalence(a, b, exact=True), f"{what}:\n{a}\n!=\n{b}"


def random_actions(env: Any, count: int, seed: int = 0) -> list[Any]:
    space = copy.deepcopy(env.action_space)
    space.seed(seed)
    return [space.sample() for _ in range(count)]


def rollout(env: Any, actions: list[Any]) -> list[Any]:
    """All that a single env returns, with an unseeded reset after each end."""
    results = []
    for action in actions:
        results.append(result := env.step(action))
        if result[2] or result[3]:
            results.append(env.reset())
    return results


def arrays_in(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield value
    elif isinstance(value, dict | tuple | list | np.ndarray):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


@contextlib.contextmanager
def raises(kind: type[Exception], *phrases: str) -> Iterator[None]:
    try:
        yield
    except kind as error:
        assert all(phrase in str(error) for phrase in phrases), f"{error!r} should mention {phrases}"
    else:
        raise AssertionError(f"{kind.__name__} was not raised")


def numbers_in(value: Any) -> np.ndarray:
    """All the numbers of an observation, or of a step's results, in one row."""
    if isinstance(value, dict | tuple | list):
        return np.concatenate([numbers_in(item) for item in (value.values() if isinstance(value, dict) else value)])
    return np.ravel(value).astype(float)
