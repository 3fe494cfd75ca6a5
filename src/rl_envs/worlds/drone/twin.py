"""What makes a drone task's PyBullet twin."""

import contextlib
from typing import Any, ClassVar

from rl_envs.authoring import Physics, Stage
from rl_envs.bullet import Client, load_pybullet
from rl_envs.drawing.solid.urdf import add_urdf
from rl_envs.worlds.drone.bullet_physics import BulletPhysics
from rl_envs.worlds.drone.obstacles import as_it_looks
from rl_envs.worlds.drone.scenery import OBSTACLE
from rl_envs.worlds.drone.world import Drone


class OnBullet(Drone):
    fast_twin: ClassVar[str]
    reads_urdf: ClassVar[bool] = True

    def pybullet(self) -> Any:
        return load_pybullet(f"rl_envs/{self.fast_twin}")

    def physics(self) -> Physics:
        return BulletPhysics(self.pybullet(), self.fixed_obstacles())

    def fixtures(self, stage: Stage) -> None:
        super().fixtures(stage)
        for kind, path, position, attitude in self.fixed_obstacles():
            if kind == "urdf":
                with contextlib.closing(Client(self.pybullet())) as client:
                    add_urdf(stage, OBSTACLE, client, path, position, attitude, as_it_looks(path))
