"""Filming: be where the shot says, and look at the subject."""

import math
from typing import NamedTuple

from rl_envs.authoring import (
    ZERO,
    Floats,
    Rules,
    Vec3,
    atan2,
    choice,
    length,
    row_reader,
    rule,
    sin_cos,
    turned,
    uniform,
    vector_at,
)
from rl_envs.worlds.drone import flight
from rl_envs.worlds.drone.track import OnTrack, along, facing_at, lay_track
from rl_envs.worlds.filming import gimbal, subject
from rl_envs.worlds.filming.parameters import Parameters, Traits
from rl_envs.worlds.filming.shots import orbit

_ROOM_BY_A_PROP = 1.0  # m by which a start may miss, at most, if the shot has a gate or a wall.

place_of, traits_of = row_reader(Vec3), row_reader(Traits)


class State(gimbal.Shooting, OnTrack):
    shot: int  # In the order of the world's `shot_names`.
    bearing: float  # θ0
    origin: Vec3  # Taken off a shuffled track, so that the target starts over (0, 0).
    scale: float  # The factor by which the track is enlarged.
    wanted: Vec3  # Where the drone should be now,
    wanted_next: Vec3  # after one more step,
    wanted_later: Vec3  # and after two.
    gaze_velocity: Vec3
    position_term: float
    position_error: float  # m
    camera_direction: Vec3


class Seen(NamedTuple):
    """An observation, in level axes that turn with the pan."""

    error: Vec3  # From the drone to the wanted point,
    pace: Vec3  # that point's velocity,
    bend: Vec3  # and its acceleration.
    velocity: Vec3
    up: Vec3  # The thrust's direction.
    spin: Vec3
    target: Vec3  # From the drone to the point to look at,
    walk: Vec3  # and that point's velocity.
    sight: Vec3  # In the camera's axes.
    tilt: float


@rule
def walked_by(s: State, w: Parameters, step: int) -> float:
    """How far along its track the target is at this step, or will be if it keeps its speed."""
    return s.travelled + (step - s.steps) * w.target_speed * w.dt / s.scale


@rule
def system_at(s: State, w: Parameters, distance: float) -> tuple[Vec3, Vec3]:
    """The origin and the x axis of the target's system."""
    x, y, _ = along(s, w.track, distance)[0] - s.origin
    facing = facing_at(s, w.track, distance)
    return Vec3(s.scale * x, s.scale * y, subject.CENTRE_HEIGHT), (1 / length(facing)) * facing


@rule
def place_in(w: Parameters, reel: int, bearing: float, step: int) -> Vec3:
    """Where a shot wants the drone, in the target's system."""
    on_the_orbit = orbit(w.radius, w.altitude, w.angular_speed, bearing, min(step * w.dt, w.seconds))
    listed = place_of(w.places, reel * w.frames + min(step, w.frames - 1))
    return listed + traits_of(w.traits, reel).orbits * on_the_orbit


@rule
def place_around(origin: Vec3, ahead: Vec3, s: State, w: Parameters, reel: int, step: int) -> Vec3:
    """What `place_in` gives, in world axes, if the target's system has this origin and this x axis."""
    return origin + turned(place_in(w, reel, s.bearing, step), ahead.y, ahead.x)


@rule
def wanted_at(s: State, w: Parameters, step: int) -> Vec3:
    origin, ahead = system_at(s, w, traits_of(w.traits, s.shot).follows * walked_by(s, w, step))
    return place_around(origin, ahead, s, w, s.shot, step)


@rule
def place_target(s: State, w: Parameters, origin: Vec3, ahead: Vec3) -> None:
    _, (x, y, _), going = along(s, w.track, s.travelled)
    s.target_position, s.target_heading = origin, atan2(ahead.y, ahead.x)
    # On a user's path the subject slows down for corners, and its system turns more gently than it does.
    s.target_velocity = w.target_speed * going * (ahead if w.is_named_path else Vec3(x, y, 0.0))


@rule
def move_target(s: State, w: Parameters) -> None:
    s.travelled = walked_by(s, w, s.steps + 1)
    place_target(s, w, *system_at(s, w, s.travelled))


@rule
def add_to_the_plan(s: State, point: Vec3) -> None:
    """The plan holds the wanted points of three steps in a row, so the earliest drops out."""
    s.wanted, s.wanted_next, s.wanted_later = s.wanted_next, s.wanted_later, point


@rule
def plan_ahead(s: State, w: Parameters) -> None:
    add_to_the_plan(s, wanted_at(s, w, s.steps + 2))


@rule
def measure(s: State, w: Parameters) -> None:
    s.camera_direction = gimbal.aim(s, w)
    s.position_error = length(s.position - s.wanted)


@rule
def score(s: State, w: Parameters) -> None:
    s.position_term = 1 / (1 + (s.position_error / w.position_scale) ** 2)
    gimbal.score_the_aim(s, w)


@rule
def judge(s: State, w: Parameters) -> None:
    s.crashed = s.crashed or subject.is_hit(w, s.position - s.target_position)
    s.terminated = s.crashed or s.position_error > w.bound
    s.truncated = s.steps >= w.last_step
    s.reward += 0.0 if s.terminated else s.position_term * s.framing_term * s.size_term


@rule
def begin_the_shot(s: State, w: Parameters, start: Floats) -> None:
    """`start` is empty, or the drone's, then pan and tilt. A position of NaN means on the wanted point."""
    lay_track(s, w.track)
    s.scale = w.track_scale
    if w.track.shuffled:
        first = along(s, w.track, 0.0)[0]
        s.origin = Vec3(first.x, first.y, 0.0)
    s.shot, s.bearing = choice(s, w.choices), uniform(s, -math.pi, math.pi)
    target, ahead = system_at(s, w, 0.0)
    place_target(s, w, target, ahead)

    s.position = place_around(target, ahead, s, w, s.shot, 0)
    if not len(start):
        most = min(w.start_offset, 0.5 * w.bound, _ROOM_BY_A_PROP if len(w.props) else math.inf)
        for shot in range(w.choices):  # Whichever is drawn, the start is clear of the ground and the subject.
            most = min(most, 0.6 * subject.clearance(w, place_in(w, shot, 0.0, 0)))
        s.position += flight.in_cube(s, most)
    elif not math.isnan(start[0]):
        s.position = target + vector_at(start, 0)
    flight.take_off(s, w, ZERO, start)
    in_its_system = turned(s.position - target, -ahead.y, ahead.x)
    s.bearing = atan2(in_its_system.y, in_its_system.x)


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    begin_the_shot(s, w, start)
    for step in range(3):
        add_to_the_plan(s, wanted_at(s, w, step))
    gimbal.point_the_camera(s, w, start)
    measure(s, w)
    score(s, w)


@rule
def observe(s: State, w: Parameters) -> Seen:
    (sine, cosine), stride = sin_cos(-s.pan), s.wanted_next - s.wanted
    _, velocity, up, spin, tilt = gimbal.feel(s, w)
    return Seen(
        error=turned(s.wanted - s.position, sine, cosine),
        pace=turned((1 / w.dt) * stride, sine, cosine),
        bend=turned((1 / w.dt**2) * (s.wanted_later - s.wanted_next - stride), sine, cosine),
        velocity=velocity,
        up=up,
        spin=spin,
        target=turned(s.target_position + s.gaze - s.position, sine, cosine),
        walk=turned(s.target_velocity + s.gaze_velocity, sine, cosine),
        sight=s.sight,
        tilt=tilt,
    )


RULES = Rules(
    State,
    reset,
    gimbal.act,
    observe,
    prepare=(*gimbal.PREPARE, move_target, plan_ahead),
    forces=flight.FORCES,
    advance=flight.ADVANCE,
    judge=(flight.settle, measure, score, judge),
)
