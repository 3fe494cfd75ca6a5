"""Filming: be where the shot says, and look at the subject."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from rl_envs.engine.camera import gimbal_axes, on_film
from rl_envs.engine.chance import choice, uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Floats
from rl_envs.engine.maths import clip, sin_cos, wrap_angle
from rl_envs.engine.vectors import ZERO, Vec3, axes_of, length, to_local, to_world, turned, vector_at
from rl_envs.engine.world import Rules, When
from rl_envs.worlds.drone import flight
from rl_envs.worlds.drone.control import fly_at, hurry_motors
from rl_envs.worlds.drone.track import Pursuit, along, lay_track
from rl_envs.worlds.filming.paths import CENTRE_HEIGHT
from rl_envs.worlds.filming.shots import orbit

if TYPE_CHECKING:
    from rl_envs.worlds.filming.world import Filming

LOWEST_TILT, HIGHEST_TILT = -math.pi, math.pi / 2
_PAN, _TILT = 12, 13  # In a start.
SUBJECT_RADIUS = 0.4  # m. The subject is a cylinder from the ground to twice its centre's height.


class State(Pursuit):
    shot: int  # In the order of the world's `repertoire`.
    bearing: float  # θ0
    origin: Vec3  # Taken off a shuffled track, so that the target starts over (0, 0).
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


@rule
def target_at(s: State, w: Filming, step: int) -> tuple[Vec3, Vec3, bool]:
    """The origin and the x axis of the target's system, and whether it is moving."""
    position, tangent, going = along(s, w.track, w.target_speed * w.dt * step)
    return position - s.origin, (1 / length(tangent)) * tangent, going


@rule
def wanted_at(s: State, w: Filming, step: int) -> Vec3:
    if w.orbits[s.shot]:
        place = orbit(w.radius, w.altitude, w.angular_speed, s.bearing, min(step * w.dt, w.seconds))
    else:
        frames = len(w.places) // len(w.orbits)
        place = vector_at(w.places[s.shot * frames + min(step, frames - 1)], 0)
    origin, ahead, _ = target_at(s, w, 0 if w.over_the_ground[s.shot] else step)
    return origin + turned(place, ahead.y, ahead.x)


@rule
def move_target(s: State, w: Filming) -> None:
    s.target_position, ahead, going = target_at(s, w, s.steps)
    s.target_velocity, s.target_heading = w.target_speed * going * ahead, math.atan2(ahead.y, ahead.x)
    s.wanted, s.wanted_next, s.wanted_later = s.wanted_next, s.wanted_later, wanted_at(s, w, s.steps + 2)


@rule
def aim(s: State, w: Filming) -> None:
    camera = gimbal_axes(s.pan, s.tilt)
    seen = to_local(camera, s.target_position - s.position)
    s.camera_direction, s.sight = camera.forward, (1 / max(length(seen), 1e-9)) * seen
    s.drone_position, s.position_error = s.position, length(s.position - s.wanted)
    right, up = on_film(Vec3(max(seen.x, 1e-9), seen.y, seen.z), w.focal_length)
    s.target_in_frame = (seen.x > 0) & (abs(right) <= w.aspect_ratio) & (abs(up) <= 1)


@rule
def score(s: State, w: Filming) -> None:
    s.look_at_error = math.atan2(math.sqrt(s.sight.y**2 + s.sight.z**2), s.sight.x)
    s.position_term = 1 / (1 + (s.position_error / w.position_scale) ** 2)
    s.framing_term = 1 / (1 + (s.look_at_error / w.framing_angle) ** 2)
    if s.hidden:
        lose_sight(s)


@rule
def lose_sight(s: State) -> None:
    """An obstacle stands between the camera and the subject's centre."""
    s.hidden, s.target_in_frame, s.framing_term = True, False, 0.0


@rule
def judge(s: State, w: Filming) -> None:
    offset = s.position - s.target_position
    beside = offset.x**2 + offset.y**2 > (SUBJECT_RADIUS + w.vehicle.radius) ** 2
    s.crashed |= not (beside | (offset.z > CENTRE_HEIGHT + w.vehicle.half_height))
    s.terminated = s.crashed | (s.position_error > w.bound)
    s.truncated = s.steps >= w.last_step
    s.reward = 0.0 if s.terminated else s.position_term * s.framing_term


@rule
def reset(s: State, w: Filming, start: Floats) -> None:
    """`start` is empty, or the drone's, then pan and tilt. A position of NaN means on the wanted point."""
    lay_track(s, w.track)
    if w.track.shuffled:
        first = along(s, w.track, 0.0)[0]
        s.origin = Vec3(first.x, first.y, 0.0)
    s.shot, s.bearing = choice(s, len(w.orbits)), uniform(s, -math.pi, math.pi)
    target, ahead, _ = target_at(s, w, 0)

    s.position = wanted_at(s, w, 0)
    if not len(start):
        s.position += flight.in_cube(s, w.safe_start_offset)
    elif not math.isnan(start[0]):
        s.position = target + vector_at(start, 0)
    flight.take_off(s, w, ZERO, start)
    offset = s.position - target
    in_its_system = turned(offset, -ahead.y, ahead.x)
    s.bearing = math.atan2(in_its_system.y, in_its_system.x)

    pan = math.atan2(-offset.y, -offset.x) + uniform(s, -w.start_aim, w.start_aim)
    tilt = math.atan2(-offset.z, math.hypot(offset.x, offset.y)) + uniform(s, -w.start_aim, w.start_aim)
    s.pan = wrap_angle(start[_PAN] if len(start) else pan)
    s.tilt = clip(start[_TILT] if len(start) else tilt, LOWEST_TILT, HIGHEST_TILT)

    for step in range(2):
        s.wanted_next, s.wanted_later = s.wanted_later, wanted_at(s, w, step)
    move_target(s, w)
    aim(s, w)
    score(s, w)


@rule
def act(s: State, w: Filming, action: tuple[float, float, float, float, float]) -> None:
    forward, left, up, pan_rate, tilt_rate = action
    s.hidden = False
    sine, cosine = sin_cos(s.pan)
    fly_at(s, w, w.max_speed * turned(Vec3(forward, left, up), sine, cosine), 0.0)
    s.pan = wrap_angle(s.pan + w.dt * w.max_gimbal_rate * pan_rate)
    s.tilt = clip(s.tilt + w.dt * w.max_gimbal_rate * tilt_rate, LOWEST_TILT, HIGHEST_TILT)


@rule
def observe(s: State, w: Filming) -> tuple[float, ...]:
    sine, cosine = sin_cos(-s.pan)
    axes, stride = axes_of(s.attitude), s.wanted_next - s.wanted
    error = turned(s.wanted - s.position, sine, cosine)
    pace = turned((1 / w.dt) * stride, sine, cosine)
    bend = turned((1 / w.dt**2) * (s.wanted_later - s.wanted_next - stride), sine, cosine)
    velocity = turned(s.velocity, sine, cosine)
    up, spin = turned(axes.up, sine, cosine), turned(to_world(axes, s.spin), sine, cosine)
    target = turned(s.target_position - s.position, sine, cosine)
    walk, sight = turned(s.target_velocity, sine, cosine), s.sight
    return (
        error.x, error.y, error.z,
        pace.x, pace.y, pace.z,
        bend.x, bend.y, bend.z,
        velocity.x, velocity.y, velocity.z,
        up.x, up.y, up.z,
        spin.x, spin.y, spin.z,
        target.x, target.y, target.z,
        walk.x, walk.y, walk.z,
        sight.x, sight.y, sight.z,
        s.tilt,
    )  # fmt: skip


RULES = Rules(
    State,
    reset,
    act,
    observe,
    prepare=(When(lambda w: w.hurries, hurry_motors), *flight.PREPARE, move_target),
    forces=flight.FORCES,
    advance=flight.ADVANCE,
    judge=(flight.settle, aim, score, judge),
)
