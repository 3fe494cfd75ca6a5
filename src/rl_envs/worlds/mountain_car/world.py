"""Mountain car's spaces and expert."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rl_envs.authoring import Column, Number, Policy, Rules, Several, View, World
from rl_envs.worlds.mountain_car import rules
from rl_envs.worlds.mountain_car.rules import LEFT_END, RIGHT_END, TOP_SPEED

_RIGHT_OF_THE_DIP = -0.48  # From here on, it is quicker to set off to the left.


class MountainCar(rules.Parameters, World):
    """Rock a weak car back and forth until it can climb the hill on the right. Each step costs 1."""

    idle_action = 1

    def rules(self) -> Rules:
        return rules.RULES

    def columns(self) -> Sequence[Column]:
        return [Column("position", "", LEFT_END, RIGHT_END), Column("velocity", "a step", -TOP_SPEED, TOP_SPEED)]

    def actions(self) -> tuple[str, ...]:
        return ("left", "coast", "right")

    def info(self) -> tuple[str, ...]:
        return ("is_success",)

    def parse_start(self, start: Any) -> Sequence[float]:
        position, velocity = Several(2)("start", start)
        Number(LEFT_END, RIGHT_END)("start's position", position)
        return position, Number(-TOP_SPEED, TOP_SPEED)("start's velocity", velocity)

    def expert(self) -> Policy:
        """Pushes the way that the car is going, which adds energy at every step."""

        def policy(observations: Any) -> Any:
            position, velocity = observations.T
            goes_right = np.where(velocity == 0, position < _RIGHT_OF_THE_DIP, velocity > 0)
            return np.where(goes_right, 2, 0)

        return policy

    def frames_per_second(self) -> int:
        return 30

    def keys(self) -> Mapping[str, Any]:
        return {"left": 0, "right": 2}

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.mountain_car.view import MountainCarView

        return MountainCarView(self, width, height)
