"""What the cameras see: the tray, the objects, and the arm as simple shapes."""

from rl_envs.authoring import (
    CYLINDER,
    UPRIGHT,
    Axes,
    Camera,
    Ground,
    Look,
    Scene,
    Stage,
    Vec3,
    add_ball,
    add_box,
    add_cylinder,
    add_shape,
    axes_of,
    gimbal_axes,
    rule,
    sin_cos,
    stretched,
    to_world,
)
from rl_envs.drawing import palette
from rl_envs.worlds.grasp.arm import BASE, JOINTS, Pose, hand_at, next_link
from rl_envs.worlds.grasp.parameters import INSIDE, MIDDLE, WALLS, Parameters
from rl_envs.worlds.grasp.rules import State, Thing
from rl_envs.worlds.grasp.shapes import BALL, BLOCK, CAN, PILL, Shape, shape_at

TRAY, ARM, OBJECT = 2, 3, 4  # Classes of the segmentation.
_FLOOR, _WALL = Look((206, 212, 218), TRAY), Look(palette.SLATE, TRAY)
_SHELL, _DARK = Look((245, 245, 245), ARM), Look(palette.INK, ARM)


@rule
def camera(s: State, w: Parameters) -> Camera:
    if not w.from_the_wrist:  # Behind the tray and to the arm's right.
        axes = gimbal_axes(1.15, -0.72)
        return Camera(Vec3(MIDDLE.x, MIDDLE.y, 0.03) - 0.75 * axes.forward, axes, 3.6)
    # Just in front of the palm, tipped towards the fingers.
    hand, (sine, cosine) = hand_at(s.joints), sin_cos(0.45)
    front, left, out = hand.axes
    axes = Axes(cosine * out - sine * front, -left, cosine * front + sine * out)
    return Camera(hand.origin + 0.045 * front + 0.062 * out, axes, 1.0)


@rule
def _add_part(stage: Stage, look: Look, hand: Pose, centre: Vec3, size: Vec3) -> None:
    add_box(stage, look, hand.origin + to_world(hand.axes, centre), size, hand.axes)


@rule
def add_arm(s: State, stage: Stage) -> None:
    pose = BASE
    for k in range(JOINTS):
        earlier, pose = pose.origin, next_link(pose, s.joints, k)
        if k != 1 and k != 5:  # These two joints are where the ones before them are.
            add_cylinder(stage, _SHELL, earlier, pose.origin, 0.055 if k < 4 else 0.045)
            add_ball(stage, _SHELL, pose.origin, 0.065 if k < 4 else 0.05)
    hand = hand_at(s.joints)
    add_cylinder(stage, _SHELL, pose.origin, hand.origin, 0.044)
    _add_part(stage, _SHELL, hand, Vec3(0.0, 0.0, 0.02), Vec3(0.056, 0.195, 0.04))
    _add_part(stage, _SHELL, hand, Vec3(0.0, 0.0, 0.052), Vec3(0.04, 0.2, 0.028))
    for side in (0, 1):
        opening, sign = s.joints[JOINTS + side], 1 - 2 * side
        _add_part(stage, _SHELL, hand, Vec3(0.0, sign * (opening + 0.014), 0.075), Vec3(0.02, 0.021, 0.034))
        _add_part(stage, _DARK, hand, Vec3(0.0, sign * (opening + 0.007), 0.102), Vec3(0.017, 0.014, 0.02))


@rule
def add_thing(stage: Stage, thing: Thing, shape: Shape) -> None:
    red, green, blue = shape.colour
    look, axes, size = Look((int(red), int(green), int(blue)), OBJECT), axes_of(thing.attitude), shape.size
    if shape.kind == BALL:
        add_ball(stage, look, thing.position, size.y / 2)
    elif shape.kind == CAN:
        add_shape(stage, look, CYLINDER, thing.position, stretched(axes, 0.5 * size))
    elif shape.kind == BLOCK:
        add_box(stage, look, thing.position, size, axes)
    else:
        half = (size.x - size.y * (shape.kind == PILL)) / 2 * axes.forward
        add_cylinder(stage, look, thing.position - half, thing.position + half, size.y / 2)
        if shape.kind == PILL:
            add_ball(stage, look, thing.position - half, size.y / 2)
            add_ball(stage, look, thing.position + half, size.y / 2)


@rule
def things(s: State, w: Parameters, stage: Stage) -> None:
    add_box(stage, _FLOOR, MIDDLE, Vec3(2 * INSIDE, 2 * INSIDE, 0.001), UPRIGHT)
    for centre, size in WALLS:
        add_box(stage, _WALL, centre, size, UPRIGHT)
    add_arm(s, stage)
    for thing in s.things:
        add_thing(stage, thing, shape_at(w.shape_table, thing.shape))


SCENE = Scene(camera, things, ("tray", "arm", "object"), Ground(Vec3(214.0, 190.0, 150.0), 0.25, 3.0), 0.01, 2.0)
