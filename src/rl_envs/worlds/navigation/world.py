"""The goal-seeking robot's spaces, starts and expert."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import Column, Number, Rules, Several, StatePolicy, View, World, field_of, refuse_unknown_keys
from rl_envs.worlds.navigation.expert import steer
from rl_envs.worlds.navigation.parameters import Parameters
from rl_envs.worlds.navigation.plan import plan_sizes
from rl_envs.worlds.navigation.rules import RULES

_START_KEYS = ("room", "goal_room")


class SonarGoal(Parameters, World):
    """Drive to a goal in a floor plan that is new in each episode, by a lidar and the goal's bearing."""

    frame_size: ClassVar[tuple[int, int]] = (560, 588)
    trail: ClassVar[tuple[str, ...]] = ("position",)

    def rules(self) -> Rules:
        return RULES

    def array_sizes(self) -> Mapping[str, int]:
        return plan_sizes(self.rooms)

    def columns(self) -> Sequence[Column]:
        return [
            Column("direction of the goal: ahead, left", "unit vector", -1, 1, 2),
            Column("distance to the goal", "m", 0, self.room_size * math.hypot(*self.rooms)),
            Column("previous action", "", -1, 1, 2),
            Column("lidar, from the robot's centre", "m", 0, self.reach, self.beams, noise="sensor_noise"),
        ]

    def actions(self) -> tuple[str, ...]:
        return ("left wheel", "right wheel")

    def continuous_actions(self) -> bool:
        return True

    def info(self) -> tuple[str, ...]:
        return ("crashed", "is_success")

    def parse_start(self, start: Any) -> Sequence[float]:
        refuse_unknown_keys("start", start, _START_KEYS)
        numbers = []
        for key in _START_KEYS:
            row, column = Several(2, Number(0, whole=True))(f"start's {key}, as (row, column),", start.get(key))
            if row >= self.rooms.rows or column >= self.rooms.columns:
                raise ValueError(f"start's {key} {row, column} is not among rooms={tuple(self.rooms)}; count from 0")
            numbers.append(row * self.rooms.columns + column)
        return numbers

    def expert(self) -> StatePolicy:
        def act(observations: Any, states: Sequence[Any]) -> Any:
            xs, ys, doors, walls = (field_of(states, name) for name in ("xs", "ys", "doors", "walls"))
            poses = np.column_stack([field_of(states, name) for name in ("position", "heading", "goal")])
            wheels = np.empty((len(states), 2))
            steer(self, xs, ys, doors, walls, poses, wheels)
            return wheels.astype(np.float32)

        return StatePolicy(act)

    def frames_per_second(self) -> int:
        return round(1 / self.dt)

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.navigation.view import GoalView

        return GoalView(self, width, height)

    def keys(self) -> Mapping[str, Any]:
        return {"up": (0.7, 0.7), "down": (-0.7, -0.7), "left": (-0.3, 0.3), "right": (0.3, -0.3)}
