"""Tracking: stay near the target, and inside a sphere around it."""

import dataclasses
from typing import NamedTuple

from rl_envs.authoring import Axes, Floats, Rules, Vec3, When, axes_of, length, rule, to_world, transposed, vector_at
from rl_envs.worlds.drone import contact, flight, link
from rl_envs.worlds.drone.control import fly_at, hurry_motors, motor_command
from rl_envs.worlds.drone.track import OnTrack, along, lay_track
from rl_envs.worlds.drone.vehicle import FULL_PWM, Four
from rl_envs.worlds.tracker.parameters import Parameters
from rl_envs.worlds.tracker.scenery import SCENE


class State(OnTrack):
    action: Four  # The last one.


class Seen(NamedTuple):
    """An observation, in world axes."""

    offset: Vec3  # From the target.
    rotation: Axes  # The rows of the matrix that turns body axes into world axes.
    spin: Vec3
    drift: Vec3  # The velocity minus the target's.
    last_action: Four


@rule
def move_target(s: State, w: Parameters) -> None:
    s.travelled += w.target_speed * w.dt * (s.steps > 0)
    s.target_position, tangent, going = along(s, w.track, s.travelled)
    s.target_velocity = w.target_speed * going * tangent


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    lay_track(s, w.track)
    move_target(s, w)
    if w.wide_start:
        offset, rpy = flight.in_cube(s, 1.5), flight.in_cube(s, 1.3)
    else:
        offset, rpy = flight.gaussian(s)
        offset, rpy = w.start_sigma.position * offset, w.start_sigma.angle * rpy
    s.position = s.target_position + (vector_at(start, 0) if len(start) else offset)
    lowest = min(2 * w.vehicle.radius, w.first_height)
    if not len(start) and s.position.z < lowest:  # Mirrored upwards, clear of the ground.
        s.position = Vec3(s.position.x, s.position.y, 2 * lowest - s.position.z)
    flight.take_off(s, w, rpy, start)


@rule
def act(s: State, w: Parameters, action: tuple[float, float, float, float]) -> None:
    """The command begins as the action. The link may delay it, and then the control mode turns it into PWM."""
    s.action = s.command = Four(*action)


@rule
def pass_on(s: State, w: Parameters) -> None:
    link.send(s, w, s.action)
    hover = 0.0 if w.by_rates or w.by_velocity else 2 * w.hover_pwm / FULL_PWM - 1
    a, b, c, d, _, _ = link.received(s, w, hover)
    s.command = Four(a, b, c, d)


@rule
def follow_motors(s: State, w: Parameters) -> None:
    (a, b, c, d), half = s.command, FULL_PWM / 2
    s.command = Four(half * (a + 1), half * (b + 1), half * (c + 1), half * (d + 1))


@rule
def follow_rates(s: State, w: Parameters) -> None:
    thrust, roll, pitch, yaw = s.command
    known = w.nominal
    extra = 4 * known.vehicle.most_thrust - known.weight if thrust > 0 else known.weight
    s.command = motor_command(known, s.spin, known.weight + thrust * extra, w.max_rate * Vec3(roll, pitch, yaw))


@rule
def follow_velocity(s: State, w: Parameters) -> None:
    x, y, z, yaw = s.command
    fly_at(s, w.nominal, w.max_speed * Vec3(x, y, z), w.max_yaw_rate * yaw)


@rule
def judge(s: State, w: Parameters) -> None:
    flight.settle(s, w)
    distance = length(s.position - s.target_position)
    s.reward += w.alive_bonus - w.distance_weight * distance
    s.terminated = s.crashed or distance > w.bound


@rule
def observe(s: State, w: Parameters) -> Seen:
    axes = axes_of(s.attitude)
    return Seen(
        offset=s.position - s.target_position,
        rotation=transposed(axes),
        spin=to_world(axes, s.spin),
        drift=s.velocity - s.target_velocity,
        last_action=s.action,
    )


@rule
def feel(s: State, w: Parameters) -> tuple[float, Axes, Vec3, Vec3, Four]:
    """What the drone can know without seeing its target."""
    axes = axes_of(s.attitude)
    return s.position.z, transposed(axes), to_world(axes, s.spin), s.velocity, s.action


RULES = Rules(
    State,
    reset,
    act,
    observe,
    prepare=(
        When(link.is_needed, pass_on),
        When(lambda w: not (w.by_rates or w.by_velocity), follow_motors),
        When(lambda w: w.by_rates, follow_rates),
        When(lambda w: w.by_velocity, follow_velocity),
        When(lambda w: w.nominal.hurry > 1 and (w.by_rates or w.by_velocity), hurry_motors),
        *flight.PREPARE,
    ),
    forces=flight.FORCES,
    advance=flight.ADVANCE,
    judge=(move_target, judge),
    scene=SCENE,
)
WITH_OBSTACLES = dataclasses.replace(
    RULES, prepare=(*RULES.prepare, contact.look_around), advance=(*RULES.advance, contact.bump), extends=RULES
)
