"""Draws a scene with pygame, from the farthest face to the nearest."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

import numpy as np
import pygame

from rl_envs.compiler.layout import FloatRows, Floats
from rl_envs.drawing.canvas import blended_lines, smooth_path
from rl_envs.drawing.solid.projection import (
    COLOUR,
    DEPTH,
    END,
    FIRST,
    MOST_CORNERS,
    Library,
    project_faces,
    project_line,
)
from rl_envs.drawing.solid.scene import SKY, Camera, Line, Mesh, Placed, Scene, normal_of


def _lens(camera: Camera, surface: pygame.Surface) -> Floats:
    width, height = surface.get_size()
    axes = itertools.chain(*camera.axes)
    return np.array([*camera.eye, *axes, camera.focal_length * height / 2, width / 2, height / 2])


def draw_lines(surface: pygame.Surface, camera: Camera, lines: Sequence[Line]) -> None:
    lens = _lens(camera, surface)
    for colour, points, width in lines:
        pixels, breaks = np.empty((2 * len(points), 2)), np.empty(len(points) + 1, np.int64)
        runs = project_line(points, lens, pixels, breaks)
        for first, end in itertools.pairwise(breaks[: runs + 1].tolist()):
            smooth_path(surface, colour, pixels[first:end].tolist(), width)


@functools.lru_cache(4096)
def _colour(packed: int) -> pygame.Color:
    return pygame.Color(*packed.to_bytes(3))


def _covers(surface: pygame.Surface, corners: Sequence[tuple[int, int]]) -> bool:
    """Whether a convex face has a corner beyond each of the surface's."""
    width, height = surface.get_size()
    return len({(x < 0, y < 0) for x, y in corners if not (0 <= x < width or 0 <= y < height)}) == 4


class Painter:
    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self._numbers = {mesh: number for number, mesh in enumerate(meshes)}
        faces = [
            [(solid.colour, solid.smooth, face) for solid in mesh.solids for face in solid.faces] for mesh in meshes
        ]
        colours, smooth, corners = zip(*itertools.chain(*faces), strict=True)
        self._face_counts = np.array([len(of_mesh) for of_mesh in faces])
        self._library = Library(
            first_face=np.cumsum([0, *self._face_counts]),
            first_corner=np.cumsum([0, *map(len, corners)]),
            corners=np.vstack(corners),
            normals=np.array([normal_of(face) for face in corners]),
            colours=np.array(colours, float),
            smooth=np.array(smooth),
        )
        self._work = np.empty((2 * MOST_CORNERS, 3))

    def _copies(self, things: Sequence[Placed]) -> FloatRows:
        positions = [np.array(thing.positions, ndmin=2) for thing in things]
        rows = [[self._numbers[mesh], 0, 0, 0, *turn.T.ravel().tolist(), mesh.on_ground] for mesh, _, turn in things]
        copies = np.repeat(np.array(rows), [len(points) for points in positions], axis=0)
        copies[:, 1:4] = np.concatenate(positions)
        return copies

    def draw(self, surface: pygame.Surface, scene: Scene, camera: Camera) -> None:
        copies = self._copies(scene.things)
        most = int(self._face_counts[copies[:, 0].astype(int)].sum())
        pixels, faces = np.empty((most * MOST_CORNERS, 2)), np.empty((most, 5), np.int64)
        faces = faces[: project_faces(self._library, copies, _lens(camera, surface), self._work, pixels, faces)]
        pixels = pixels[: faces[-1, END] if len(faces) else 0]
        exact, rounded = (list(zip(*points.T.tolist(), strict=True)) for points in (pixels, (pixels + 0.5).astype(int)))

        def fill(rows: np.ndarray) -> None:
            for first, end, _, smooth, packed in rows.tolist():
                colour = _colour(packed)
                pygame.draw.polygon(surface, colour, rounded[first:end])
                if smooth:
                    blended_lines(surface, colour, True, exact[first:end])

        standing, lying = faces[faces[:, DEPTH] >= 0], faces[faces[:, DEPTH] < 0]
        if len(lying) and _covers(surface, rounded[lying[0, FIRST] : lying[0, END]]):
            # No horizon. Filling a surface is several times faster than filling a polygon.
            surface.fill(_colour(int(lying[0, COLOUR])))
            lying = lying[1:]
        else:
            surface.fill(SKY)
        fill(lying)
        draw_lines(surface, camera, scene.lines)
        fill(standing[np.argsort(-standing[:, DEPTH], kind="stable")])

    def close(self) -> None:
        pass
