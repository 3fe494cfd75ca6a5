"""A target's path as a table by distance along it, so that a named path or waypoints are flown at an even speed."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import ZERO, FloatRows, Vec2, Vec3, row_reader, rule, sin_cos, turned, uniform
from rl_envs.worlds.drone.flight import Pursuit

Points = NDArray[np.float64]
MOST_SAMPLES = 200_000


class Sample(NamedTuple):
    position: Vec3
    tangent: Vec3  # A unit vector, or a shorter one where a timed track is followed at less than its pace.


sample_of, _facing_of = row_reader(Sample), row_reader(Vec2)


@dataclasses.dataclass(frozen=True, eq=False)
class Track:
    rows: FloatRows  # A Sample in each, at even steps from one end to the other.
    facings: FloatRows  # For each of those, the level direction in which a shot's x axis points.
    length: float
    repeats: bool  # If not, the target stops at the end.
    lap: Vec3  # How far on each repeat starts.
    shuffled: bool = False  # Each episode starts anywhere on it, with the whole track turned at random.
    pace: float = math.nan  # m/s at which it must be followed to keep to its times, if it has times.

    @classmethod
    def through(cls, points: Points, *, repeats: bool, samples: int = 4096, shuffled: bool = False) -> Track:
        """Straight from each point to the next; a curve is given as many points."""
        distances = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
        even = np.linspace(0, distances[-1], samples + 1)
        positions = resampled(distances, points, even)
        chords = np.diff(positions, axis=0)
        before, after = (chords[-1:], chords[:1]) if repeats else (chords[:1], chords[-1:])
        tangents = np.vstack([before, chords]) + np.vstack([chords, after])
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-300)
        lap = Vec3(*(points[-1] - points[0]).tolist())
        return cls(
            np.hstack([positions, tangents]), tangents[:, :2].copy(), float(distances[-1]), repeats, lap, shuffled
        )

    @classmethod
    def through_waypoints(cls, points: Points) -> Track:
        """It laps if it ends where it began."""
        span = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        return cls.through(points, repeats=is_closed(points), samples=int(np.clip(span / 0.01, 4096, MOST_SAMPLES)))

    @classmethod
    def timed(cls, positions: Points, velocities: Points, tick: float, pace: float) -> Track:
        """From samples that are `tick` seconds apart. Its distances are those that `pace` would cover by then."""
        rows = np.hstack([positions, velocities / pace])
        return cls(rows, rows[:, 3:5].copy(), pace * tick * (len(rows) - 1), False, ZERO, pace=pace)

    @classmethod
    def through_log(cls, times: Points, points: Points) -> Track:
        """Straight from each point to the next, arriving at its time."""
        even, tick = np.linspace(0, times[-1], int(np.clip(times[-1] / 0.005, 4096, MOST_SAMPLES)), retstep=True)
        positions = resampled(times, points, even)
        return cls.timed(positions, np.gradient(positions, tick, axis=0), float(tick), 1.0)

    @classmethod
    def line(cls, height: float) -> Track:
        return cls.through(np.array([[0, 0, height], [1000, 0, height]]), repeats=True, samples=1)


def curve_parameter(samples: int = 1 << 16) -> Points:
    return np.linspace(0, math.tau, samples + 1)


def resampled(at: Points, points: Points, wanted: Points) -> Points:
    return np.column_stack([np.interp(wanted, at, axis) for axis in points.T])


def is_closed(points: Points) -> bool:
    return bool(np.allclose(points[0], points[-1], rtol=0, atol=1e-9))


class OnTrack(Pursuit):
    """The target follows a track."""

    head_start: float  # m along the track at which the target began.
    travelled: float  # m along it since then.
    track_sine: float  # This episode's track is turned by the angle with this sine and cosine.
    track_cosine: float = 1.0


@rule
def lay_track(s: OnTrack, track: Track) -> None:
    if track.shuffled:
        s.head_start = uniform(s, 0.0, track.length)
        s.track_sine, s.track_cosine = sin_cos(uniform(s, -math.pi, math.pi))


@rule
def _locate(s: OnTrack, track: Track, distance: float) -> tuple[int, float, float, bool]:
    """The sample before this distance, the share of the way to the next, the laps done, and whether it goes on."""
    intervals, share = len(track.rows) - 1, (s.head_start + distance) * (1 / track.length)
    laps = float(np.floor(share)) if track.repeats else 0.0
    place = min(share - laps, 1.0) * intervals
    k = min(int(place), intervals - 1)
    return k, place - k, laps, share - laps < 1.0


@rule
def along(s: OnTrack, track: Track, distance: float) -> tuple[Vec3, Vec3, bool]:
    """The position and the tangent after this distance, and whether the track goes on."""
    k, part, laps, going = _locate(s, track, distance)
    start, tangent = sample_of(track.rows, k)
    turn = sample_of(track.rows, k + 1).tangent - tangent
    position = start + part * (track.length / (len(track.rows) - 1)) * (tangent + 0.5 * part * turn)
    return (
        turned(position + laps * track.lap, s.track_sine, s.track_cosine),
        turned(tangent + part * turn, s.track_sine, s.track_cosine),
        going,
    )


@rule
def facing_at(s: OnTrack, track: Track, distance: float) -> Vec3:
    k, part, _, _ = _locate(s, track, distance)
    before = _facing_of(track.facings, k)
    x, y = before + part * (_facing_of(track.facings, k + 1) - before)
    return turned(Vec3(x, y, 0.0), s.track_sine, s.track_cosine)
