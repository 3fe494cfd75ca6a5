"""The sensors on the robot's rim."""

import math
from typing import Any, NamedTuple

from rl_envs.authoring import POSITIVE, Number, OneOf, refuse_unknown_keys


class Sensor(NamedTuple):
    kind: str
    angle: float  # rad, anticlockwise from straight ahead
    range: float  # m
    cone: float  # rad, from edge to edge


KINDS = {"ir": {"range": 1.0, "cone": 0.0}, "sonar": {"range": 5.0, "cone": math.radians(30)}}
LECTURE = tuple(
    (kind, math.radians(degrees))
    for kind, degrees in (
        ("ir", 30),
        ("ir", -30),
        ("sonar", 0),
        ("sonar", 60),
        ("sonar", -60),
        ("sonar", 180),
    )
)
DOC = '`("ir" or "sonar", angle)` for each, or dicts that may add `range` and `cone`; angles in radians'


def _read(name: str, given: Any) -> Sensor:
    if isinstance(given, list | tuple) and len(given) <= len(Sensor._fields):
        given = dict(zip(Sensor._fields, given, strict=False))
    refuse_unknown_keys(name, given, Sensor._fields)
    kind = OneOf(tuple(KINDS))(f"{name}'s kind", given.get("kind"))
    full = {**KINDS[kind], **given}
    return Sensor(
        kind,
        Number(-math.tau, math.tau)(f"{name}'s angle, in radians,", full.get("angle")),
        POSITIVE(f"{name}'s range", full["range"]),
        Number(0, math.tau / 3)(f"{name}'s cone, in radians,", full["cone"]),
    )


def read_sensors(name: str, value: Any) -> tuple[Sensor, ...]:
    if not isinstance(value, list | tuple) or not 1 <= len(value) <= 1024:
        raise ValueError(f"{name} must be a list of 1 to 1,024 sensors: {DOC}")
    return tuple(_read(f"{name}[{k}]", given) for k, given in enumerate(value))
