"""A scene's solids as PyBullet bodies, and the picture that its software renderer takes of them."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from rl_envs.bullet import Client
from rl_envs.compiler.layout import FloatRows
from rl_envs.drawing.solid.light import AMBIENT, DIFFUSE, SUN
from rl_envs.maths.camera import Camera
from rl_envs.maths.vec3 import ZERO, Vec3
from rl_envs.spec.scene import BALL, BOX, CONE, CYLINDER, fields_of

_FAR = 1e4  # m
_OFFSTAGE = (0, 0, -1e5)
_GRAIN = 0.004  # Sizes are rounded to this share. PyBullet never frees a shape, so there must not be endless kinds.
_LID = [(0, -1, 0, -1), (1, -1, 0, -1)]
# A round shape's outline from bottom to top: the radius and the height of each point, and of the normal there.
_OUTLINES = {
    CYLINDER: np.array([*_LID, (1, -1, 1, 0), (1, 1, 1, 0), (1, 1, 0, 1), (0, 1, 0, 1)]),
    CONE: np.array([*_LID, (1, -1, 1, 0.5), (0, 1, 1, 0.5)]),
}

Prop = tuple[str, Any, Any]
"""A URDF file's path, position and attitude."""


class Photograph(NamedTuple):
    pixels: NDArray[np.uint8]
    depth: NDArray[np.float64]  # m. It is infinite where there is no body.
    bodies: NDArray[np.int64]


def _round_mesh(shape: int, sizes: NDArray[np.float64], sides: int) -> dict[str, Any]:
    angles = np.linspace(0, math.tau, sides + 1)
    arc = angles[: sides // 2 + 1]
    outline = np.column_stack([np.sin(arc), -np.cos(arc)] * 2) if shape == BALL else _OUTLINES[shape]
    points, normals = (
        np.stack(np.broadcast_arrays(out * np.cos(angles), out * np.sin(angles), up), -1).reshape(-1, 3)
        for out, up in outline.T.reshape(2, 2, -1, 1)
    )
    normals = normals / sizes
    firsts = np.arange(len(points)).reshape(len(outline), -1)[:-1, :-1].reshape(-1, 1)
    return {
        "vertices": (points * sizes).tolist(),
        "normals": (normals / np.linalg.norm(normals, axis=1, keepdims=True)).tolist(),
        "indices": (firsts + np.array([0, 1, sides + 2, 0, sides + 2, sides + 1])).ravel().tolist(),
    }


def _as_arrays(colours: Any, depths: Any, bodies: Any) -> tuple[Any, Any, Any]:
    """A PyBullet that was built without NumPy gives tuples, which NumPy by itself would be slow to read."""
    if not isinstance(colours, tuple):
        return colours, depths, bodies
    return np.frombuffer(bytes(colours), np.uint8), np.fromiter(depths, np.float32), np.fromiter(bodies, np.int32)


class BulletStage:
    """Bodies are placed around a nearby origin, because PyBullet draws in single precision. It takes no triangles."""

    def __init__(self, client: Client, props: Sequence[Prop], sides: int = 20) -> None:
        """Round shapes have this many flat sides."""
        self.client, self._sides = client, sides
        self._copies: dict[tuple[float, ...], list[int]] = collections.defaultdict(list)
        self._props = [self.client.load_urdf(*prop) for prop in props]
        self._prop_poses = list(map(self.client.getBasePositionAndOrientation, self._props))
        self.bodies: list[int] = []  # One for each of the solids that were last arranged.

    def _new_body(self, kind: tuple[float, ...]) -> int:
        client, shape, sizes = self.client, int(kind[0]), np.exp(_GRAIN * np.array(kind[1:4]))
        form = {"halfExtents": sizes.tolist()} if shape == BOX else _round_mesh(shape, sizes, self._sides)
        look = {"rgbaColor": [*np.divide(kind[4:], 255), 1], "specularColor": [0, 0, 0]}
        visual = client.createVisualShape(client.GEOM_BOX if shape == BOX else client.GEOM_MESH, **form, **look)
        return int(client.createMultiBody(baseVisualShapeIndex=visual, useMaximalCoordinates=True))

    def pose(self, joints: Mapping[int, float]) -> None:
        """Sets the first prop's joints."""
        if joints:
            self.client.resetJointStatesMultiDof(self._props[0], list(joints), [[at] for at in joints.values()])

    def arrange(self, solids: FloatRows, origin: Vec3) -> None:
        place, fields = self.client.resetBasePositionAndOrientation, fields_of(solids)
        sizes = np.linalg.norm(fields.axes, axis=2)
        turns = (fields.axes / sizes[:, :, None]).transpose(0, 2, 1)
        attitudes = Rotation.from_matrix(turns).as_quat().tolist() if len(solids) else []
        kinds = np.column_stack([fields.shape, np.rint(np.log(sizes) / _GRAIN), fields.colour]).tolist()
        used, before, self.bodies = collections.Counter[tuple[float, ...]](), self.bodies, []
        for kind, position, attitude in zip(map(tuple, kinds), fields.centre - origin, attitudes, strict=True):
            if used[kind] == len(self._copies[kind]):
                self._copies[kind].append(self._new_body(kind))
            self.bodies.append(self._copies[kind][used[kind]])
            used[kind] += 1
            place(self.bodies[-1], position.tolist(), attitude)
        for body in set(before).difference(self.bodies):
            place(body, _OFFSTAGE, (0, 0, 0, 1))
        for body, (position, attitude) in zip(self._props, self._prop_poses, strict=True):
            place(body, Vec3(*position) - origin, attitude)

    def photograph(self, solids: FloatRows, camera: Camera, near: float, height: int, width: int) -> Photograph:
        self.arrange(solids, camera.eye)
        client, field = self.client, math.degrees(2 * math.atan(1 / camera.focal_length))
        view = client.computeViewMatrix(ZERO, camera.axes.forward, camera.axes.up)
        lens = list(client.computeProjectionMatrixFOV(field, width / height, near, _FAR))
        lens[8], lens[9] = 1 / width, 1 / height  # It samples each pixel's corner, and we want the middle.
        light = {"lightAmbientCoeff": AMBIENT - 0.1, "lightDiffuseCoeff": DIFFUSE + 0.12, "lightSpecularCoeff": 0}
        image = client.getCameraImage(width, height, view, lens, SUN, renderer=client.ER_TINY_RENDERER, **light)
        pixels, buffer, bodies = (part.reshape(height, width, -1) for part in _as_arrays(*image[2:]))
        depth = np.where(bodies < 0, np.inf, _FAR * near / (_FAR - (_FAR - near) * buffer.astype(float)))
        return Photograph(pixels[..., :3].copy(), depth[..., 0], bodies[..., 0])

    def close(self) -> None:
        self.client.close()
