"""What the drone films: the subject, and the trees and bushes whose parallax shows the camera's motion."""

import math

from rl_envs.authoring import (
    BALL,
    CONE,
    CYLINDER,
    Look,
    Scene,
    Stage,
    Vec3,
    clip,
    dot,
    in_sight,
    length,
    next_fraction,
    rule,
    unsigned,
    view_box,
)
from rl_envs.drawing import palette
from rl_envs.worlds.drone.scenery import add_body, add_upright
from rl_envs.worlds.filming import gimbal, staging
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.rules import State, system_at
from rl_envs.worlds.filming.subject import add_walker

PLANT = 4  # A class of the segmentation.
_BARK, _NEEDLES, _LEAVES, _BUSH = (
    Look(colour, PLANT) for colour in ((128, 96, 70), (24, 140, 104), (104, 172, 80), (126, 182, 110))
)
_PLOT = 7.5  # m. Each square of this size has one plant, at a place of its own.
_SIGHT, _BUSH_SIGHT = 62.0, 26.0  # m from the camera to the farthest tree and bush.
_CLEARING = 10.0  # m on each side of the subject's path that have no tree.


@rule
def in_the_clearing(s: State, w: Parameters, foot: Vec3) -> bool:
    """Whether a place is near the subject's path. The path is probed at stakes that do not move with the subject."""
    apart = _CLEARING / 2
    here = round(s.travelled * s.scale / apart)
    stake = here - 16
    while stake <= here + 16:
        gap = length(system_at(s, w, max(stake * apart / s.scale, -s.head_start))[0] - foot)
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
            trodden = 0.3 * (length(s.target_position - foot) - 2.4)  # Or it would hide the subject's feet.
            sunk = Vec3(foot.x, foot.y, min(0.0, 0.1 * (_BUSH_SIGHT - away) - 0.3, trodden))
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
    add_walker(stage, s.target_position, s.target_velocity, s.target_heading, w.dt * s.steps)
    least, most = view_box(stage, _SIGHT + abs(stage.camera.eye.z))
    eye, margin = stage.camera.eye, 6.0  # m by which a plant and its shadow can reach beyond the plot.
    west, east = max(least.x - margin, eye.x - _SIGHT), min(most.x + margin, eye.x + _SIGHT)
    south, north = max(least.y - margin, eye.y - _SIGHT), min(most.y + margin, eye.y + _SIGHT)
    for column in range(math.floor(west / _PLOT), math.floor(east / _PLOT) + 1):
        for row in range(math.floor(south / _PLOT), math.floor(north / _PLOT) + 1):
            add_plant(s, w, stage, column, row)


@rule
def things_and_props(s: State, w: Parameters, stage: Stage) -> None:
    things(s, w, stage)
    for reel in staging.reels(s, w):
        cue = staging.cue_at(w, reel, s.steps)
        for k in range(int(cue.first_prop), int(cue.end_prop)):
            add_body(stage, staging.prop_at(s, w, cue, k), palette.PINK)


SCENE = Scene(gimbal.camera, things, ("subject", "obstacle", "plant"))
STAGED_SCENE = SCENE._replace(things=things_and_props)
