"""What both drone tasks show: the obstacles, and the quadrotor as it looks from outside."""

import math
from collections.abc import Sequence

from rl_envs.authoring import (
    BALL,
    UPRIGHT,
    Look,
    Stage,
    Vec3,
    add_ball,
    add_cylinder,
    add_shape,
    rule,
    stretched,
)
from rl_envs.drawing import palette
from rl_envs.worlds.drone.contact import Body, bodies_of
from rl_envs.worlds.drone.obstacles import Obstacle
from rl_envs.worlds.drone.vehicle import CORNERS

TARGET, OBSTACLE = 2, 3  # Classes of the segmentation.


@rule
def add_upright(stage: Stage, look: Look, shape: int, foot: Vec3, radius: float, low: float, high: float) -> None:
    centre, sizes = Vec3(foot.x, foot.y, foot.z + (low + high) / 2), Vec3(radius, radius, (high - low) / 2)
    add_shape(stage, look, shape, centre, stretched(UPRIGHT, sizes))


@rule
def add_body(stage: Stage, body: Body, colour: tuple[int, int, int]) -> None:
    add_shape(stage, Look(colour, OBSTACLE), int(body.shape), body.centre, stretched(body.axes, body.half_size))


def add_plain_obstacles(stage: Stage, obstacles: Sequence[Obstacle]) -> None:
    for body in bodies_of(obstacles):
        add_body(stage, body, palette.GREY)


def add_quadrotor(stage: Stage) -> None:
    """Adds a drone with rotors at (±1, ±1), the front ones red. No observation shows it, so it has no class."""
    dark = Look(palette.INK, 0)
    add_shape(stage, Look(palette.BLUE, 0), BALL, Vec3(0, 0, 0), stretched(UPRIGHT, Vec3(0.7, 0.5, 0.34)))
    add_ball(stage, dark, Vec3(0.58, 0, -0.12), 0.18)
    for x, y in CORNERS:
        hub, up, angle = Vec3(x, y, 0), Vec3(0, 0, 1), 0.6 * x + 1.3 * y
        blur = Look(palette.pale(palette.RED if x > 0 else palette.SLATE, 0.45), 0)
        blade = 0.74 * Vec3(math.cos(angle), math.sin(angle), 0)
        add_cylinder(stage, dark, Vec3(0, 0, 0), hub, 0.09)
        add_cylinder(stage, dark, hub - 0.16 * up, hub + 0.36 * up, 0.13)
        add_cylinder(stage, blur, hub + 0.25 * up, hub + 0.27 * up, 0.8)
        add_cylinder(stage, dark, hub + 0.3 * up - blade, hub + 0.3 * up + blade, 0.045)
