"""Adds what a URDF file looks like to a scene. PyBullet reads the file, and trimesh the meshes that it names."""

from typing import Any

import numpy as np

from rl_envs.bullet import Client
from rl_envs.compiler.jit import compiled
from rl_envs.compiler.layout import FloatRows, Ints
from rl_envs.maths.camera import Camera
from rl_envs.maths.rotations import Quaternion, axes_of
from rl_envs.maths.vec3 import Vec3, vector_at
from rl_envs.spec.scene import Look, Stage, add_ball, add_box, add_cylinder, add_triangle


def add_urdf(stage: Stage, label: int, client: Client, path: str, position: Any, attitude: Any, text: str) -> None:
    """`text` takes the place of what the file holds."""
    body = client.load_urdf(path, position, attitude, text)
    for _, link, kind, size, file, *pose, rgba in client.getVisualShapeData(body):
        link_pose = client.getLinkState(body, link)[4:6] if link >= 0 else (position, attitude)
        centre, turn = client.multiplyTransforms(*link_pose, *pose)
        centre, axes = Vec3(*centre), axes_of(Quaternion(*turn))
        red, green, blue = (round(255 * part) for part in rgba[:3])
        look = Look((red, green, blue), label)
        if kind == client.GEOM_BOX:
            add_box(stage, look, centre, Vec3(*size), axes)
        elif kind == client.GEOM_SPHERE:
            add_ball(stage, look, centre, size[0])
        elif kind in (client.GEOM_CYLINDER, client.GEOM_CAPSULE):
            ends = centre - size[0] / 2 * axes.up, centre + size[0] / 2 * axes.up
            add_cylinder(stage, look, *ends, size[1])
            for end in ends if kind == client.GEOM_CAPSULE else ():
                add_ball(stage, look, end, size[1])
        elif kind == client.GEOM_MESH:
            corners = (_triangles_in(file.decode()) * size) @ np.array(axes) + centre
            _add_triangles(
                stage.solids, stage.used, stage.camera, np.array([*look.colour, label]), corners.reshape(-1, 9)
            )
        else:
            raise ValueError(f"{path!r} has a shape that cannot be drawn; use boxes, spheres, cylinders or meshes")


def _triangles_in(path: str) -> Any:
    import trimesh  # Slow to import, and only meshes need it.

    return trimesh.load_mesh(path, process=False, skip_materials=True).triangles


@compiled
def _add_triangles(solids: FloatRows, count: Ints, camera: Camera, look: Ints, corners: FloatRows) -> None:
    stage, its_look = Stage(camera, 1.0, solids, count), Look((look[0], look[1], look[2]), look[3])
    for k in range(len(corners)):
        add_triangle(stage, its_look, vector_at(corners[k], 0), vector_at(corners[k], 3), vector_at(corners[k], 6))
