"""Tracking: stay near the target, and inside a sphere around it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Floats
from rl_envs.engine.vectors import Vec3, axes_of, length, to_world, vector_at
from rl_envs.engine.world import Rules, When
from rl_envs.worlds.drone import flight
from rl_envs.worlds.drone.control import fly_at, hurry_motors, motor_command
from rl_envs.worlds.drone.track import Pursuit, along, lay_track
from rl_envs.worlds.drone.vehicle import FULL_PWM, Four

if TYPE_CHECKING:
    from rl_envs.worlds.tracker.world import Tracker


class State(Pursuit):
    action: Four


@rule
def move_target(s: State, w: Tracker) -> None:
    s.target_position, tangent, going = along(s, w.track, w.target_speed * w.dt * s.steps)
    s.target_velocity = w.target_speed * going * tangent


@rule
def reset(s: State, w: Tracker, start: Floats) -> None:
    lay_track(s, w.track)
    move_target(s, w)
    if w.wide_start:
        offset, rpy = flight.in_cube(s, 1.5), flight.in_cube(s, 1.3)
    else:
        offset, rpy = flight.gaussian(s)
        offset, rpy = w.start_sigma.position * offset, w.start_sigma.angle * rpy
    s.position = s.target_position + (vector_at(start, 0) if len(start) else offset)
    if not len(start) and s.position.z < w.lowest_start:  # Mirrored upwards, clear of the ground.
        s.position = Vec3(s.position.x, s.position.y, 2 * w.lowest_start - s.position.z)
    flight.take_off(s, w, rpy, start)


@rule
def act(s: State, w: Tracker, action: tuple[float, float, float, float]) -> None:
    """By default the action is the motors'. The other control modes replace this command."""
    (a, b, c, d), half = action, FULL_PWM / 2
    s.action, s.command = (
        Four(a, b, c, d),
        Four(half * (a + 1), half * (b + 1), half * (c + 1), half * (d + 1)),
    )


@rule
def follow_rates(s: State, w: Tracker) -> None:
    thrust, roll, pitch, yaw = s.action
    extra = 4 * w.vehicle.most_thrust - w.weight if thrust > 0 else w.weight
    s.command = motor_command(w, s.spin, w.weight + thrust * extra, w.max_rate * Vec3(roll, pitch, yaw))


@rule
def follow_velocity(s: State, w: Tracker) -> None:
    x, y, z, yaw = s.action
    fly_at(s, w, w.max_speed * Vec3(x, y, z), w.max_yaw_rate * yaw)


@rule
def judge(s: State, w: Tracker) -> None:
    flight.settle(s, w)
    distance = length(s.position - s.target_position)
    s.reward = w.alive_bonus - w.distance_weight * distance
    s.terminated = s.crashed | (distance > w.bound)


@rule
def observe(s: State, w: Tracker) -> tuple[float, ...]:
    offset, drift = s.position - s.target_position, s.velocity - s.target_velocity
    axes = forward, left, up = axes_of(s.attitude)
    spin, action = to_world(axes, s.spin), s.action
    return (
        offset.x, offset.y, offset.z,
        forward.x, left.x, up.x,
        forward.y, left.y, up.y,
        forward.z, left.z, up.z,
        spin.x, spin.y, spin.z,
        drift.x, drift.y, drift.z,
        action.one, action.two, action.three, action.four,
    )  # fmt: skip


RULES = Rules(
    State,
    reset,
    act,
    observe,
    prepare=(
        When(lambda w: w.by_rates, follow_rates),
        When(lambda w: w.by_velocity, follow_velocity),
        When(lambda w: w.hurries and (w.by_rates or w.by_velocity), hurry_motors),
        *flight.PREPARE,
    ),
    forces=flight.FORCES,
    advance=flight.ADVANCE,
    judge=(move_target, judge),
)
