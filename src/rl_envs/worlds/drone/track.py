"""A target's path as a table by distance along it, so that every path is flown at an even speed."""

from __future__ import annotations

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import Check, FloatRows, OneOf, Vec3, row_reader, rows_of, rule, sin_cos, turned, uniform
from rl_envs.worlds.drone.flight import Flight

Points = NDArray[np.float64]


class Sample(NamedTuple):
    position: Vec3
    tangent: Vec3  # A unit vector.


sample_of = row_reader(Sample)


@dataclasses.dataclass(frozen=True, eq=False)
class Track:
    rows: FloatRows  # A Sample in each, at even steps from one end to the other.
    length: float
    repeats: bool  # If not, the target stops at the end.
    lap: Vec3  # How far on each repeat starts.
    shuffled: bool = False  # Each episode starts anywhere on it, with the whole track turned at random.

    @classmethod
    def through(cls, points: Points, *, repeats: bool, samples: int = 4096, shuffled: bool = False) -> Track:
        """Straight from each point to the next; a curve is given as many points."""
        distances = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
        even = np.linspace(0, distances[-1], samples + 1)
        positions = np.column_stack([np.interp(even, distances, axis) for axis in points.T])
        chords = np.diff(positions, axis=0)
        before, after = (chords[-1:], chords[:1]) if repeats else (chords[:1], chords[-1:])
        tangents = np.vstack([before, chords]) + np.vstack([chords, after])
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-300)
        lap = Vec3(*(points[-1] - points[0]).tolist())
        return cls(np.hstack([positions, tangents]), float(distances[-1]), repeats, lap, shuffled)

    @classmethod
    def through_waypoints(cls, points: Points) -> Track:
        """It laps if it ends where it began."""
        span = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        repeats = bool(np.allclose(points[0], points[-1], rtol=0, atol=1e-9))
        return cls.through(points, repeats=repeats, samples=int(np.clip(span / 0.01, 4096, 200_000)))

    @classmethod
    def line(cls, height: float) -> Track:
        return cls.through(np.array([[0, 0, height], [1000, 0, height]]), repeats=True, samples=1)


def curve_parameter(samples: int = 1 << 16) -> Points:
    return np.linspace(0, math.tau, samples + 1)


def path_check(names: tuple[str, ...], form: str, widths: tuple[int, ...]) -> Check:
    def check(name: str, value: Any) -> Any:
        if isinstance(value, str):
            return OneOf(names)(name, value)
        points = rows_of(name, value, f"{form} waypoints, or one of {', '.join(names)}", widths, 10_000)
        points = points[np.concatenate([[True], np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-6])]
        if len(points) < 2:
            raise ValueError(f"{name} needs at least two different waypoints")
        return points

    return check


class Pursuit(Flight):
    """A drone, and a target on a track."""

    target_position: Vec3
    target_velocity: Vec3
    head_start: float  # m along the track at which the target began.
    travelled: float  # m along it since then.
    track_sine: float  # Of the angle by which this episode's track is turned.
    track_cosine: float = 1.0


@rule
def lay_track(s: Pursuit, track: Track) -> None:
    if track.shuffled:
        s.head_start = uniform(s, 0.0, track.length)
        s.track_sine, s.track_cosine = sin_cos(uniform(s, -math.pi, math.pi))


@rule
def along(s: Pursuit, track: Track, distance: float) -> tuple[Vec3, Vec3, bool]:
    """The position and the tangent after this distance, and whether the track goes on."""
    intervals, share = len(track.rows) - 1, (s.head_start + distance) * (1 / track.length)
    laps = float(np.floor(share)) if track.repeats else 0.0
    place = min(share - laps, 1.0) * intervals
    k = min(int(place), intervals - 1)
    (start, tangent), part = sample_of(track.rows, k), place - k
    turn = sample_of(track.rows, k + 1).tangent - tangent
    position = start + part * (track.length / intervals) * (tangent + 0.5 * part * turn)
    return (
        turned(position + laps * track.lap, s.track_sine, s.track_cosine),
        turned(tangent + part * turn, s.track_sine, s.track_cosine),
        share - laps < 1.0,
    )
