"""Floor plans: the built-in rooms, grid maps and loose walls, and where on them a robot can start."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import Flags, FloatRows, nearest, rows_of
from rl_envs.worlds.maps.plan import FREE, GOAL, START, WALL, Map, Placement
from rl_envs.worlds.maps.reader import read_map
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
    placement: Placement = Placement(1.0)  # Where those cells lie on the floor.

    def contains(self, x: float, y: float) -> bool:
        """Whether a point is on the floor, by counting the walls to its right. Loose walls enclose nothing for sure."""
        if self.solid is None and not self.outlines:
            return True
        x0, y0, x1, y1 = self.segments[(self.segments[:, 1] > y) != (self.segments[:, 3] > y)].T
        return bool((x0 + (y - y0) * (x1 - x0) / (y1 - y0) > x).sum() % 2)


def read_walls(name: str, value: Any) -> FloatRows:
    segments = rows_of(name, value, "segments ((x0, y0), (x1, y1))", (4,), 1_000_000)
    if len(points := np.flatnonzero(np.hypot(*(segments[:, 2:] - segments[:, :2]).T) < 1e-6)):
        raise ValueError(f"{name}[{points[0]}] has no length")
    return segments


def floor_of(layout: Any, legend: Mapping[str, str] | None, cell_size: float | None) -> Floor:
    """`layout` is a room's name or a map."""
    if isinstance(layout, str) and layout in ROOMS:
        if legend is not None:
            raise ValueError("legend= needs a map in layout=")
        if layout in GRID_ROOMS:
            return _grid_room(layout, cell_size or 1.0)
        segments = [(*ring[k - 1], *ring[k]) for ring in OBSTACLE_ROOM for k in range(len(ring))]
        return Floor(np.array(segments, float), outlines=OBSTACLE_ROOM)
    try:
        drawn = read_map(layout, legend, trim=True)
    except ValueError as error:
        if isinstance(layout, str) and layout.isalpha():
            rooms = f"the built-in rooms are {', '.join(ROOMS)}"
            raise ValueError(f"unknown room {layout!r}; {nearest(layout, ROOMS)}{rooms} ({error})") from None
        raise
    if drawn.placement and cell_size not in (None, drawn.placement.cell_size):
        raise ValueError(f"this map's resolution is {drawn.placement.cell_size:g} m; leave cell_size out")
    return _from_grid(drawn, drawn.placement or Placement(cell_size or 1.0))


@functools.lru_cache(16)
def _grid_room(name: str, cell_size: float) -> Floor:
    return _from_grid(read_map(GRID_ROOMS[name]), Placement(cell_size))


def _runs(edges: NDArray[np.bool_]) -> tuple[Any, Any, Any]:
    """Each unbroken run along a row: the row, where it begins and where it ends."""
    rows, changes = np.nonzero(np.diff(edges, prepend=False, append=False))
    return rows[::2], changes[::2], changes[1::2]


def _from_grid(drawn: Map, placement: Placement) -> Floor:
    """The robot starts in the cell S, or else in the largest region."""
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

    def in_metres(points: FloatRows) -> FloatRows:
        return (placement.corner + placement.stride * points.astype(float).view(complex)).view(float)

    # The largest upright square that fits inside a turned cell.
    spot_size = placement.cell_size / (abs(np.cos(placement.yaw)) + abs(np.sin(placement.yaw)))
    return Floor(in_metres(segments), in_metres(spots), spot_size, solid=solid, placement=placement)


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
