"""Refuses a shot that the drone could not fly, whichever way the target goes."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from rl_envs.authoring import ZERO, FloatRows, Vec3
from rl_envs.worlds.filming import shots
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.script import Take, columns_of
from rl_envs.worlds.filming.staging import directions_at
from rl_envs.worlds.filming.subject import clearance

MARGIN = 0.25  # m that a shot keeps from the ground and the subject.
_TO_THE_LEFT = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 0]])
_WALKS = 6  # Stretches of a shuffled path along which a sequence's joins are tried.
_MOMENTS = 12  # At which each join is tried.


def refuse_impossible(w: Parameters, bend: float) -> None:
    """`bend` is the sharpest turn of the target's heading, in radians a metre."""
    for k, take in enumerate(w.takes):
        _check_take(w, take, bend)
        if k and w.is_sequence:
            _check_join(w, k, take)


def _check_take(w: Parameters, take: Take, bend: float) -> None:
    name, system, places = take.name, take.move.system, columns_of(take.move.place, len(take.places))
    if take.move.orbits:
        places = np.array([shots.orbit(w.radius, w.altitude, w.angular_speed, 0, k * w.dt) for k in range(5)])
    if (gap := float(np.min(clearance(w, Vec3(*places.T))))) < MARGIN:
        raise ValueError(
            f"the {name} shot comes within {max(gap, 0):.2f} m of the ground or the target; the limit is "
            f"{MARGIN} m. Raise the radius or the altitude"
        )
    if name == "flythrough" and w.vehicle.radius > 1.5 - MARGIN:
        raise ValueError(f"the flythrough shot's gate is 3 m wide, and this vehicle {2 * w.vehicle.radius:.3g} m")
    speed = 0.0 if system == shots.GROUND else w.target_speed
    fastest_turn = bend * speed * (system == shots.FOLLOWING)
    for turn in (fastest_turn, -fastest_turn):
        # The system's turning adds a motion at right angles to each place, and then to each velocity.
        velocity = np.gradient(places, w.dt, axis=0) + turn * places @ _TO_THE_LEFT
        acceleration = np.gradient(velocity, w.dt, axis=0) + turn * velocity @ _TO_THE_LEFT
        if take.move.angles:
            sweep = max(np.abs(np.gradient(angle + 0 * take.risen, w.dt)).max() for angle in take.move.angles)
        else:
            sweep = _sweep(w, places, velocity, w.target_speed - speed)
        pan = abs(w.angular_speed) + fastest_turn if name == "orbit" else 0.0
        _refuse_demands(
            w,
            f"for the {name} shot, with the target at {w.target_speed:.3g} m/s and turning at {fastest_turn:.2f} rad/s",
            speed + np.linalg.norm(velocity, axis=1).max(),
            speed * fastest_turn + np.linalg.norm(acceleration, axis=1).max(),
            max(sweep, pan),
        )


def _sweep(w: Parameters, places: FloatRows, velocity: FloatRows, passing_speed: float) -> float:
    """How fast the line to the subject turns, at most, if the subject may also walk by underneath."""
    own = np.linalg.norm(np.cross(places, velocity), axis=1) / (places**2).sum(axis=1)
    return float(own.max() + passing_speed / max(np.abs(places[:, 2]).min(), w.radius / 2))


def _check_join(w: Parameters, k: int, take: Take) -> None:
    """A join depends on where the subject walks, so it is tried with the rules themselves."""
    steps = take.first + np.linspace(0, np.argmax(take.weights >= take.weights.max()), _MOMENTS).astype(int)
    for walk in range(_WALKS if w.track.shuffled else 1):
        s: Any = SimpleNamespace(steps=0, travelled=0.0, shot=0, bearing=0.0, origin=ZERO, scale=w.track_scale)
        s.head_start, s.track_sine, s.track_cosine = walk / _WALKS * w.track.length, 0.0, 1.0
        moves = [math.dist(*(directions_at(s, w, int(step) + later)[0] for later in (0, 1))) for step in steps]
        _refuse_demands(w, f"to join the {take.name} shot within the seconds of sequence[{k}]", max(moves) / w.dt, 0, 0)


def _refuse_demands(w: Parameters, purpose: str, speed: float, acceleration: float, sweep: float) -> None:
    for doing, unit, needed, limit in (
        ("fly at", "m/s", speed, w.max_speed),
        ("accelerate at", "m/s²", acceleration, w.most_acceleration),
        ("turn its camera at", "rad/s", sweep, w.max_gimbal_rate),
    ):
        if needed > limit:
            raise ValueError(f"{purpose}, the drone must {doing} {needed:.3g} {unit}; the limit is {limit:.3g}")
