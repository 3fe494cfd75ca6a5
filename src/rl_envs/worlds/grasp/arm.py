"""The Franka Panda's geometry, from its maker's table of Denavit-Hartenberg parameters."""

import math
from typing import NamedTuple

from rl_envs.authoring import UPRIGHT, ZERO, Axes, Floats, Vec3, atan2, clip, rule, sin_cos

JOINTS = 7  # After these come the two fingers.
WIDEST = 0.04  # m that each finger opens.
TIPS = 0.105  # m from the flange to the middle of the finger pads.
_SHOULDER, _UPPER_ARM, _FOREARM, _ELBOW, _WRIST, _FLANGE = 0.333, 0.316, 0.384, 0.0825, 0.088, 0.107
# For each joint: the step along the last x axis, the quarter turns about it, and the step along the new z axis.
_LINKS = (
    (0.0, 0.0, _SHOULDER),
    (0.0, -1.0, 0.0),
    (0.0, 1.0, _UPPER_ARM),
    (_ELBOW, 1.0, 0.0),
    (-_ELBOW, -1.0, _FOREARM),
    (0.0, 1.0, 0.0),
    (_WRIST, 1.0, 0.0),
)


class Pose(NamedTuple):
    origin: Vec3
    axes: Axes


BASE = Pose(ZERO, UPRIGHT)


@rule
def _turned(axes: Axes, angle: float) -> Axes:
    """The axes, turned about their own z."""
    sine, cosine = sin_cos(angle)
    return Axes(cosine * axes.forward + sine * axes.left, cosine * axes.left - sine * axes.forward, axes.up)


@rule
def next_link(pose: Pose, joints: Floats, k: int) -> Pose:
    """The frame after joint k, from the one before it."""
    (x, y, z), (out, twist, up) = pose.axes, _LINKS[k]
    axes = Axes(x, twist * z, -twist * y) if twist else pose.axes
    return Pose(pose.origin + out * x + up * axes.up, _turned(axes, joints[k]))


@rule
def hand_at(joints: Floats) -> Pose:
    """The hand's pose. Its z axis points out between the fingers, which slide along its y."""
    pose = BASE
    for k in range(JOINTS):
        pose = next_link(pose, joints, k)
    return Pose(pose.origin + _FLANGE * pose.axes.up, _turned(pose.axes, -math.pi / 4))


@rule
def _corner(a: float, b: float, opposite: float) -> float:
    """The angle between two sides of a triangle, by the law of cosines."""
    cosine = clip((a * a + b * b - opposite * opposite) / (2 * a * b), -1.0, 1.0)
    return atan2(math.sqrt(1 - cosine**2), cosine)


@rule
def reach_for(tips: Vec3, yaw: float, joints: Floats) -> None:
    """Fills in the angles that put the finger tips here, with the hand pointing down.

    The arm keeps to one upright plane, where the shoulder, the elbow and the wrist make a triangle.
    """
    out, up = math.sqrt(tips.x**2 + tips.y**2) - _WRIST, tips.z + TIPS + _FLANGE - _SHOULDER
    span = math.sqrt(out**2 + up**2)
    upper, lower = math.sqrt(_UPPER_ARM**2 + _ELBOW**2), math.sqrt(_FOREARM**2 + _ELBOW**2)
    # Each is a lean from upright. The elbow is set off from both links' lines.
    upper_arm = atan2(out, up) - _corner(upper, span, lower) - atan2(_ELBOW, _UPPER_ARM)
    forearm = atan2(out, up) + _corner(lower, span, upper) + atan2(_ELBOW, _FOREARM)
    joints[0], joints[1], joints[2], joints[3] = atan2(tips.y, tips.x), upper_arm, 0.0, upper_arm - forearm
    joints[4], joints[5], joints[6] = 0.0, forearm, joints[0] - yaw + math.pi / 4
