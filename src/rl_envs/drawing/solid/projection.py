"""Compiled geometry for the pygame renderer: from meshes and lines in the world to pixels."""

from __future__ import annotations

import dataclasses

from rl_envs.compiler.jit import compiled, rule
from rl_envs.compiler.layout import Flags, FloatRows, Floats, IntRows, Ints
from rl_envs.drawing.solid.scene import AMBIENT, DIFFUSE, NEAR, SUN
from rl_envs.maths.camera import on_film
from rl_envs.maths.rotations import Axes, to_local, to_world
from rl_envs.maths.vec3 import Vec3, dot, length, vector_at

FIRST, END, DEPTH, SMOOTH, COLOUR = range(5)  # A projected face's row.
_FOCAL, _HALF_WIDTH, _HALF_HEIGHT, _ON_GROUND = 12, 13, 14, 13  # In a lens and in a copy; see `project_faces`.
MOST_CORNERS = 32  # Of a face, after clipping.
_SUN = Vec3(*SUN.tolist())
_TOO_SMALL_TO_BLEND = 7  # Pixels
_SPILL = 1.1  # Shapes are cut off a little outside the picture.


@dataclasses.dataclass(frozen=True, eq=False)
class Library:
    """Every mesh's faces, end to end."""

    first_face: Ints  # Of each mesh.
    first_corner: Ints  # Of each face.
    corners: FloatRows
    normals: FloatRows
    colours: FloatRows
    smooth: Flags


@rule
def _axes(numbers: Floats, first: int) -> Axes:
    return Axes(vector_at(numbers, first), vector_at(numbers, first + 3), vector_at(numbers, first + 6))


@rule
def _inside(lens: Floats, side: int, point: Vec3) -> float:
    """Positive where a point in the camera's axes is on the visible side of one of the view's five planes."""
    if side == 0:
        return point.x - NEAR
    across, half = (point.y, lens[_HALF_WIDTH]) if side < 3 else (point.z, lens[_HALF_HEIGHT])
    return _SPILL * half / lens[_FOCAL] * point.x + (across if side % 2 else -across)


@rule
def _pixel(lens: Floats, point: Vec3) -> tuple[float, float]:
    right, up = on_film(point, lens[_FOCAL])
    return lens[_HALF_WIDTH] + right - 0.5, lens[_HALF_HEIGHT] - up - 0.5


@rule
def _clip_polygon(lens: Floats, work: FloatRows, count: int) -> int:
    """Sutherland and Hodgman's clipping of the first `count` rows of `work`. Its second half is scratch."""
    for side in range(5):
        kept = 0
        for k in range(count):
            a, b = vector_at(work[k - 1 if k else count - 1], 0), vector_at(work[k], 0)
            from_a, from_b = _inside(lens, side, a), _inside(lens, side, b)
            for crossing in (True, False):
                if ((from_a < 0) != (from_b < 0) if crossing else from_b >= 0) and kept < MOST_CORNERS:
                    row = work[MOST_CORNERS + kept]
                    row[0], row[1], row[2] = a + from_a / (from_a - from_b) * (b - a) if crossing else b
                    kept += 1
        count = kept
        for k in range(count):
            work[k, 0], work[k, 1], work[k, 2] = vector_at(work[MOST_CORNERS + k], 0)
    return count


@compiled
def project_faces(
    library: Library, copies: FloatRows, lens: Floats, work: FloatRows, pixels: FloatRows, faces: IntRows
) -> int:
    """Fills `pixels` with the visible faces' corners and `faces` with a row for each.

    A copy is (mesh, position, rotation by columns, whether it is on the ground).
    A lens is (eye, axes, focal length, half width, half height), the last three in pixels.
    """
    eye, camera, used, drawn = vector_at(lens, 0), _axes(lens, 3), 0, 0
    for index in range(len(copies)):
        copy = copies[index]
        mesh, origin, turn = int(copy[0]), vector_at(copy, 1) - eye, _axes(copy, 4)
        for face in range(library.first_face[mesh], library.first_face[mesh + 1]):
            first, end = library.first_corner[face], library.first_corner[face + 1]
            normal = to_world(turn, vector_at(library.normals[face], 0))
            if dot(normal, origin + to_world(turn, vector_at(library.corners[first], 0))) >= 0:
                continue
            middle = Vec3(0.0, 0.0, 0.0)
            for k in range(end - first):
                corner = to_local(camera, origin + to_world(turn, vector_at(library.corners[first + k], 0)))
                work[k, 0], work[k, 1], work[k, 2] = corner
                middle += corner
            count = _clip_polygon(lens, work, end - first)
            if count < 3:
                continue
            span = 0.0
            for k in range(used, used + count):
                pixels[k, 0], pixels[k, 1] = _pixel(lens, vector_at(work[k - used], 0))
                span = max(span, abs(pixels[k, 0] - pixels[used, 0]) + abs(pixels[k, 1] - pixels[used, 1]))
            light, colour = AMBIENT + DIFFUSE * max(dot(normal, _SUN), 0.0), 0
            for channel in range(3):
                colour = colour << 8 | min(255, int(light * library.colours[face, channel]))
            distance, out = length(middle) / (end - first), faces[drawn]
            out[FIRST], out[END], out[DEPTH] = used, used + count, -1 if copy[_ON_GROUND] else int(1e4 * distance)
            out[SMOOTH], out[COLOUR] = library.smooth[face] and span > _TOO_SMALL_TO_BLEND, colour
            used, drawn = used + count, drawn + 1
    return drawn


@compiled
def project_line(points: FloatRows, lens: Floats, pixels: FloatRows, breaks: Ints) -> int:
    """Fills `pixels` with the visible runs of a line, and `breaks` with where each begins and the last ends."""
    eye, camera, used, runs, joined = vector_at(lens, 0), _axes(lens, 3), 0, 0, False
    for k in range(1, len(points)):
        a, b = (
            to_local(camera, vector_at(points[k - 1], 0) - eye),
            to_local(camera, vector_at(points[k], 0) - eye),
        )
        enters, leaves = 0.0, 1.0
        for side in range(5):
            from_a, from_b = _inside(lens, side, a), _inside(lens, side, b)
            if from_a < 0:
                enters = max(enters, from_a / (from_a - from_b) if from_b >= 0 else 2.0)
            elif from_b < 0:
                leaves = min(leaves, from_a / (from_a - from_b))
        if enters < leaves:
            if not joined:
                breaks[runs] = used
                pixels[used, 0], pixels[used, 1] = _pixel(lens, a + enters * (b - a))
                used, runs = used + 1, runs + 1
            pixels[used, 0], pixels[used, 1] = _pixel(lens, a + leaves * (b - a))
            used += 1
        joined = enters < leaves == 1.0
    breaks[runs] = used
    return runs
