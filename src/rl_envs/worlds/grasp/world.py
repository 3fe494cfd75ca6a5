"""The grasping task's spaces, starts and expert."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from rl_envs.authoring import (
    Column,
    Described,
    Number,
    Physics,
    Policy,
    Rules,
    View,
    World,
    keys_for,
    observation_option,
    refuse_unknown_keys,
    vector,
)
from rl_envs.bullet import load_pybullet
from rl_envs.worlds.grasp import expert, rules
from rl_envs.worlds.grasp.arm import WIDEST
from rl_envs.worlds.grasp.parameters import MIDDLE, Parameters
from rl_envs.worlds.grasp.physics import MOTORS, GraspPhysics
from rl_envs.worlds.grasp.scenery import SCENE

_FELT = [
    Column("finger tips, from the tray's middle", "m", -1, 1, 3),
    Column("the hand's yaw", "rad", -math.pi, math.pi),
    Column("gap between the fingers", "m", 0, 2 * WIDEST),
    Column("whether they are squeezing something", "", 0, 1),
]


class GraspOnBullet(Parameters, World):
    """Pick up any one of the objects in a tray."""

    frame_size: ClassVar[tuple[int, int]] = (640, 480)

    observation: Any = observation_option(("pixels", "proprioception"))

    def rules(self) -> Rules:
        act = rules.nudge_and_sink if self.descends else rules.move_freely
        before_each_move, after = (rules.aim_the_motors,), (rules.judge,)
        return Rules(rules.State, rules.reset, act, rules.observe, forces=before_each_move, judge=after, scene=SCENE)

    def array_sizes(self) -> Mapping[str, int]:
        return dict.fromkeys(("joints", "speeds", "aims"), len(MOTORS)) | {"things": self.objects}

    def columns(self) -> Sequence[Column]:
        columns = list(_FELT)
        for k in range(1, self.objects + 1):
            columns += [
                Column(f"object {k}'s centre, from the tray's middle", "m", -1, 1, 3),
                Column("its attitude", "quaternion x, y, z, w", -1, 1, 4),
                Column("its length, width and height", "m", 0, 0.1, 3),
                Column("whether it is held", "", 0, 1),
            ]
        return columns

    def named_observations(self) -> Mapping[str, Described]:
        return {**super().named_observations(), "proprioception": Described(_FELT, rules.feel)}

    def actions(self) -> tuple[str, ...]:
        return rules.NUDGES if self.descends else ("x", "y", "z", "turn", "grip")

    def continuous_actions(self) -> bool:
        return not self.descends

    def info(self) -> tuple[str, ...]:
        return ("is_success",)

    def parse_start(self, start: Any) -> Sequence[float]:
        refuse_unknown_keys("start", start, ("tips", "yaw"))
        x, y, z = vector("start's tips", start.get("tips", (0, 0, rules.START_HEIGHT)))
        across, up = Number(-rules.RANGE, rules.RANGE), Number(0.08, rules.HIGHEST)  # It is above every object.
        x, y, z = across("start's x", x), across("start's y", y), up("start's height", z)
        return (
            MIDDLE.x + x,
            MIDDLE.y + y,
            z,
            Number(-rules.MOST_YAW, rules.MOST_YAW)("start's yaw", start.get("yaw", 0)),
        )

    def pybullet(self) -> Any:
        return load_pybullet()

    def physics(self) -> Physics:
        return GraspPhysics(self.pybullet(), self.shape_table)

    def expert(self) -> Policy:
        return expert.grasp_by_nudges if self.descends else expert.grasp_freely

    def frames_per_second(self) -> int:
        return 10

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.grasp.view import GraspView

        return GraspView(self, width, height)

    def keys(self) -> Mapping[str, Any]:
        if self.descends:
            return {key: action for action, key in enumerate(("s", "down", "up", "right", "left", "a", "d"))}
        return keys_for(("down", "up", 0.3), ("right", "left", 0.3), ("w", "s", 0.4), ("a", "d", 0.4), ("g", "f", 1.0))
