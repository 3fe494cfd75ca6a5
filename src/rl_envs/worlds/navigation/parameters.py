"""The options of the robot that drives to a goal."""

from typing import NamedTuple

import numpy as np

from rl_envs.authoring import NOT_NEGATIVE, FloatRows, Number, Options, Several, derived, option

UNEVEN = 0.2  # An inner wall may be out of place by this share of a room's size.
ROOMY = 1.8  # How clear of the walls a start and a goal are, in the robot's radii.
_LENGTH = Number(1e-2, 1e3)


class Rooms(NamedTuple):
    rows: int
    columns: int


class Parameters(Options):
    rooms: Rooms = option(
        (3, 3), "(rows, columns)", lambda name, value: Rooms(*Several(2, Number(1, 10, whole=True))(name, value))
    )
    room_size: float = option(3.0, "m, the side of an average room", _LENGTH)
    door_width: float = option(0.9, "m", _LENGTH)
    radius: float = option(0.25, "m, of the robot; its wheels are on its rim", _LENGTH)
    max_speed: float = option(0.8, "m/s of a wheel at a full action", Number(1e-3, 100))
    dt: float = option(0.2, "s a step", Number(1e-3, 1), fixed=True)
    beams: int = option(32, "of the lidar, evenly spread anticlockwise from ahead", Number(1, 1024, whole=True))
    reach: float = option(4.0, "m, what a beam reads if it meets nothing", _LENGTH, fixed=True)
    sensor_noise: float = option(0.0, "m, the standard deviation added to each beam", NOT_NEGATIVE)
    goal_radius: float = option(0.3, "m from the goal at which the robot's centre has arrived", _LENGTH)
    goal_reward: float = option(10.0, "paid for arriving")
    collision_reward: float = option(-2.0, "paid for touching a wall")
    progress_reward: float = option(0.5, "paid for each metre nearer to the goal, in a straight line")
    step_reward: float = option(-0.02, "paid for every step")

    def check(self) -> None:
        smallest = (1 - 2 * UNEVEN) * self.room_size
        if not 2.4 * self.radius <= self.door_width <= smallest:
            raise ValueError(
                f"door_width must be from {2.4 * self.radius:.3g} m, for a robot of this radius, to {smallest:.3g} m, "
                f"the smallest room at this room_size; got {self.door_width:g}"
            )
        Number(0, smallest / (2 * ROOMY))("radius (limited by room_size)", self.radius)
        Number(0, smallest / 2)("goal_radius (limited by room_size)", self.goal_radius)
        Number(0, 2 * self.radius)("max_speed × dt, a step's length (limited by radius),", self.max_speed * self.dt)

    @derived
    def beam_directions(self) -> FloatRows:
        """A unit vector for each beam of a robot that faces along x."""
        return np.exp(2j * np.pi * np.arange(self.beams) / self.beams).view(float).reshape(-1, 2)
