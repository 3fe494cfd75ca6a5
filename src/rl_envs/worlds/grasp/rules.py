"""Grasping: move the hand, close it, and lift an object clear of the tray. PyBullet does all the moving."""

import math

from rl_envs.authoring import (
    Episode,
    Floats,
    Many,
    Quaternion,
    Singles,
    Vec3,
    atan2,
    axes_of,
    choice,
    clip,
    from_rpy,
    length,
    rule,
    uniform,
)
from rl_envs.worlds.grasp.arm import JOINTS, TIPS, WIDEST, hand_at, reach_for
from rl_envs.worlds.grasp.parameters import MIDDLE, Parameters
from rl_envs.worlds.grasp.shapes import BALL, Shape, shape_at

STRIDE, TURN = 0.03, 0.3  # m and rad that a full action moves and turns the hand.
RANGE, LOWEST, HIGHEST, START_HEIGHT = 0.12, 0.012, 0.3, 0.2  # m: of the finger tips, about the tray's middle.
MOST_YAW = 1.7  # rad
CLEAR = 0.1  # m above the tray's floor, at which a held object counts as picked up.
SCATTER = 0.1  # m about the middle within which objects start.

NUDGES = ("stay", "forward", "back", "left", "right", "turn left", "turn right")
NUDGE = 0.02  # m that a discrete action moves the hand, and that it sinks at each step.
CLOSES_AT = 0.02  # m: the height at which it then closes by itself,
CLOSING, LIFTING = 2, 6  # for this many moves, and rises for this many.
FELT, EACH_THING = 6, 11  # Numbers in the observation.


class Thing:
    shape: int  # A row of the world's `shape_table`.
    position: Vec3  # m
    attitude: Quaternion
    velocity: Vec3  # m/s
    spin: Vec3  # rad/s
    is_held: bool  # Whether the two fingers are squeezing it.


class State(Episode):
    joints: Floats  # rad for each of the seven joints, and then m for each finger
    speeds: Floats  # How fast each of those changes.
    aims: Floats  # Where their motors are taking them.
    things: Many[Thing]
    tips: Vec3  # m: the point between the finger pads
    yaw: float  # rad. At 0 the fingers close along y.
    wanted_tips: Vec3
    wanted_yaw: float
    is_closing: bool
    moves_left: int  # In this step. Each is a tenth of a second.
    is_last_step: bool  # With `control="descend"`: the one in which the hand closes and lifts.
    is_success: bool


@rule
def radius_of(shape: Shape) -> float:
    """The radius of a circle on the floor that the shape fits in."""
    return 0.5 * math.sqrt(shape.size.x**2 + shape.size.y**2)


@rule
def scatter(s: State, w: Parameters) -> bool:
    """Puts the objects at random places, at rest. Returns whether there is room for a finger between each two."""
    for k in range(len(s.things)):
        thing, shape = s.things[k], shape_at(w.shape_table, s.things[k].shape)
        thing.position = MIDDLE + Vec3(uniform(s, -SCATTER, SCATTER), uniform(s, -SCATTER, SCATTER), shape.size.z / 2)
        thing.attitude = from_rpy(Vec3(0.0, 0.0, uniform(s, -math.pi, math.pi)))
        for other in range(k):
            needed = radius_of(shape) + radius_of(shape_at(w.shape_table, s.things[other].shape)) + 0.015
            apart = thing.position - s.things[other].position
            if length(Vec3(apart.x, apart.y, 0.0)) < needed:
                return False
    return True


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    """`start` is empty, or the finger tips' x, y and z, and the yaw."""
    each = len(w.shape_table) // len(s.things)  # Each comes from its own part of the set, so no two are the same.
    for k in range(len(s.things)):
        s.things[k].shape = k * each + choice(s, each)
    while not scatter(s, w):
        pass
    tips = Vec3(start[0], start[1], start[2]) if len(start) else Vec3(MIDDLE.x, MIDDLE.y, START_HEIGHT)
    s.wanted_tips, s.wanted_yaw = tips, start[3] if len(start) else 0.0
    reach_for(s.wanted_tips, s.wanted_yaw, s.joints)
    for k in range(len(s.joints)):
        s.joints[k], s.speeds[k] = s.joints[k] if k < JOINTS else WIDEST, 0.0
        s.aims[k] = s.joints[k]
    find_the_hand(s)


@rule
def find_the_hand(s: State) -> None:
    origin, axes = hand_at(s.joints)
    s.tips, s.yaw = origin + TIPS * axes.up, atan2(axes.forward.y, axes.forward.x)


@rule
def shift_the_aim(s: State, by: Vec3, turn: float) -> None:
    """The aim stays within the tray, and never runs far ahead of a hand that is blocked."""
    x, y, z = s.wanted_tips + by - MIDDLE
    wanted = MIDDLE + Vec3(clip(x, -RANGE, RANGE), clip(y, -RANGE, RANGE), clip(z, LOWEST, HIGHEST))
    lead = wanted - s.tips
    s.wanted_tips = s.tips + Vec3(clip(lead.x, -0.04, 0.04), clip(lead.y, -0.04, 0.04), clip(lead.z, -0.04, 0.04))
    s.wanted_yaw = clip(clip(s.wanted_yaw + turn, s.yaw - 1.5 * TURN, s.yaw + 1.5 * TURN), -MOST_YAW, MOST_YAW)


@rule
def move_freely(s: State, w: Parameters, action: tuple[float, float, float, float, float]) -> None:
    x, y, z, turn, grip = action
    shift_the_aim(s, STRIDE * Vec3(x, y, z), TURN * turn)
    s.is_closing, s.moves_left = grip > 0, 1


@rule
def nudge_and_sink(s: State, w: Parameters, action: int) -> None:
    x, y, turn = (action == 1) - (action == 2), (action == 3) - (action == 4), (action == 5) - (action == 6)
    shift_the_aim(s, NUDGE * Vec3(x, y, -1.0), TURN * turn)
    # A hand that has landed on an object gets no lower, so the steps are counted too.
    s.is_last_step = s.wanted_tips.z < CLOSES_AT + 1e-3 or s.steps * NUDGE >= HIGHEST
    s.moves_left = 1 + (CLOSING + LIFTING) * s.is_last_step


@rule
def aim_the_motors(s: State, w: Parameters) -> None:
    """Before each move."""
    s.moves_left -= 1
    if s.is_last_step and s.moves_left < CLOSING + LIFTING:
        find_the_hand(s)
        s.is_closing = True
        shift_the_aim(s, Vec3(0.0, 0.0, STRIDE * (s.moves_left < LIFTING)), 0.0)
    reach_for(s.wanted_tips, s.wanted_yaw, s.aims)
    s.aims[JOINTS] = s.aims[JOINTS + 1] = 0.0 if s.is_closing else WIDEST


@rule
def underside(thing: Thing, shape: Shape) -> float:
    """The height of the lowest corner of a box around it."""
    x, y, z = axes_of(thing.attitude)
    reach = abs(x.z) * shape.size.x + abs(y.z) * shape.size.y + abs(z.z) * shape.size.z
    return thing.position.z - 0.5 * (shape.size.z if shape.kind == BALL else reach)


@rule
def judge(s: State, w: Parameters) -> None:
    find_the_hand(s)
    for thing in s.things:
        s.is_success |= thing.is_held and underside(thing, shape_at(w.shape_table, thing.shape)) >= CLEAR
    s.reward, s.terminated = 1.0 * s.is_success, s.is_success or s.is_last_step


@rule
def feel(s: State, w: Parameters, out: Singles) -> None:
    """What the arm can know without seeing."""
    x, y, z = s.tips - MIDDLE
    out[0], out[1], out[2], out[3] = clip(x, -1.0, 1.0), clip(y, -1.0, 1.0), clip(z, -1.0, 1.0), s.yaw
    out[4], out[5] = clip(s.joints[JOINTS] + s.joints[JOINTS + 1], 0.0, 2 * WIDEST), 0.0
    for thing in s.things:
        out[5] = 1.0 if thing.is_held else out[5]


@rule
def observe(s: State, w: Parameters, out: Singles) -> None:
    feel(s, w, out)
    for k in range(len(s.things)):
        thing, row = s.things[k], out[FELT + EACH_THING * k :]
        x, y, z = thing.position - MIDDLE
        row[0], row[1], row[2] = clip(x, -1.0, 1.0), clip(y, -1.0, 1.0), clip(z, -1.0, 1.0)
        row[3], row[4], row[5], row[6] = thing.attitude
        row[7], row[8], row[9] = shape_at(w.shape_table, thing.shape).size
        row[10] = thing.is_held
