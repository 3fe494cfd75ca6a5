"""Snapshots, and the check that one fits the env that is given it."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from rl_envs.compiler.layout import Packed
from rl_envs.spec.settings import Settings
from rl_envs.spec.state import state_layout

MISFIT = "this snapshot is from another world, another number of envs, or options that give other spaces"


class Origin(NamedTuple):
    """The world and the options that a snapshot was taken under."""

    classes: tuple[str, ...]  # The world's, and those that it extends.
    declared: tuple[str, ...]
    given: Mapping[str, Any]
    fingerprint: str


class Snapshot(NamedTuple):
    """What `get_state` returns. It is immutable and can be pickled; its contents are not an interface."""

    origin: Origin
    words: bytes
    arrays: tuple[bytes, ...]
    lots: bytes
    trails: bytes
    physics: bytes


def origin_of(settings: Settings) -> Origin:
    """The fingerprint is equal only where the state means the same, so that no stored index points outside a table."""
    world = settings.world
    sizes = (state_layout(world.rules().state).description, dict(world.array_sizes()), settings.count)
    parts = sorted((part.dtype, part.shape) for part in settings.structure[1].written)
    digest = hashlib.sha256(repr((sizes, parts)).encode())
    for array in Packed(world, world.record_layout()).arrays:
        digest.update(repr(array.shape).encode() + array.tobytes())
    classes = tuple(f"{cls.__module__}:{cls.__qualname__}" for cls in type(world).__mro__)
    return Origin(classes, tuple(world.declared()), settings.given, digest.hexdigest())


def settings_from(theirs: Origin, ours: Origin, settings: Settings) -> Settings:
    """`settings` with the options of a snapshot from the same world, or from its twin."""
    if theirs.classes[0] not in ours.classes and ours.classes[0] not in theirs.classes:
        raise ValueError(MISFIT)
    viewing = settings.world.viewing_options()  # An env keeps its own way of observing.
    shared = [name for name in theirs.declared if name in ours.declared and name not in viewing]
    changes = {n: theirs.given[n] for n in shared if n in theirs.given and theirs.given[n] != ours.given.get(n, ...)}
    to_default = tuple(name for name in shared if name in ours.given and name not in theirs.given)
    if changes or to_default:
        try:
            settings = settings.changed(changes, to_default)
        except ValueError as error:
            raise ValueError(f"{MISFIT} ({error})") from None
        ours = origin_of(settings)
    if ours.fingerprint != theirs.fingerprint:
        raise ValueError(MISFIT)
    return settings
