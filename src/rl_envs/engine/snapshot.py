"""Snapshots of the lanes, and the check that one belongs to the env that is given it."""

from __future__ import annotations

import hashlib
from typing import Any, NamedTuple

import numpy as np

from rl_envs.engine.layout import SCALARS, Array, Layout, layout_of
from rl_envs.engine.world import World


class Snapshot(NamedTuple):
    """What `get_state` returns. It is immutable and can be pickled; its contents are not an interface."""

    fingerprint: str
    words: bytes
    arrays: tuple[bytes, ...]
    trails: bytes


def fingerprint(world: World, lanes: int) -> str:
    """Equal only where the state means the same, so that no stored index can point outside a table."""
    state, constants = world.rules().state, world.constants()
    shape = (state.__module__, layout_of(state).description, dict(world.array_sizes()), lanes)
    digest = hashlib.sha256(repr(shape).encode())

    def absorb(value: Any, kind: Any) -> None:
        if isinstance(kind, Layout):
            for name, field in kind.fields:
                absorb(getattr(value, name), field)
        else:
            dtype = kind.dtype if isinstance(kind, Array) else SCALARS.get(kind, "float64")
            array = np.ascontiguousarray(value, dtype)
            digest.update(repr(array.shape).encode() + array.tobytes())

    absorb(constants, layout_of(type(constants)))
    return digest.hexdigest()
