"""The obstacles that a PyBullet twin can have."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple

from rl_envs.engine.options import POSITIVE, Several, refuse_unknown_keys
from rl_envs.engine.vectors import Quaternion, Vec3, from_rpy, vector

KINDS = ("box", "sphere", "urdf")
DOC = 'dicts such as `{"box": (x, y, z), "position": ..., "rpy": ...}`, or `"sphere": radius`, or `"urdf": path`'


class Obstacle(NamedTuple):
    kind: str
    shape: Any  # A box's three side lengths, a sphere's radius or a URDF file's path.
    position: Vec3
    attitude: Quaternion


def _read(name: str, given: Any) -> Obstacle:
    if isinstance(given, Obstacle):
        return given
    refuse_unknown_keys(name, given, (*KINDS, "position", "rpy"))
    kinds = [kind for kind in KINDS if kind in given]
    if len(kinds) != 1 or "position" not in given:
        raise ValueError(f"{name} needs a position and exactly one of {', '.join(KINDS)}, got {given!r}")
    kind, shape = kinds[0], given[kinds[0]]
    if kind != "urdf":
        shape = (POSITIVE if kind == "sphere" else Several(3, POSITIVE))(f"{name}'s {kind}", shape)
    elif isinstance(shape, str | os.PathLike) and os.path.isfile(shape):
        shape = str(Path(shape).resolve())
    else:
        raise ValueError(f"{name}: there is no URDF file {shape!r}")
    rpy = vector(f"{name}'s rpy", given.get("rpy", (0, 0, 0)))
    return Obstacle(kind, shape, vector(f"{name}'s position", given["position"]), from_rpy(rpy))


def read_obstacles(name: str, value: Any) -> tuple[Obstacle, ...]:
    if not isinstance(value, list | tuple):
        raise ValueError(f"{name} must be a list of {DOC}; got {value!r}")
    return tuple(_read(f"{name}[{k}]", given) for k, given in enumerate(value))
