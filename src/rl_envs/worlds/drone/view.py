"""What the drone views share: who draws each twin, and the drone itself."""

import functools
from typing import Any

import numpy as np

from rl_envs.authoring import Camera, FloatRows, Vec3, axes_of, length, solids_from
from rl_envs.drawing import palette
from rl_envs.drawing.solid.bullet_view import BulletView
from rl_envs.drawing.solid.extras import Line, Shot, placed
from rl_envs.worlds.drone import scenery
from rl_envs.worlds.drone.flight import Flight
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.drone.world import Drone

_QUADROTOR = solids_from(scenery.add_quadrotor)


class DroneView[D: Drone](BulletView[D]):
    def __init__(self, world: D, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self._obstacles = world.fixed_obstacles()
        self.pybullet = world.pybullet() if isinstance(world, OnBullet) else None
        self.props = [obstacle[1:] for obstacle in self._obstacles if obstacle.kind == "urdf"]

    @functools.cached_property
    def plain_fixtures(self) -> FloatRows:
        return solids_from(lambda stage: scenery.add_plain_obstacles(stage, self._obstacles))

    def is_film(self) -> bool:
        """The onboard camera's frame is the film itself, with nothing drawn over it."""
        return getattr(self.world, "camera", None) == "onboard"

    def from_outside(self, s: Flight, camera: Camera, lines: list[Line], scale: float = 1.0) -> Shot:
        """The scene with the drone in it, and a plumb line that shows its height."""
        drone = placed(_QUADROTOR, s.position, axes_of(s.attitude), scale * self.parameters.vehicle.arm)
        plumb: Any = np.linspace(s.position, Vec3(s.position.x, s.position.y, 0.0), 9)
        solids = np.vstack([self.shot(camera).solids, drone])
        return Shot(camera, solids, [*lines, Line(palette.GREY, plumb)], length(s.position - camera.eye))
