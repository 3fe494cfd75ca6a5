"""PyBullet in the place of `flight.ADVANCE`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rl_envs.bullet import Client
from rl_envs.engine.state import Lanes
from rl_envs.engine.vectors import ZERO, Quaternion, Vec3, axes_of, to_local, to_world
from rl_envs.engine.world import Rule
from rl_envs.worlds.drone.obstacles import Obstacle, with_open_holes
from rl_envs.worlds.drone.vehicle import Vehicle
from rl_envs.worlds.drone.world import Drone

BASE = -1


class BulletPhysics:
    """One body serves every lane in turn, so lanes cannot touch.

    The lanes own the state, and it is written to PyBullet before each step. That makes snapshots exact.
    """

    def __init__(
        self, pybullet: Any, world: Drone, obstacles: Sequence[Obstacle], when_hidden: Rule | None = None
    ) -> None:
        """`when_hidden(s)` is called if an obstacle stands between the drone and its target."""
        self._pybullet, self._world, self._obstacles = pybullet, world, obstacles
        self._when_hidden = when_hidden if obstacles else None
        self._forces_vary = bool(world.motor_lag or world.drag_coefficient)
        self._open()

    def _open(self) -> None:
        client = self.client = Client(self._pybullet)
        world, vehicle = self._world, self._world.vehicle
        client.setGravity(0, 0, -world.gravity)
        client.setTimeStep(world.substep)
        # The simulated body has no shape. Contact ends the episode, so it needs finding but no response.
        self.body = client.createMultiBody(vehicle.mass)
        client.changeDynamics(self.body, BASE, linearDamping=0, angularDamping=0, maxJointVelocity=1e30)
        self._weigh(1.0, 1.0)
        self._contacts = Contacts(self._pybullet, vehicle, self._obstacles) if self._obstacles else None

    def _weigh(self, lightness: float, agility: float) -> None:
        vehicle, self._weighed = self._world.vehicle, (lightness, agility)
        self.client.changeDynamics(self.body, BASE, mass=vehicle.mass / lightness)
        self.client.changeDynamics(self.body, BASE, localInertiaDiagonal=(1 / agility) * vehicle.inertia)

    def advance(self, lanes: Lanes, index: int, update_forces: Callable[[], object]) -> None:
        if not self.client.close.alive:
            self._open()
        bullet, client, body, s = self._pybullet, self.client.id, self.body, lanes[index]
        if self._world.randomize and self._weighed != (s.lightness, s.agility):
            self._weigh(s.lightness, s.agility)
        position, attitude = s.position, s.attitude
        bullet.resetBasePositionAndOrientation(body, position, attitude, client)
        bullet.resetBaseVelocity(body, s.velocity, to_world(axes_of(attitude), s.spin), client)
        thrust, torque, in_body = (0.0, 0.0, s.thrust), s.torque, bullet.LINK_FRAME
        for _ in range(self._world.substeps):
            if self._forces_vary:
                s.velocity = bullet.getBaseVelocity(body, client)[0]
                update_forces()
                thrust, torque = (0.0, 0.0, s.thrust), s.torque
                centre = bullet.getBasePositionAndOrientation(body, client)[0]
                bullet.applyExternalForce(body, BASE, s.drag, centre, bullet.WORLD_FRAME, client)
            bullet.applyExternalForce(body, BASE, thrust, ZERO, in_body, client)
            bullet.applyExternalTorque(body, BASE, torque, in_body, client)
            bullet.stepSimulation(client)
            if self._contacts:
                before, (position, attitude) = position, bullet.getBasePositionAndOrientation(body, client)
                s.crashed = s.crashed or self._contacts.touches(before, position, attitude)
        s.position, attitude = bullet.getBasePositionAndOrientation(body, client)
        s.velocity, spin = bullet.getBaseVelocity(body, client)
        s.attitude, s.spin = attitude, to_local(axes_of(Quaternion(*attitude)), Vec3(*spin))
        self._look(s)

    def begin_episodes(self, lanes: Lanes) -> bool:
        new = np.flatnonzero(lanes.column("steps") == 0).tolist() if self._when_hidden else []
        if new and not self.client.close.alive:
            self._open()
        return sum(self._look(lanes[index]) for index in new) > 0

    def _look(self, s: Any) -> bool:
        if self._when_hidden and self._contacts and self._contacts.blocks(s.position, s.target_position):
            self._when_hidden(s)
            return True
        return False

    def close(self) -> None:
        self.client.close()
        if self._contacts:
            self._contacts.client.close()


class Contacts:
    """The obstacles, in a world of their own that is queried and never stepped."""

    def __init__(self, pybullet: Any, vehicle: Vehicle, obstacles: Sequence[Obstacle]) -> None:
        client = self.client = Client(pybullet)
        self._reach = 1.1 * vehicle.radius
        self._hull = client.createCollisionShape(
            client.GEOM_CYLINDER, radius=vehicle.radius, height=2 * vehicle.half_height
        )
        for kind, shape, position, attitude in obstacles:
            if kind == "urdf":
                client.load_urdf(shape, position, attitude, with_open_holes(shape))
                continue
            if kind == "box":
                solid = client.createCollisionShape(client.GEOM_BOX, halfExtents=[side / 2 for side in shape])
            else:
                solid = client.createCollisionShape(client.GEOM_SPHERE, radius=shape)
            client.createMultiBody(0, solid, basePosition=position, baseOrientation=attitude)

    def touches(self, before: Any, position: Any, attitude: Any) -> bool:
        bullet, client = self.client.module, self.client.id
        ends = list(zip(before, position, strict=True))
        low, high = [min(pair) - self._reach for pair in ends], [max(pair) + self._reach for pair in ends]
        near = bullet.getOverlappingObjects(low, high, client)
        if not near:
            return False
        hull = {
            "collisionShapeA": self._hull,
            "collisionShapePositionA": position,
            "collisionShapeOrientationA": attitude,
        }
        if any(bullet.getClosestPoints(-1, body, 0.0, physicsClientId=client, **hull) for body, _ in near):
            return True
        return self.blocks(before, position)  # A fast drone could cross a thin wall between two substeps.

    def blocks(self, start: Any, end: Any) -> bool:
        return bool(self.client.module.rayTest(start, end, physicsClientId=self.client.id)[0][0] >= 0)
