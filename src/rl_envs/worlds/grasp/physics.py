"""PyBullet moves the arm and the objects. Nothing is attached: the fingers hold by friction."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rl_envs.authoring import FloatRows, Physics
from rl_envs.bullet import Client, silenced
from rl_envs.worlds.grasp.arm import JOINTS
from rl_envs.worlds.grasp.parameters import WALLS
from rl_envs.worlds.grasp.shapes import BALL, CAN, PILL, ROLLER, Shape, shape_at

HAND, FINGERS = 8, (9, 10)  # Links of the Panda.
MOTORS = (*range(JOINTS), *FINGERS)
_MOVE, _SUBSTEPS, _ITERATIONS = 0.1, 12, 20  # s; physics steps in that time; the solver's passes in each.
# The real arm's controller makes it yield to a touch. Here it is made light and weak instead. At its true mass it would
# press an object deep into the tray before the solver could push back.
_LIGHTER = 0.1
_EFFORTS = (10, 12, 10, 9, 3, 3, 2, 15, 15)  # N·m, and N for the fingers.
_PUSH_OUT = 0.7  # The share of an overlap that is removed in each physics step.
_GAINS = (0.25,) * JOINTS + (0.12,) * 2  # The share of its error that a motor tries to remove in a physics step.
_SQUEEZE = 3.0  # N on each finger that counts as holding. No object weighs this much.
_ALONG_X = (0, math.sqrt(0.5), 0, math.sqrt(0.5))


def panda_file() -> str:
    import pybullet_data

    return str(Path(pybullet_data.getDataPath(), "franka_panda", "panda.urdf"))


class GraspPhysics(Physics):
    """One arm serves every env in turn, and each step starts from the env's state alone.

    PyBullet remembers contacts from one step to the next, so they are made anew. That makes snapshots exact.
    """

    def __init__(self, pybullet: Any, shape_table: FloatRows) -> None:
        self._pybullet, self._shape_table = pybullet, shape_table
        self._shapes = [shape_at(shape_table, k) for k in range(len(shape_table))]
        self.client: Any = None  # Opened by the first step.
        self.things: list[int] = []

    def _open(self) -> Client:
        client: Any = Client(self._pybullet)
        self.client, self.things = client, []
        client.setPhysicsEngineParameter(
            fixedTimeStep=_MOVE / _SUBSTEPS,
            numSolverIterations=_ITERATIONS,
            erp=_PUSH_OUT,
            contactERP=_PUSH_OUT,
            # With these two, contacts are solved all together and in one order, whatever was simulated before.
            deterministicOverlappingPairs=1,
            minimumSolverIslandSize=1024,
        )
        client.setGravity(0, 0, -9.81)
        with silenced():
            self.arm = client.loadURDF(panda_file(), useFixedBase=True, flags=client.URDF_IGNORE_VISUAL_SHAPES)
        for link in range(-1, HAND):  # Only the hand can reach anything.
            client.setCollisionFilterGroupMask(self.arm, link, 0, 0)
        for link in range(HAND + 1):
            mass, _, inertia, *_ = client.getDynamicsInfo(self.arm, link)
            client.changeDynamics(self.arm, link, mass=_LIGHTER * mass)
            client.changeDynamics(self.arm, link, localInertiaDiagonal=[_LIGHTER * each for each in inertia])
        for finger in FINGERS:  # The file's pads are so soft that a small object sinks into them.
            pad = {"contactStiffness": 2e5, "contactDamping": 200, "spinningFriction": 0.005, "frictionAnchor": 0}
            client.changeDynamics(self.arm, finger, **pad)
        # One motor drives both fingers, so they stay opposite each other.
        gear = client.createConstraint(
            self.arm, FINGERS[0], self.arm, FINGERS[1], client.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
        )
        client.changeConstraint(gear, gearRatio=-1, erp=0.1, maxForce=50)
        table = (0.5, 0, -0.5), (4, 4, 1)
        self.tray = [self._fixed_box(*box) for box in (table, *WALLS)]
        # Making a body is slow and leaks memory, so there is one for each shape. Those not in use are asleep.
        self._bodies = [self._new_body(shape) for shape in self._shapes]
        return client

    def _fixed_box(self, centre: Any, size: Any) -> int:
        client = self.client
        form = client.createCollisionShape(client.GEOM_BOX, halfExtents=[side / 2 for side in size])
        body = client.createMultiBody(0, form, basePosition=centre, useMaximalCoordinates=True)
        client.changeDynamics(body, -1, lateralFriction=0.6)
        return int(body)

    def _form_of(self, shape: Shape) -> int:
        """Each is in one piece. PyBullet would solve the contacts of several pieces in no fixed order."""
        client, (length, width, height), half = self.client, shape.size, tuple(shape.size / 2)
        if shape.kind == BALL:
            return client.createCollisionShape(client.GEOM_SPHERE, radius=width / 2)
        if shape.kind == CAN:
            return client.createCollisionShape(client.GEOM_CYLINDER, radius=width / 2, height=height)
        if shape.kind in (ROLLER, PILL):  # A capsule's height leaves out its round ends.
            kind, length = (
                (client.GEOM_CAPSULE, length - width) if shape.kind == PILL else (client.GEOM_CYLINDER, length)
            )
            return client.createCollisionShape(
                kind, radius=width / 2, height=length, collisionFrameOrientation=_ALONG_X
            )
        return client.createCollisionShape(client.GEOM_BOX, halfExtents=half)

    def _new_body(self, shape: Shape) -> int:
        body = self.client.createMultiBody(shape.mass, self._form_of(shape), useMaximalCoordinates=True)
        # Drag on its spin stands for rolling friction, so that a ball comes to rest.
        self.client.changeDynamics(body, -1, angularDamping=0.99)
        self._put_away(body)
        return body

    def _put_away(self, body: int) -> None:
        client = self.client
        client.resetBasePositionAndOrientation(body, (body, 0, 10), (0, 0, 0, 1))
        client.setCollisionFilterGroupMask(body, -1, 0, 0)
        client.changeDynamics(body, -1, activationState=client.ACTIVATION_STATE_ENABLE_SLEEPING)
        client.changeDynamics(body, -1, activationState=client.ACTIVATION_STATE_SLEEP)

    def _set_the_scene(self, s: Any, w: Any) -> None:
        client, things = self.client, list(s.things)
        earlier, self.things = self.things, [self._bodies[thing.shape] for thing in things]
        for body in set(earlier).difference(self.things):
            self._put_away(body)
        # PyBullet turns a body's inertia only when it steps, so each is first given its attitude, alone, for one step.
        for body, thing in zip(self.things, things, strict=True):
            friction, awake = w.friction * self._shapes[thing.shape].friction, client.ACTIVATION_STATE_DISABLE_SLEEPING
            client.changeDynamics(body, -1, lateralFriction=friction, activationState=awake)
            client.resetBasePositionAndOrientation(body, (body, 0, 10), thing.attitude)
            client.resetBaseVelocity(body, (0, 0, 0), (0, 0, 0))
        client.stepSimulation()
        client.resetJointStatesMultiDof(self.arm, MOTORS, s.joints[:, None].tolist(), s.speeds[:, None].tolist())
        for link in (HAND, *FINGERS):  # Setting a filter drops the body's contacts.
            client.setCollisionFilterGroupMask(self.arm, link, 1, -1)
        for body, thing in zip(self.things, things, strict=True):
            client.resetBasePositionAndOrientation(body, thing.position, thing.attitude)
            client.resetBaseVelocity(body, thing.velocity, thing.spin)
            client.setCollisionFilterGroupMask(body, -1, 1, -1)

    def advance(self, s: Any, w: Any, index: int, update_forces: Callable[[], object]) -> None:
        client: Any = self.client if self.client and self.client.close.alive else self._open()
        self._set_the_scene(s, w)
        while s.moves_left:
            update_forces()
            client.setJointMotorControlArray(
                self.arm, MOTORS, client.POSITION_CONTROL, s.aims.tolist(), forces=_EFFORTS, positionGains=_GAINS
            )
            for _ in range(_SUBSTEPS):
                self._pybullet.stepSimulation(client.id)
            s.joints[:], s.speeds[:], *_ = zip(*client.getJointStates(self.arm, MOTORS), strict=True)
        squeezes = self._squeezes() if s.is_closing else {}
        for body, thing in zip(self.things, s.things, strict=True):
            thing.position, thing.attitude = client.getBasePositionAndOrientation(body)
            thing.velocity, thing.spin = client.getBaseVelocity(body)
            thing.is_held = all(squeezes.get((body, finger), 0) > _SQUEEZE for finger in FINGERS)

    def _squeezes(self) -> dict[tuple[int, int], float]:
        """The force between each body and each link of the arm."""
        client = self.client
        forces: dict[tuple[int, int], float] = {}
        for _, _, body, link, _, _, _, _, _, force, *_ in client.getContactPoints(self.arm):
            forces[body, link] = forces.get((body, link), 0.0) + force
        return forces

    def suits(self, world: Any) -> bool:
        return bool((world.shape_table == self._shape_table).all())

    def close(self) -> None:
        if self.client:
            self.client.close()
