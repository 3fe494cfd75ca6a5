"""Floor plans: the built-in rooms, grid maps and loose walls, and where on them a robot can start."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.engine.layout import Flags, FloatRows
from rl_envs.engine.options import nearest, rows_of
from rl_envs.worlds.maps.reader import FREE, GOAL, START, WALL, Map, read_map
from rl_envs.worlds.robot.geometry import find_clear
from rl_envs.worlds.robot.walls import Walls

GRID_ROOMS = {
    "empty": ["......"] * 6,
    "corridor": ["." * 10] * 2 + ["..######.."] * 4 + ["." * 10] * 2,
    "office": [
        "....#....#....",
        "....#....#....",
        "....#....#....",
        "#..###..###..#",
        "..............",
        "..............",
        "##..####..####",
        "......#.......",
        "......#....#..",
        "......#.......",
    ],
}
OBSTACLE_ROOM = (
    ((0, 0), (3, 0), (3, 1.4), (5, 1.4), (5, 0), (8, 0), (8, 6), (0, 6)),
    ((1.8, 3.4), (3.0, 3.4), (3.0, 4.4), (1.8, 4.4)),
    ((5.6, 3.1), (6.3, 3.8), (5.6, 4.5), (4.9, 3.8)),
)
"""The room's outline, then its obstacles'."""
ROOMS = ("obstacles", *GRID_ROOMS)

_MOST_PROBES = 4_000_000


class Floor(NamedTuple):
    segments: FloatRows  # (x0, y0, x1, y1) for each wall.
    spots: FloatRows | None = None  # The centres of the squares that random starts are drawn from.
    spot_size: float = 0.0
    outlines: tuple[Any, ...] = ()  # Polygons, as in OBSTACLE_ROOM.
    solid: NDArray[np.bool_] | None = None  # A grid map's wall cells, with the top row first.

    def contains(self, x: float, y: float) -> bool:
        """By counting the walls to the right of the point. Loose walls enclose nothing for certain."""
        if self.solid is None and not self.outlines:
            return True
        x0, y0, x1, y1 = self.segments[(self.segments[:, 1] > y) != (self.segments[:, 3] > y)].T
        return bool((x0 + (y - y0) * (x1 - x0) / (y1 - y0) > x).sum() % 2)


def read_layout(name: str, value: Any) -> str | Map:
    if isinstance(value, str) and value in ROOMS:
        return value
    try:
        return read_map(name, value)
    except ValueError as error:
        if isinstance(value, str) and value.isalpha():
            rooms = f"the built-in rooms are {', '.join(ROOMS)}"
            raise ValueError(f"unknown room {value!r}; {nearest(value, ROOMS)}{rooms} ({error})") from None
        raise


def read_walls(name: str, value: Any) -> FloatRows:
    segments = rows_of(name, value, "segments ((x0, y0), (x1, y1))", (4,), 1_000_000)
    for k in np.flatnonzero(np.hypot(*(segments[:, 2:] - segments[:, :2]).T) < 1e-6)[:1]:
        raise ValueError(f"{name}[{k}] has no length")
    return segments


def floor_of(layout: str | Map, cell_size: float) -> Floor:
    if layout == "obstacles":
        segments = [(*ring[k - 1], *ring[k]) for ring in OBSTACLE_ROOM for k in range(len(ring))]
        return Floor(np.array(segments, float), outlines=OBSTACLE_ROOM)
    return _grid_room(layout, cell_size) if isinstance(layout, str) else _from_grid(layout, cell_size)


@functools.lru_cache(16)
def _grid_room(name: str, cell_size: float) -> Floor:
    return _from_grid(read_map(name, GRID_ROOMS[name]), cell_size)


def _runs(edges: NDArray[np.bool_]) -> tuple[Any, Any, Any]:
    """Each unbroken run along a row: the row, where it begins and where it ends."""
    rows, changes = np.nonzero(np.diff(edges, prepend=False, append=False))
    return rows[::2], changes[::2], changes[1::2]


def _from_grid(drawn: Map, cell_size: float) -> Floor:
    """The origin is the map's bottom left corner. The robot starts in the cell S, or else in the largest region."""
    drawn.allow_only((FREE, WALL, START, GOAL), "the robot")
    solid, start = drawn.kinds == WALL, drawn.only(START)
    if solid.all():
        raise drawn.refuse((0, 0), "the map has no free cell")
    padded = np.pad(solid[::-1], 1, constant_values=True)
    y, x0, x1 = _runs((padded[1:] != padded[:-1])[:, 1:-1])
    x, y0, y1 = _runs((padded[:, 1:] != padded[:, :-1])[1:-1].T)
    segments = np.vstack([np.column_stack([x0, y, x1, y]), np.column_stack([x, y0, x, y1])])
    rows, columns = np.array([start] if start else np.argwhere(_largest_region(~solid))).T
    spots = np.column_stack([columns + 0.5, len(solid) - rows - 0.5])
    return Floor(cell_size * segments, cell_size * spots, cell_size, solid=solid)


def _largest_region(free: NDArray[np.bool_], enclosed: bool = False) -> NDArray[np.bool_]:
    from scipy.ndimage import label  # Slow to import, and only floor plans need it.

    regions = label(free)[0]
    sizes = np.bincount(regions.ravel()).astype(float)
    sizes[0] = 0
    sizes[regions[0, 0]] *= 1e-9 if enclosed else 1
    return regions == sizes.argmax()


def clear_of(walls: Walls, points: FloatRows, radius: float) -> Flags:
    clear = np.empty(len(points), bool)
    find_clear(walls, points, radius, clear)
    return clear


def probe_for_spots(floor: Floor, walls: Walls, radius: float) -> Floor:
    """For loose walls: the largest space that they enclose or, if there is none, the space around them."""
    corners = floor.segments.reshape(-1, 2)
    low, high = corners.min(axis=0) - 3 * radius, corners.max(axis=0) + 3 * radius
    spacing = max(radius, float(np.sqrt((high - low).prod() / _MOST_PROBES)), (high - low).max() / _MOST_PROBES)
    points = np.stack(np.meshgrid(*(np.arange(a, b + spacing, spacing) for a, b in zip(low, high, strict=True))), -1)
    # Probes a spacing from every wall cannot be neighbours across one.
    free = clear_of(walls, points.reshape(-1, 2), spacing).reshape(points.shape[:2])
    return floor._replace(spots=points[free & _largest_region(free, enclosed=True)], spot_size=spacing)
