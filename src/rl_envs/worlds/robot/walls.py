"""Walls sorted into square buckets, so that a step looks only at those near the robot."""

import dataclasses
import math

import numpy as np

from rl_envs.authoring import FloatRows, Ints, clip, rule

_PER_BUCKET = 12
_SIMD = 4  # Each bucket is padded to a multiple of this, by repeating a wall.


@dataclasses.dataclass(frozen=True, eq=False)
class Walls:
    table: FloatRows  # Rows x0, y0, x1, y1 and 1 / length², with a column for each wall of each bucket.
    first: Ints  # Where each bucket's columns begin.
    left: float
    bottom: float
    buckets_per_metre: float
    columns: int
    rows: int

    @classmethod
    def sorted(cls, segments: FloatRows) -> Walls:
        starts, ends = segments[:, :2], segments[:, 2:]
        low = np.minimum(starts, ends).min(axis=0)
        extent = np.maximum(starts, ends).max(axis=0) - low
        lengths = np.hypot(*(ends - starts).T)
        size = max(math.sqrt(extent.prod() * _PER_BUCKET / len(lengths)), lengths.mean(), extent.max() / 4096)
        size = 2 * extent.max() if len(lengths) <= 2 * _PER_BUCKET else size
        columns, rows = (extent // size + 1).astype(int).tolist()

        # A piece no longer than a bucket touches at most the four buckets at its box's corners.
        pieces = (lengths // size + 1).astype(int)
        wall = np.repeat(np.arange(len(lengths)), pieces)
        piece = np.arange(len(wall)) - np.repeat(pieces.cumsum() - pieces, pieces)
        stride = ((ends - starts) / pieces[:, None] / size)[wall]
        begin = ((starts - low) / size)[wall] + piece[:, None] * stride
        (x0, y0), (x1, y1) = (end.astype(int).clip(0, (columns - 1, rows - 1)).T for end in (begin, begin + stride))
        corners = (
            (x0, y0, x0 == x0),
            (x1, y0, x1 != x0),
            (x0, y1, y1 != y0),
            (x1, y1, (x1 != x0) & (y1 != y0)),
        )
        keys = np.sort(np.concatenate([((y * columns + x) * len(lengths) + wall)[new] for x, y, new in corners]))
        bucket, wall = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(lengths))

        counts = np.bincount(bucket, minlength=rows * columns)
        padding = -counts % _SIMD
        copies = np.ones(len(wall), int)
        copies[counts.cumsum()[counts > 0] - 1] += padding[counts > 0]
        table = np.vstack([segments.T, lengths**-2.0]).take(np.repeat(wall, copies), axis=1)
        first = np.concatenate([[0], (counts + padding).cumsum()])
        return cls(table, first, float(low[0]), float(low[1]), 1 / size, columns, rows)


@rule
def bucket_at(walls: Walls, x: float, y: float) -> tuple[int, int]:
    """The column and the row of the nearest bucket."""
    column = clip((x - walls.left) * walls.buckets_per_metre, 0.0, walls.columns - 1.0)
    return int(column), int(clip((y - walls.bottom) * walls.buckets_per_metre, 0.0, walls.rows - 1.0))
