"""What the drone films: the subject, and the trees and bushes whose parallax shows the camera's motion."""

from __future__ import annotations

import math

from rl_envs.authoring import (
    BALL,
    CONE,
    CYLINDER,
    UPRIGHT,
    Axes,
    Camera,
    Look,
    Scene,
    Stage,
    Vec3,
    add_ball,
    add_box,
    add_cylinder,
    add_shape,
    clip,
    dot,
    gimbal_axes,
    in_sight,
    length,
    next_fraction,
    rule,
    sin_cos,
    stretched,
    unsigned,
    view_box,
)
from rl_envs.drawing import palette
from rl_envs.worlds.drone.scenery import TARGET
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.rules import State, target_at

PLANT = 4  # A class of the segmentation.
_SHIRT, _SKIN, _TROUSERS, _HAT = (Look(c, TARGET) for c in (palette.RED, (232, 190, 158), palette.INK, palette.YELLOW))
_BARK, _NEEDLES, _LEAVES, _BUSH = (
    Look(colour, PLANT) for colour in ((128, 96, 70), (24, 140, 104), (104, 172, 80), (126, 182, 110))
)
_PLOT = 7.5  # m. Each square of this size has one plant, at a place of its own.
_SIGHT, _BUSH_SIGHT = 62.0, 26.0  # m from the camera to the farthest tree and bush.
_CLEARING = 10.0  # m on each side of the subject's path that have no tree.


@rule
def camera(s: State, w: Parameters) -> Camera:
    return Camera(s.position, gimbal_axes(s.pan, s.tilt), w.focal_length)


@rule
def add_upright(stage: Stage, look: Look, shape: int, foot: Vec3, radius: float, low: float, high: float) -> None:
    centre, sizes = Vec3(foot.x, foot.y, foot.z + (low + high) / 2), Vec3(radius, radius, (high - low) / 2)
    add_shape(stage, look, shape, centre, stretched(UPRIGHT, sizes))


@rule
def add_walker(s: State, w: Parameters, stage: Stage) -> None:
    """The middle of its shirt is the point that the camera should look at."""
    centre, up, (sine, cosine) = s.target_position, UPRIGHT.up, sin_cos(s.target_heading)
    ahead, left = Vec3(cosine, sine, 0.0), Vec3(-sine, cosine, 0.0)
    add_box(stage, _SHIRT, centre, Vec3(0.28, 0.46, 0.6), Axes(ahead, left, up))
    add_ball(stage, _SKIN, centre + 0.47 * up, 0.17)
    add_upright(stage, _HAT, CONE, centre + 0.03 * ahead, 0.28, 0.55, 0.76)
    swing = 0.55 * sin_cos(7 * w.dt * s.steps)[0] * min(1.0, length(s.target_velocity))
    for side in (-1.0, 1.0):
        forward, down = sin_cos(side * swing)
        limb = forward * ahead - down * up
        # Each arm swings with the other side's leg.
        hip, shoulder = centre + 0.12 * side * left - 0.26 * up, centre - 0.29 * side * left + 0.27 * up
        add_cylinder(stage, _TROUSERS, hip, hip + 0.74 * limb, 0.095)
        add_cylinder(stage, _SKIN, shoulder, shoulder + 0.56 * limb, 0.06)


@rule
def in_the_clearing(s: State, w: Parameters, foot: Vec3) -> bool:
    """Whether a place is near the subject's path. The path is probed at stakes that do not move with the subject."""
    apart = _CLEARING / 2
    here = round(s.travelled * s.scale / apart)
    stake = here - 16
    while stake <= here + 16:
        gap = length(target_at(s, w, max(stake * apart / s.scale, -s.head_start))[0] - foot)
        if gap < _CLEARING:
            return True
        stake += 1 + int(min(gap - _CLEARING, 1e6) / apart)  # The path cannot come close any sooner.
    return False


@rule
def in_the_way(s: State, crown: Vec3) -> bool:
    """Whether a tree would hide the subject. Plants are only decoration, so such a tree is left out."""
    sight = s.target_position - s.position
    share = clip(dot(crown - s.position, sight) / max(dot(sight, sight), 1e-9), 0.0, 1.0)
    return length(s.position + share * sight - crown) < 3.0


@rule
def add_plant(s: State, w: Parameters, stage: Stage, east: int, north: int) -> None:
    """The same plot always has the same plant."""
    stream, x = next_fraction(unsigned(east * 1_000_003 + north))
    stream, y = next_fraction(stream)
    foot, kind = Vec3((east + 0.8 * x) * _PLOT, (north + 0.8 * y) * _PLOT, 0.0), next_fraction(stream)[1]
    away = math.sqrt((foot.x - stage.camera.eye.x) ** 2 + (foot.y - stage.camera.eye.y) ** 2)
    crown = Vec3(foot.x, foot.y, 2.4)
    if away > (_SIGHT if kind < 0.6 else _BUSH_SIGHT) or not in_sight(stage, crown, 5.5):
        return
    # A plant rises from the ground as it comes into sight, where it would otherwise pop up.
    if kind >= 0.6 or in_the_clearing(s, w, foot):
        if away < _BUSH_SIGHT:
            sunk = Vec3(foot.x, foot.y, min(0.0, 0.1 * (_BUSH_SIGHT - away) - 0.3))
            add_upright(stage, _BUSH, BALL, sunk, 0.4, -0.2, 0.3)
    elif not in_the_way(s, crown):
        sunk = Vec3(foot.x, foot.y, min(0.0, 0.75 * (_SIGHT - away) - 4.5))
        add_upright(stage, _BARK, CYLINDER, sunk, 0.2, 0.0, 1.3)
        if kind < 0.33:
            add_upright(stage, _NEEDLES, CONE, sunk, 1.25, 0.8, 4.4)
        else:
            add_upright(stage, _LEAVES, BALL, sunk, 1.35, 1.1, 3.6)


@rule
def things(s: State, w: Parameters, stage: Stage) -> None:
    add_walker(s, w, stage)
    least, most = view_box(stage, _SIGHT + abs(stage.camera.eye.z))
    eye, margin = stage.camera.eye, 6.0  # m by which a plant and its shadow can reach beyond the plot.
    west, east = max(least.x - margin, eye.x - _SIGHT), min(most.x + margin, eye.x + _SIGHT)
    south, north = max(least.y - margin, eye.y - _SIGHT), min(most.y + margin, eye.y + _SIGHT)
    for column in range(math.floor(west / _PLOT), math.floor(east / _PLOT) + 1):
        for row in range(math.floor(south / _PLOT), math.floor(north / _PLOT) + 1):
            add_plant(s, w, stage, column, row)


SCENE = Scene(camera, things, ("subject", "obstacle", "plant"))
