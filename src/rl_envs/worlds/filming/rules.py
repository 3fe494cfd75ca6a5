"""Filming: be where the shot says, and look at the subject."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import (
    ZERO,
    Floats,
    Rules,
    Vec3,
    When,
    atan2,
    axes_of,
    choice,
    clip,
    gimbal_axes,
    length,
    on_film,
    row_reader,
    rule,
    sin_cos,
    to_local,
    to_world,
    turned,
    uniform,
    vector_at,
    wrap_angle,
)
from rl_envs.worlds.drone import flight
from rl_envs.worlds.drone.control import fly_at, hurry_motors
from rl_envs.worlds.drone.track import Pursuit, along, lay_track
from rl_envs.worlds.filming.parameters import Parameters, Traits
from rl_envs.worlds.filming.paths import CENTRE_HEIGHT
from rl_envs.worlds.filming.shots import orbit

LOWEST_TILT, HIGHEST_TILT = -math.pi, math.pi / 2
_PAN, _TILT = 12, 13  # In a start.
SUBJECT_RADIUS = 0.4  # m. The subject is a cylinder from the ground to twice its centre's height.

place_of, traits_of = row_reader(Vec3), row_reader(Traits)


class State(Pursuit):
    shot: int  # In the order of the world's `shot_names`.
    bearing: float  # θ0
    origin: Vec3  # Taken off a shuffled track, so that the target starts over (0, 0).
    scale: float  # Of the track.
    pan: float
    tilt: float
    wanted: Vec3  # Where the drone should be now,
    wanted_next: Vec3  # after one more step,
    wanted_later: Vec3  # and after two.
    sight: Vec3  # The unit vector to the target, in the camera's axes.
    hidden: bool  # Set by PyBullet's twin, which alone has obstacles.

    position_term: float
    framing_term: float
    position_error: float
    look_at_error: float
    target_in_frame: bool
    drone_position: Vec3
    target_heading: float
    camera_direction: Vec3


class Seen(NamedTuple):
    """An observation, in level axes that turn with the pan."""

    error: Vec3  # From the drone to the wanted point,
    pace: Vec3  # that point's velocity,
    bend: Vec3  # and its acceleration.
    velocity: Vec3
    up: Vec3  # The thrust's direction.
    spin: Vec3
    target: Vec3  # From the drone.
    walk: Vec3  # The target's velocity.
    sight: Vec3  # In the camera's axes.
    tilt: float


@rule
def clearance(w: Parameters, place: Any) -> Any:
    """The gap between the drone and the ground or the subject, at a place in the target's system, or at many."""
    beside = np.sqrt(place.x**2 + place.y**2) - SUBJECT_RADIUS - w.vehicle.radius
    above = place.z - CENTRE_HEIGHT - w.vehicle.half_height
    return np.minimum(np.maximum(beside, above), above + 2 * CENTRE_HEIGHT)


@rule
def walked_by(s: State, w: Parameters, step: int) -> float:
    """How far along its track the target is at this step, or will be if it keeps its speed."""
    return s.travelled + (step - s.steps) * w.target_speed * w.dt / s.scale


@rule
def target_at(s: State, w: Parameters, distance: float) -> tuple[Vec3, Vec3, bool]:
    """The origin and the x axis of the target's system, and whether it is moving."""
    position, tangent, going = along(s, w.track, distance)
    x, y, z = position - s.origin
    return Vec3(s.scale * x, s.scale * y, z), (1 / length(tangent)) * tangent, going


@rule
def place_in(w: Parameters, shot: int, bearing: float, step: int) -> Vec3:
    """Where a shot wants the drone, in the target's system."""
    on_the_orbit = orbit(w.radius, w.altitude, w.angular_speed, bearing, min(step * w.dt, w.seconds))
    listed = place_of(w.places, shot * w.frames + min(step, w.frames - 1))
    return listed + traits_of(w.traits, shot).orbits * on_the_orbit


@rule
def wanted_at(s: State, w: Parameters, step: int) -> Vec3:
    origin, ahead, _ = target_at(s, w, traits_of(w.traits, s.shot).follows * walked_by(s, w, step))
    return origin + turned(place_in(w, s.shot, s.bearing, step), ahead.y, ahead.x)


@rule
def move_target(s: State, w: Parameters) -> None:
    s.travelled = walked_by(s, w, s.steps + (s.steps > 0))
    s.target_position, ahead, going = target_at(s, w, s.travelled)
    s.target_velocity, s.target_heading = w.target_speed * going * ahead, atan2(ahead.y, ahead.x)


@rule
def plan_ahead(s: State, w: Parameters) -> None:
    s.wanted, s.wanted_next, s.wanted_later = s.wanted_next, s.wanted_later, wanted_at(s, w, s.steps + 2)


@rule
def aim(s: State, w: Parameters) -> None:
    camera = gimbal_axes(s.pan, s.tilt)
    seen = to_local(camera, s.target_position - s.position)
    s.camera_direction, s.sight = camera.forward, (1 / max(length(seen), 1e-9)) * seen
    s.drone_position, s.position_error = s.position, length(s.position - s.wanted)
    right, up = on_film(Vec3(max(seen.x, 1e-9), seen.y, seen.z), w.focal_length)
    s.target_in_frame = seen.x > 0 and abs(right) <= w.aspect_ratio and abs(up) <= 1


@rule
def score(s: State, w: Parameters) -> None:
    s.look_at_error = atan2(math.sqrt(s.sight.y**2 + s.sight.z**2), s.sight.x)
    s.position_term = 1 / (1 + (s.position_error / w.position_scale) ** 2)
    s.framing_term = 1 / (1 + (s.look_at_error / w.framing_angle) ** 2)
    if s.hidden:
        lose_sight(s)


@rule
def lose_sight(s: State) -> None:
    """An obstacle stands between the camera and the subject's centre."""
    s.hidden, s.target_in_frame, s.framing_term = True, False, 0.0


@rule
def judge(s: State, w: Parameters) -> None:
    offset = s.position - s.target_position
    beside = offset.x**2 + offset.y**2 > (SUBJECT_RADIUS + w.vehicle.radius) ** 2
    above = offset.z > CENTRE_HEIGHT + w.vehicle.half_height
    s.crashed = s.crashed or not (beside or above)
    s.terminated = s.crashed or s.position_error > w.bound
    s.truncated = s.steps >= w.last_step
    s.reward = 0.0 if s.terminated else s.position_term * s.framing_term


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    """`start` is empty, or the drone's, then pan and tilt. A position of NaN means on the wanted point."""
    lay_track(s, w.track)
    s.scale = w.track_scale
    if w.track.shuffled:
        first = along(s, w.track, 0.0)[0]
        s.origin = Vec3(first.x, first.y, 0.0)
    s.shot, s.bearing = choice(s, len(w.traits)), uniform(s, -math.pi, math.pi)
    target, ahead, _ = target_at(s, w, 0.0)

    s.position = wanted_at(s, w, 0)
    if not len(start):
        most = min(w.start_offset, 0.5 * w.bound)
        for shot in range(len(w.traits)):  # Whichever is drawn, the start is clear of the ground and the subject.
            most = min(most, 0.6 * clearance(w, place_in(w, shot, 0.0, 0)))
        s.position += flight.in_cube(s, most)
    elif not math.isnan(start[0]):
        s.position = target + vector_at(start, 0)
    flight.take_off(s, w, ZERO, start)
    offset = s.position - target
    in_its_system = turned(offset, -ahead.y, ahead.x)
    s.bearing = atan2(in_its_system.y, in_its_system.x)

    pan = atan2(-offset.y, -offset.x) + uniform(s, -w.start_aim, w.start_aim)
    tilt = atan2(-offset.z, math.sqrt(offset.x**2 + offset.y**2)) + uniform(s, -w.start_aim, w.start_aim)
    s.pan = wrap_angle(start[_PAN] if len(start) else pan)
    s.tilt = clip(start[_TILT] if len(start) else tilt, LOWEST_TILT, HIGHEST_TILT)

    for step in range(3):
        s.wanted, s.wanted_next, s.wanted_later = s.wanted_next, s.wanted_later, wanted_at(s, w, step)
    move_target(s, w)
    aim(s, w)
    score(s, w)


@rule
def act(s: State, w: Parameters, action: tuple[float, float, float, float, float]) -> None:
    forward, left, up, pan_rate, tilt_rate = action
    s.hidden = False
    sine, cosine = sin_cos(s.pan)
    fly_at(s, w.nominal, w.max_speed * turned(Vec3(forward, left, up), sine, cosine), 0.0)
    s.pan = wrap_angle(s.pan + w.dt * w.max_gimbal_rate * pan_rate)
    s.tilt = clip(s.tilt + w.dt * w.max_gimbal_rate * tilt_rate, LOWEST_TILT, HIGHEST_TILT)


@rule
def observe(s: State, w: Parameters) -> Seen:
    sine, cosine = sin_cos(-s.pan)
    axes, stride = axes_of(s.attitude), s.wanted_next - s.wanted
    return Seen(
        error=turned(s.wanted - s.position, sine, cosine),
        pace=turned((1 / w.dt) * stride, sine, cosine),
        bend=turned((1 / w.dt**2) * (s.wanted_later - s.wanted_next - stride), sine, cosine),
        velocity=turned(s.velocity, sine, cosine),
        up=turned(axes.up, sine, cosine),
        spin=turned(to_world(axes, s.spin), sine, cosine),
        target=turned(s.target_position - s.position, sine, cosine),
        walk=turned(s.target_velocity, sine, cosine),
        sight=s.sight,
        tilt=s.tilt,
    )


@rule
def feel(s: State, w: Parameters) -> tuple[float, Vec3, Vec3, Vec3, float]:
    """What the drone can know without seeing its subject."""
    seen = observe(s, w)
    return s.position.z, seen.velocity, seen.up, seen.spin, seen.tilt


RULES = Rules(
    State,
    reset,
    act,
    observe,
    prepare=(When(lambda w: w.nominal.hurry > 1, hurry_motors), *flight.PREPARE, move_target, plan_ahead),
    forces=flight.FORCES,
    advance=flight.ADVANCE,
    judge=(flight.settle, aim, score, judge),
)
