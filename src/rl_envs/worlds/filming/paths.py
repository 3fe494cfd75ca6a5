"""The subject's paths over the ground. They turn gently, because the wanted point swings with every turn."""

from __future__ import annotations

import functools
import math

import numpy as np

from rl_envs.worlds.drone.track import Points, Track, curve_parameter

CENTRE_HEIGHT = 1.0
FASTEST_TURN = 0.15  # rad/s
_SHARPEST = math.radians(175)
_MOST_ARC_POINTS = 400_000  # Twice what a track keeps.
USUAL_SPEED, _USUAL_RADIUS = 1.5, 12.0  # m/s, and m of the bends that it is taken round.
NAMES = ("wander", "still", "line", "circle", "figure8")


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


def rounded_track(waypoints: Points, speed: float) -> Track:
    """Straight legs joined by arcs just wide enough for the turn limit."""
    radius = max(speed / FASTEST_TURN, 0.1)
    points = waypoints[:, 0] + 1j * waypoints[:, 1]
    closed = abs(points[0] - points[-1]) < 1e-9
    legs = np.diff(points)
    directions = legs / np.abs(legs)
    turns = np.angle(directions / np.roll(directions, 1))  # At each leg's start.
    turns[0] *= closed
    if len(reversals := np.flatnonzero(np.abs(turns) > _SHARPEST)):
        raise ValueError(
            f"the path doubles back at waypoint {reversals[0]}, and the target cannot turn on the spot; add waypoints "
            f"that take it round a loop at least {2 * radius:.3g} m wide"
        )
    cuts = radius * np.tan(np.abs(turns) / 2)
    needs = cuts + np.roll(cuts, -1)
    if len(too_short := np.flatnonzero(needs > np.abs(legs) * (1 + 1e-9))):
        leg = too_short[0]
        raise ValueError(
            f"the target may turn at no more than {FASTEST_TURN} rad/s, so at {speed:g} m/s the leg from waypoint "
            f"{leg} must be {needs[leg]:.4g} m long to round its corners, not {abs(legs[leg]):.4g} m; "
            "lower the speed or spread the waypoints"
        )
    arcs, per_radian = [], min(2000, _MOST_ARC_POINTS / max(np.abs(turns).sum(), 1))
    for corner, before, turn, cut in zip(points, np.roll(directions, 1), turns, cuts, strict=False):
        angles = np.linspace(0, turn, 1 + math.ceil(per_radian * abs(turn)))
        arcs.append(corner - cut * before - 1j * np.sign(turn) * radius * before * (np.exp(1j * angles) - 1))
    ends = (arcs[0][-1:], *arcs[1:], arcs[0] if closed else points[-1:])
    return Track.through_waypoints(_on_ground(np.concatenate(ends)))


def sharpest_bend(track: Track) -> float:
    """In radians a metre."""
    headings = np.unwrap(np.arctan2(track.rows[:, 4], track.rows[:, 3]))
    return float(np.abs(np.diff(headings)).max() * (len(headings) - 1) / track.length)
