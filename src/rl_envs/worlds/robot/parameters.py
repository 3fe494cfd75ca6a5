"""The robot's options, and the tables that its rules read."""

import math
from typing import Any

import numpy as np

from rl_envs.authoring import NOT_NEGATIVE, FloatRows, Floats, Number, OneOf, Options, as_given, derived, option
from rl_envs.worlds.maps import legend as legends
from rl_envs.worlds.robot.floor import ROOMS, Floor, clear_of, floor_of, probe_for_spots, read_walls
from rl_envs.worlds.robot.sensors import DOC, LECTURE, Sensor, read_sensors
from rl_envs.worlds.robot.walls import Walls

LENGTH = Number(1e-3, 1e3)
TIGHT = 1.01  # The least room that a start needs, in radii.
_USUAL_RADIUS = 0.25


class Parameters(Options):
    layout: Any = option(None, f"a room ({', '.join(ROOMS)}; the first if None) or a map", as_given)
    legend: dict[str, str] | None = option(None, legends.DOC, legends.read_legend)
    cell_size: float | None = option(
        None, "m, the side of a map's cell; if None, 1 or a ROS map's own", LENGTH, fixed=True
    )
    walls: Any = option(None, "segments `((x0, y0), (x1, y1))`, in place of a layout", read_walls)
    sensors: tuple[Sensor, ...] = option(LECTURE, DOC, read_sensors)
    radius: float = option(_USUAL_RADIUS, "m", LENGTH)
    step_length: float = option(0.1, "m", LENGTH)
    turn_angle: float = option(math.radians(10), "rad", Number(1e-6, math.pi))
    sensor_noise: float = option(0.0, "m, the standard deviation added to each reading", NOT_NEGATIVE)
    motion_noise: float = option(0.0, "standard deviation, as a share of a step and of a turn", Number(0, 10))
    reward: str = option("distance", '`"coverage"` pays for new ground instead', OneOf(("distance", "coverage")))
    forward_reward: float = option(0.1, "paid for a move forward")
    backward_reward: float = option(-0.1, "paid for a move backward")
    turn_reward: float = option(0.0, "paid for a turn")
    collision_reward: float = option(-1.0, "paid for touching a wall")
    coverage_reward: float = option(0.5, "paid for each new patch of floor")
    patch_size: float = option(0.5, "m, the side of such a patch", LENGTH, fixed=True)

    def check(self) -> None:
        if self.walls is not None and self.layout is not None:
            raise ValueError("give layout= or walls=, not both")
        is_map = self.layout is not None and not (isinstance(self.layout, str) and self.layout == ROOMS[0])
        if self.cell_size not in (None, 1) and not is_map:
            raise ValueError(f"cell_size scales a map, but neither walls= nor the room {ROOMS[0]!r} is one")
        if self.walls is not None and self.legend is not None:
            raise ValueError("legend= needs a map in layout=")
        if not self._has_room:
            raise ValueError(f"the robot, {2 * self.radius:g} m wide, has no room to start; raise cell_size")

    @derived
    def floor(self) -> Floor:
        if self.walls is not None:
            return Floor(self.walls)
        return floor_of(ROOMS[0] if self.layout is None else self.layout, self.legend, self.cell_size)

    @derived
    def walls_by_place(self) -> Walls:
        return Walls.sorted(self.floor.segments)

    @derived
    def _floor_with_spots(self) -> Floor:
        """Which gaps between loose walls are ways out depends on the robot's size. A room has no gaps."""
        if self.floor.spots is not None:
            return self.floor
        return probe_for_spots(self.floor, self.walls_by_place, _USUAL_RADIUS if self.walls is None else self.radius)

    @derived
    def spots(self) -> FloatRows:
        """The centres of the squares to start in."""
        spots: Any = self._floor_with_spots.spots
        if self.floor.outlines:  # The order decides where each seed starts, and this is the order of version 0.
            return np.roll(spots, -clear_of(self.walls_by_place, spots, 1.8 * _USUAL_RADIUS).argmax(), axis=0)
        return spots

    @derived
    def spot_size(self) -> float:
        return self._floor_with_spots.spot_size

    @derived
    def _has_room(self) -> Any:  # As a bool, rules could read it, and then `radius` could not vary.
        return bool(
            clear_of(self.walls_by_place, self.spots[:: 1 + len(self.spots) // 20_000], TIGHT * self.radius).any()
        )

    @derived
    def cones(self) -> FloatRows:
        """Each sensor's `Cone`, for a robot of radius 1 at the origin that faces along x."""
        angles = np.array([[s.angle, s.angle + s.cone / 2, s.angle - s.cone / 2] for s in self.sensors])
        return np.exp(1j * angles).view(float)

    @derived
    def reaches(self) -> Floats:
        return np.array([sensor.range for sensor in self.sensors])

    @derived
    def patches(self) -> list[int]:
        """How many columns and rows of them cover the floor."""
        return [math.ceil(side / self.patch_size) or 1 for side in np.ptp(self.floor.segments.reshape(-1, 2), axis=0)]

    @derived
    def patch_columns(self) -> int:
        return self.patches[0]
