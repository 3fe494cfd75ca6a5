"""The arm and its tray as PyBullet draws them, with the camera's picture as an inset."""

from rl_envs.authoring import Vec3
from rl_envs.drawing.solid.bullet_view import BulletView
from rl_envs.drawing.solid.extras import Shot, watching
from rl_envs.drawing.view import Trail
from rl_envs.worlds.grasp.physics import MOTORS, panda_file
from rl_envs.worlds.grasp.rules import State
from rl_envs.worlds.grasp.scenery import ARM
from rl_envs.worlds.grasp.world import GraspOnBullet

_DISTANCE = 1.08  # m


class GraspView(BulletView[GraspOnBullet]):
    inset_name = "camera"
    drawn_by_a_prop = ARM

    def __init__(self, world: GraspOnBullet, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.pybullet, self.props = world.pybullet(), [(panda_file(), (0, 0, 0), (0, 0, 0, 1))]

    def title(self, s: State) -> str:
        return "Grasping"

    def shots(self, s: State, trail: Trail) -> tuple[Shot, Shot | None]:
        joints = dict(zip(MOTORS, s.joints.tolist(), strict=True))
        outside = self.shot(watching(Vec3(0.52, 0.16, 0.2), 2.6, -0.4, _DISTANCE))
        return outside._replace(distance=_DISTANCE, joints=joints), self.shot()._replace(joints=joints)
