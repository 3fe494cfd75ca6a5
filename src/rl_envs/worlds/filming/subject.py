"""The person who is filmed: the room that they take, how they look, and how tall they are in a picture."""

import math
from typing import Any

import numpy as np

from rl_envs.authoring import (
    CONE,
    UPRIGHT,
    Axes,
    Look,
    Stage,
    Vec3,
    add_ball,
    add_box,
    add_cylinder,
    length,
    rule,
    sin_cos,
)
from rl_envs.drawing import palette
from rl_envs.worlds.drone.parameters import Flying
from rl_envs.worlds.drone.scenery import TARGET, add_upright

CENTRE_HEIGHT = 1.0  # m
SUBJECT_RADIUS = 0.4  # m. For contact, the subject is a cylinder from the ground to twice its centre's height.

_SHIRT, _SKIN, _TROUSERS, _HAT = (Look(c, TARGET) for c in (palette.RED, (232, 190, 158), palette.INK, palette.YELLOW))
_OUTLINE = ((-CENTRE_HEIGHT, 0.2), (0.55, 0.28), (0.76, 0.0))
"""The height above the centre and the radius of the feet, the hat's brim and its tip."""


@rule
def clearance(w: Flying, place: Any) -> Any:
    """The gap between the drone and the ground or the subject, at a place in the target's system, or at many."""
    beside = np.sqrt(place.x**2 + place.y**2) - SUBJECT_RADIUS - w.vehicle.radius
    above = place.z - CENTRE_HEIGHT - w.vehicle.half_height
    return np.minimum(np.maximum(beside, above), above + 2 * CENTRE_HEIGHT)


@rule
def is_hit(w: Flying, offset: Vec3) -> bool:
    """Whether a drone at this offset from the subject's centre touches the subject."""
    beside = offset.x**2 + offset.y**2 > (SUBJECT_RADIUS + w.vehicle.radius) ** 2
    above = offset.z > CENTRE_HEIGHT + w.vehicle.half_height
    return not (beside or above)


@rule
def apparent_height(offset: Vec3, focal_length: float) -> float:
    """The share of the picture's height that the subject fills, for a camera at this offset that points at it."""
    away = max(length(offset), 1e-9)
    sine, cosine = offset.z / away, math.sqrt(offset.x**2 + offset.y**2) / away
    top = bottom = 0.0
    for height, radius in _OUTLINE:
        for beyond in (-radius, radius):
            depth = max(away - height * sine + beyond * cosine, 0.1)
            on_film = focal_length * (height * cosine + beyond * sine) / depth
            top, bottom = max(top, on_film), min(bottom, on_film)
    return (top - bottom) / 2


@rule
def add_walker(stage: Stage, centre: Vec3, velocity: Vec3, heading: float, seconds: float) -> None:
    """The middle of its shirt is the point that the camera should look at. It has the `heading` when it stands."""
    up, speed, (sine, cosine) = UPRIGHT.up, length(velocity), sin_cos(heading)
    ahead = velocity + max(0.0, 0.5 - speed) * Vec3(cosine, sine, 0.0)
    ahead = ahead / max(length(ahead), 1e-9)
    left = Vec3(-ahead.y, ahead.x, 0.0)
    add_box(stage, _SHIRT, centre, Vec3(0.28, 0.46, 0.6), Axes(ahead, left, up))
    add_ball(stage, _SKIN, centre + 0.47 * up, 0.17)
    add_upright(stage, _HAT, CONE, centre + 0.03 * ahead, 0.28, 0.55, 0.76)
    swing = 0.28 * sin_cos(7 * seconds)[0] * min(1.0, speed)
    for side in (-1.0, 1.0):
        forward, down = sin_cos(side * swing)
        limb = forward * ahead - down * up
        # Each arm swings with the other side's leg.
        hip, shoulder = centre + 0.12 * side * left - 0.26 * up, centre - 0.29 * side * left + 0.27 * up
        add_cylinder(stage, _TROUSERS, hip, hip + 0.74 * limb, 0.095)
        add_cylinder(stage, _SKIN, shoulder, shoulder + 0.56 * limb, 0.06)
