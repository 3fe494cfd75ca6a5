"""The meshes that both drone tasks show: the quadrotor, the ground and the obstacles."""

from __future__ import annotations

import math

import numpy as np

from rl_envs.drawing import palette
from rl_envs.drawing.solid.scene import Mesh, Solid, ball, box, disc, lathe, ring
from rl_envs.worlds.drone.obstacles import Obstacle
from rl_envs.worlds.drone.vehicle import CORNERS, Vehicle

GRASS = (196, 219, 178)
SHADE = palette.mix(GRASS, palette.INK, 0.35)
TILE = 4.0  # m


def quadrotor(vehicle: Vehicle, scale: float = 1.0) -> Mesh:
    """Its front rotors are red."""
    arm, radius = vehicle.arm, vehicle.rotor_radius
    solids = [lathe(palette.BLUE, 6, (0.3 * arm, -0.3 * arm), (0.55 * arm, 0), (0.3 * arm, 0.3 * arm))]
    blade = ring(1, 4) * (1.35 * radius, 0.14 * arm, 1)
    for x, y in CORNERS:
        at, colour = (x * arm, y * arm), palette.RED if x > 0 else palette.SLATE
        blur = disc(palette.pale(colour, 0.4), radius, 12)
        solids += [
            box(palette.INK, arm, 0.16 * arm, 0.12 * arm).moved(0.65 * at[0], 0.65 * at[1], yaw=math.atan2(y, x)),
            Solid(blur.colour, [*blur.faces, blur.faces[0][::-1]]).moved(*at, 0.22 * arm),
            Solid(palette.INK, [blade]).moved(*at, 0.36 * arm, yaw=0.6 * x + 1.3 * y),
        ]
    return Mesh([solid.scaled(scale) for solid in solids])


def shadow(radius: float) -> Mesh:
    return Mesh([disc(SHADE, radius).moved(z=0.02)], on_ground=True)


def ground() -> Mesh:
    """Chequered near its middle, which should keep to even tiles under the action."""
    square = ring(TILE * math.sqrt(0.5), 4)
    cells = [(x, y) for x in range(-6, 7) for y in range(-6, 7) if (x + y) % 2 and math.hypot(x, y) < 5.6]
    tiles = Solid(
        palette.mix(GRASS, palette.GREEN, 0.09),
        [square + TILE * np.array([x, y, 0]) for x, y in cells],
        smooth=False,
    )
    return Mesh([disc(GRASS, 900, 8).moved(z=-0.05)._replace(smooth=False), tiles], on_ground=True)


def obstacle_mesh(obstacle: Obstacle) -> Mesh:
    solid = box(palette.GREY, *obstacle.shape) if obstacle.kind == "box" else ball(palette.GREY, obstacle.shape, 20)
    return Mesh([solid])
