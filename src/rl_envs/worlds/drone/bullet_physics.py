"""PyBullet in the place of `flight.ADVANCE`."""

from collections.abc import Callable, Sequence
from typing import Any

from rl_envs.authoring import ZERO, Physics, Quaternion, Rule, Vec3, axes_of, to_local, to_world
from rl_envs.bullet import Client
from rl_envs.worlds.drone.obstacles import Obstacle, with_open_holes
from rl_envs.worlds.drone.parameters import Flying

BASE = -1


class BulletPhysics(Physics):
    """One body serves every env in turn, so envs cannot touch.

    The envs own the state, and it is written to PyBullet before each step. That makes snapshots exact.
    """

    def __init__(self, pybullet: Any, obstacles: Sequence[Obstacle], when_hidden: Rule | None = None) -> None:
        """`when_hidden(s, w)` is called if a URDF stands between the drone and its target. Rules see the rest."""
        self._pybullet, self._obstacles = pybullet, obstacles
        self._when_hidden = when_hidden if any(each.kind == "urdf" for each in obstacles) else None
        self.acts_on_reset = self._when_hidden is not None
        self._open()

    def _open(self) -> None:
        client = self.client = Client(self._pybullet)
        # The simulated body has no shape. Contact ends the episode, so it needs finding but no response.
        self.body = client.createMultiBody(1.0)
        client.changeDynamics(self.body, BASE, linearDamping=0, angularDamping=0, maxJointVelocity=1e30)
        self._contacts = Contacts(self._pybullet, self._obstacles) if self._obstacles else None
        self._w: Any = None
        self._constants: Any = None

    def suits(self, world: Any) -> bool:
        return bool(world.fixed_obstacles() == self._obstacles)

    def _take_constants(self, w: Flying) -> None:
        client, vehicle, self._w = self.client, w.vehicle, w
        self._substeps, self._forces_vary = w.substeps, bool(w.motor_lag or w.drag_coefficient)
        constants = (w.gravity, w.substep, vehicle.mass, vehicle.inertia)
        if constants != self._constants:
            gravity, substep, mass, inertia = self._constants = constants
            client.setGravity(0, 0, -gravity)
            client.setTimeStep(substep)
            client.changeDynamics(self.body, BASE, mass=mass)
            client.changeDynamics(self.body, BASE, localInertiaDiagonal=inertia)
        if self._contacts:
            self._contacts.shape_the_drone(vehicle.radius, vehicle.half_height)

    def advance(self, s: Any, w: Any, index: int, update_forces: Callable[[], object]) -> None:
        if not self.client.close.alive:
            self._open()
        if w is not self._w:
            self._take_constants(w)
        bullet, client, body = self._pybullet, self.client.id, self.body
        position, attitude = s.position, s.attitude
        bullet.resetBasePositionAndOrientation(body, position, attitude, client)
        bullet.resetBaseVelocity(body, s.velocity, to_world(axes_of(attitude), s.spin), client)
        thrust, torque, in_body = (0.0, 0.0, s.thrust), s.torque, bullet.LINK_FRAME
        for _ in range(self._substeps):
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
        self._look(s, w)

    def reset(self, s: Any, w: Any, index: int) -> None:
        if not self.client.close.alive:
            self._open()
        self._look(s, w)

    def _look(self, s: Any, w: Any) -> None:
        if self._when_hidden and self._contacts and self._contacts.blocks(s.position, s.target_position):
            self._when_hidden(s, w)

    def close(self) -> None:
        self.client.close()
        if self._contacts:
            self._contacts.client.close()


class Contacts:
    """The obstacles, in a world of their own that is queried and never stepped."""

    def __init__(self, pybullet: Any, obstacles: Sequence[Obstacle]) -> None:
        client = self.client = Client(pybullet)
        self._size, self._hull = (0.0, 0.0), -1
        for kind, shape, position, attitude in obstacles:
            if kind == "urdf":
                client.load_urdf(shape, position, attitude, with_open_holes(shape))
                continue
            if kind == "box":
                solid = client.createCollisionShape(client.GEOM_BOX, halfExtents=[side / 2 for side in shape])
            elif kind == "cylinder":
                solid = client.createCollisionShape(client.GEOM_CYLINDER, radius=shape[0], height=shape[1])
            else:
                solid = client.createCollisionShape(client.GEOM_SPHERE, radius=shape)
            client.createMultiBody(0, solid, basePosition=position, baseOrientation=attitude)

    def shape_the_drone(self, radius: float, half_height: float) -> None:
        if (radius, half_height) != self._size:
            if self._hull >= 0:
                self.client.removeCollisionShape(self._hull)
            self._size, self._reach = (radius, half_height), 1.1 * radius
            self._hull = self.client.createCollisionShape(
                self.client.GEOM_CYLINDER, radius=radius, height=2 * half_height
            )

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
