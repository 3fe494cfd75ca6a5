"""The robot's options, spaces and expert."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.engine.layout import FloatRows, Floats, derived
from rl_envs.engine.options import NOT_NEGATIVE, Number, OneOf, Several, as_given, option
from rl_envs.engine.world import Column, Policy, Rules, View, World
from rl_envs.worlds.maps import legend as legends
from rl_envs.worlds.robot.floor import (
    ROOMS,
    Floor,
    clear_of,
    floor_of,
    probe_for_spots,
    read_walls,
)
from rl_envs.worlds.robot.rules import ACTIONS, FORWARD, LEFT, RULES
from rl_envs.worlds.robot.sensors import DOC, LECTURE, Sensor, read_sensors
from rl_envs.worlds.robot.walls import Walls

LENGTH = Number(1e-3, 1e3)
AHEAD, ASIDE = 2.2, 1.5  # The box that the expert keeps clear, in radii from the centre.


class SonarRobot(World):
    """Walk as far as possible without touching a wall, by two infrared sensors and four sonars."""

    frame_size: ClassVar[tuple[int, int]] = (640, 512)
    trail: ClassVar[tuple[str, ...]] = ("x", "y")

    layout: Any = option(None, f"a room ({', '.join(ROOMS)}; the first if None) or a map", as_given)
    legend: dict[str, str] | None = option(None, legends.DOC, legends.read_legend)
    cell_size: float | None = option(None, "m, the side of a map's cell; if None, 1 or a ROS map's own", LENGTH)
    walls: Any = option(None, "segments `((x0, y0), (x1, y1))`, in place of a layout", read_walls)
    sensors: tuple[Sensor, ...] = option(LECTURE, DOC, read_sensors)
    radius: float = option(0.25, "m", LENGTH)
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
    patch_size: float = option(0.5, "m, the side of such a patch", LENGTH)

    def check(self) -> None:
        if self.walls is not None and self.layout is not None:
            raise ValueError("give layout= or walls=, not both")
        is_map = self.layout is not None and not (isinstance(self.layout, str) and self.layout == ROOMS[0])
        if self.cell_size not in (None, 1) and not is_map:
            raise ValueError(f"cell_size scales a map, but neither walls= nor the room {ROOMS[0]!r} is one")
        if self.walls is not None and self.legend is not None:
            raise ValueError("legend= needs a map in layout=")

    @functools.cached_property
    def floor(self) -> Floor:
        if self.walls is not None:
            return Floor(self.walls)
        return floor_of(ROOMS[0] if self.layout is None else self.layout, self.legend, self.cell_size)

    @derived
    def walls_by_place(self) -> Walls:
        return Walls.sorted(self.floor.segments)

    @functools.cached_property
    def _starts(self) -> tuple[FloatRows, float, float]:
        """Squares to start in, of which the first has a clear centre; their side; and the room a start needs."""
        floor, walls = self.floor, self.walls_by_place
        floor = probe_for_spots(floor, walls, self.radius) if floor.spots is None else floor
        spots: Any = floor.spots
        sample = np.arange(0, len(spots), 1 + len(spots) // 20_000)
        for clearance in (1.8 * self.radius, 1.01 * self.radius):
            if (clear := clear_of(walls, spots[sample], clearance)).any():
                return np.roll(spots, -sample[clear.argmax()], axis=0), floor.spot_size, clearance
        raise ValueError(f"the robot, {2 * self.radius:g} m wide, has no room to start; raise cell_size")

    @derived
    def spots(self) -> FloatRows:
        return self._starts[0]

    @derived
    def spot_size(self) -> float:
        return self._starts[1]

    @derived
    def start_clearance(self) -> float:
        return self._starts[2]

    @derived
    def cones(self) -> FloatRows:
        """Each sensor's `Cone`, for a robot at the origin that faces along x."""
        angles = np.array([[s.angle, s.angle + s.cone / 2, s.angle - s.cone / 2] for s in self.sensors])
        return (np.exp(1j * angles) * (self.radius, 1, 1)).view(float)

    @derived
    def reaches(self) -> Floats:
        return np.array([sensor.range for sensor in self.sensors])

    @derived
    def action_rewards(self) -> Floats:
        moves = (self.forward_reward, self.backward_reward) if self.reward == "distance" else (0.0, 0.0)
        return np.array([*moves, self.turn_reward, self.turn_reward])

    @functools.cached_property
    def patches(self) -> list[int]:
        """How many columns and rows of them cover the floor."""
        return [math.ceil(side / self.patch_size) or 1 for side in np.ptp(self.floor.segments.reshape(-1, 2), axis=0)]

    @derived
    def patch_columns(self) -> int:
        return self.patches[0]

    def rules(self) -> Rules:
        return RULES

    def array_sizes(self) -> Mapping[str, int]:
        return {"covered": math.prod(self.patches) if self.reward == "coverage" else 0}

    def columns(self) -> Sequence[Column]:
        return [
            Column(f"{s.kind} at {math.degrees(s.angle):+.0f}°", "m", 0, s.range, noise=self.sensor_noise)
            for s in self.sensors
        ]

    def actions(self) -> tuple[str, ...]:
        return ACTIONS

    def parse_start(self, start: Any) -> Sequence[float]:
        x, y, heading = Several(3)("start (x, y, heading)", start)
        if not (clear_of(self.walls_by_place, np.array([[x, y]]), self.radius)[0] and self.floor.contains(x, y)):
            raise ValueError(f"start {x, y} touches a wall or is beyond one; the robot's radius is {self.radius:g} m")
        return x, y, heading

    def expert(self) -> Policy:
        """Goes forward while a box ahead is clear, and else turns left: with no memory, two ways would dither."""
        angles = np.array([sensor.angle for sensor in self.sensors])
        ahead, aside = AHEAD * self.radius + self.step_length, ASIDE * self.radius
        to_the_box = np.minimum(ahead / np.cos(angles).clip(1e-9), aside / np.abs(np.sin(angles)).clip(1e-9))
        least = np.where(np.cos(angles) > 0.1, np.minimum(to_the_box - self.radius, 0.9 * self.reaches), 0)
        return lambda readings: np.where((readings < least).any(axis=1), LEFT, FORWARD)

    def frames_per_second(self) -> int:
        return 20

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.robot.view import RobotView

        return RobotView(self, width, height)

    def keys(self) -> Mapping[str, Any]:
        return {key: action for action, key in enumerate(("up", "down", "left", "right"))}
