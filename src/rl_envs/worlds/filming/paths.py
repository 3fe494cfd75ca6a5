"""The subject's paths over the ground. A shot turns with the subject's heading, so that must change gently."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from rl_envs.worlds.drone.path_files import Log
from rl_envs.worlds.drone.track import MOST_SAMPLES, Points, Track, curve_parameter, is_closed, resampled
from rl_envs.worlds.filming.subject import CENTRE_HEIGHT

USUAL_SPEED, _USUAL_RADIUS = 1.5, 12.0  # m/s, and m of the bends that it is taken round.
NAMES = ("wander", "still", "line", "circle", "figure8")
# Seconds over which a user's path is averaged: for the subject's place, for the way that it goes, and for the shot.
_PLACE_BLUR, _COURSE_BLUR, _HEADING_BLUR = 1.0, 2.0, 3.5
_SAMPLE_TIME = 0.05  # s
_STANDING = 0.2  # m/s. At less, or at under a quarter of its usual speed, the subject has no course.


def _on_ground(places: Points) -> Points:
    """From complex x + iy."""
    return np.column_stack([places.real, places.imag, np.full(len(places), CENTRE_HEIGHT)])


@functools.cache
def named_track(name: str) -> Track:
    if name in ("still", "line"):
        return Track.line(CENTRE_HEIGHT)
    radius, u = _USUAL_RADIUS, curve_parameter()
    if name == "wander":
        length = 60 * radius
        turning = 0.5 * np.sin(7 * u) + 0.3 * np.sin(13 * u + 1) + 0.2 * np.sin(23 * u + 2)
    elif name == "circle":
        length, turning = math.tau * radius, np.ones_like(u)
    else:  # Two circles that touch, joined soon after the start.
        length, turning = (
            2 * math.tau * radius,
            np.where((u > math.pi / 8) & (u <= 9 * math.pi / 8), -1.0, 1.0),
        )
    step = length / (len(u) - 1)
    headings = (turning[1:].cumsum() - turning[1:] / 2) * step / radius
    places = np.concatenate([[0], (step * np.exp(1j * headings)).cumsum()])
    return Track.through(_on_ground(places), repeats=True, shuffled=name == "wander")


def walked_track(path: Points | Log, speed: float) -> Track:
    """Waypoints are walked at `speed`, and a log in its own time. Either way, corners and noise are smoothed away."""
    if isinstance(path, Log):
        (times, points), laps = path, False
    else:
        pace, points, laps = max(speed, 0.5), path, is_closed(path)
        times = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]) / pace
    count = int(np.clip(times[-1] / _SAMPLE_TIME, 1, MOST_SAMPLES))
    tick = times[-1] / count if laps else max(times[-1] / count, _SAMPLE_TIME)
    second = max(1 / tick, 4.0)  # In samples. A path of many hours is too coarsely sampled to be averaged any less.
    places = resampled(times, points, np.linspace(0, tick * count, count + 1)) @ (1, 1j)

    # Averages reach beyond both ends. A lap goes on there; any other path arrives walking, and ends standing.
    margin = math.ceil(4 * second * (_COURSE_BLUR + _HEADING_BLUR))
    if laps:
        places = np.pad(places[:-1], (margin, margin + 1), "wrap")
    else:
        count += math.ceil(4 * second * _HEADING_BLUR)
        places = np.pad(np.pad(places, (0, 2 * margin), "edge"), (margin, 0), "reflect", reflect_type="odd")
    kept, walked = slice(margin, margin + count + 1), _blurred(places, second * _PLACE_BLUR)
    headings = _headings(np.gradient(_blurred(places, second * _COURSE_BLUR), tick))
    facings = np.exp(1j * _blurred(headings, second * _HEADING_BLUR)[kept]).view(float).reshape(-1, 2)

    velocities = np.gradient(walked, tick)[kept]
    pace = max(float(np.abs(velocities).max()), 0.5) if isinstance(path, Log) else pace
    track = Track.timed(_on_ground(walked[kept]), _on_ground(velocities) * (1, 1, 0), tick, pace)
    return dataclasses.replace(track, facings=facings, repeats=laps, pace=pace if isinstance(path, Log) else math.nan)


def _blurred(values: Any, samples: float) -> Any:
    from scipy.ndimage import gaussian_filter1d  # Slow to import, and only a user's path needs it.

    return gaussian_filter1d(values, samples, mode="nearest")


def _headings(velocities: Points) -> Points:
    """The subject's course as an angle with no jumps. While it stands, that turns evenly to its next course."""
    speeds = np.abs(velocities)
    moving = np.flatnonzero(speeds > max(_STANDING, 0.25 * np.percentile(speeds, 90)))
    if not len(moving):
        return np.zeros(len(velocities))
    turns = np.angle(velocities[moving[1:]] / velocities[moving[:-1]])
    turns[turns < 0.1 - math.pi] += math.tau  # A subject that doubles back always turns to its left.
    courses = np.angle(velocities[moving[0]]) + np.concatenate([[0], turns.cumsum()])
    return np.interp(np.arange(len(velocities)), moving, courses)


def sharpest_bend(track: Track) -> float:
    """How fast the subject's heading turns, at most, in radians a metre."""
    headings = np.unwrap(np.arctan2(track.facings[:, 1], track.facings[:, 0]))
    return float(np.abs(np.diff(headings)).max() * (len(headings) - 1) / track.length)
