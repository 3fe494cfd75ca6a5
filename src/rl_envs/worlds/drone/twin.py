"""What makes a drone task's PyBullet twin."""

from __future__ import annotations

from typing import Any, ClassVar

from rl_envs.authoring import Physics, option
from rl_envs.bullet import load_pybullet
from rl_envs.worlds.drone.bullet_physics import BulletPhysics
from rl_envs.worlds.drone.obstacles import DOC, Obstacle, read_obstacles
from rl_envs.worlds.drone.world import Drone


class OnBullet(Drone):
    fast_twin: ClassVar[str]

    obstacles: tuple[Obstacle, ...] = option((), DOC, read_obstacles)

    def pybullet(self) -> Any:
        return load_pybullet(f"rl_envs/{self.fast_twin}")

    def physics(self) -> Physics:
        return BulletPhysics(self.pybullet(), self.obstacles)
