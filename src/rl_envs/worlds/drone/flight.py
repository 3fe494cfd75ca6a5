"""The quadrotor as a rigid body, with its motors and the wind. PyBullet replaces only `ADVANCE`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rl_envs.engine.chance import normals, uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Floats
from rl_envs.engine.maths import multiply_add
from rl_envs.engine.state import Episode
from rl_envs.engine.vectors import (
    Quaternion,
    Vec3,
    axes_of,
    compose,
    dot,
    from_rpy,
    normalised,
    shortened,
    to_local,
    vector_at,
)
from rl_envs.engine.world import When
from rl_envs.worlds.drone.vehicle import Four, thrust_and_torque, towards

if TYPE_CHECKING:
    from rl_envs.worlds.drone.world import Drone

START_KEYS = ("position", "rpy", "velocity", "angular_velocity")


class Flight(Episode):
    position: Vec3  # m, in world axes
    velocity: Vec3  # m/s, in world axes
    attitude: Quaternion  # From body to world.
    spin: Vec3  # rad/s, in body axes
    thrust: float  # N, along the body's z
    torque: Vec3  # N·m, in body axes
    drag: Vec3  # N, in world axes
    lightness: float  # The nominal mass over this episode's.
    agility: float  # The nominal inertia over this episode's.
    crashed: bool
    strength: float  # This episode's thrust over the nominal.
    command: Four  # PWM
    pwm: Four  # What the motors have reached, if they lag.
    gust: Vec3  # m/s


@rule
def gaussian(s: Episode) -> tuple[Vec3, Vec3]:
    (a, b), (c, d), (e, f) = normals(s), normals(s), normals(s)
    return Vec3(a, b, c), Vec3(d, e, f)


@rule
def in_cube(s: Episode, half_side: float) -> Vec3:
    return half_side * Vec3(uniform(s, -1.0, 1.0), uniform(s, -1.0, 1.0), uniform(s, -1.0, 1.0))


@rule
def take_off(s: Flight, w: Drone, rpy: Vec3, start: Floats) -> None:
    """Sets all of the drone but its position. `start` is empty, or holds the vectors of START_KEYS."""
    s.attitude = from_rpy(vector_at(start, 3) if len(start) else rpy)
    if len(start):
        s.velocity, s.spin = vector_at(start, 6), to_local(axes_of(s.attitude), vector_at(start, 9))
    s.lightness = s.agility = s.strength = 1.0
    if w.randomize:
        change = in_cube(s, w.randomize)
        s.lightness, s.agility, s.strength = 1 / (1 + change.x), 1 / (1 + change.y), 1 + change.z
    if w.gusts:
        s.gust = w.gusts * gaussian(s)[0]
    s.pwm = Four(w.hover_pwm, w.hover_pwm, w.hover_pwm, w.hover_pwm)


@rule
def drive_rotors(s: Flight, w: Drone) -> None:
    s.thrust, s.torque = thrust_and_torque(w.vehicle, s.command, s.strength)


@rule
def blow(s: Flight, w: Drone) -> None:
    """An Ornstein-Uhlenbeck process, whose standard deviation stays `gusts`."""
    s.gust = w.gust_memory * s.gust + w.gusts * (1 - w.gust_memory**2) ** 0.5 * gaussian(s)[0]


@rule
def lag_motors(s: Flight, w: Drone) -> None:
    s.pwm = towards(s.pwm, s.command, w.motor_response)
    s.thrust, s.torque = thrust_and_torque(w.vehicle, s.pwm, s.strength)


@rule
def resist(s: Flight, w: Drone) -> None:
    s.drag = w.drag_coefficient * (w.wind + s.gust - s.velocity)


@rule
def move_body(s: Flight, w: Drone) -> None:
    """One substep in PyBullet's order: the velocities from the old attitude, then the pose from the new ones."""
    dt, inertia, spin = w.substep, w.vehicle.inertia, s.spin
    force = s.thrust * axes_of(s.attitude).up + s.drag
    x, y, z = s.velocity + dt / w.vehicle.mass * s.lightness * force
    s.velocity = Vec3(x, y, z - dt * w.gravity)
    s.position += dt * s.velocity

    # Euler's equations.
    torque = s.agility * s.torque
    s.spin = Vec3(
        spin.x + dt / inertia.x * (torque.x + (inertia.y - inertia.z) * spin.y * spin.z),
        spin.y + dt / inertia.y * (torque.y + (inertia.z - inertia.x) * spin.z * spin.x),
        spin.z + dt / inertia.z * (torque.z + (inertia.x - inertia.y) * spin.x * spin.y),
    )


@rule
def turn_body(s: Flight, w: Drone) -> None:
    """Turns by the spin for one substep. The half angle is small, so short series give its sine and cosine."""
    half = 0.5 * w.substep * s.spin
    square = dot(half, half)
    sine_over_angle = multiply_add(multiply_add(1 / 120, square, -1 / 6), square, 1.0)
    cosine = multiply_add(multiply_add(multiply_add(-1 / 720, square, 1 / 24), square, -1 / 2), square, 1.0)
    x, y, z = sine_over_angle * half
    s.attitude = compose(s.attitude, Quaternion(x, y, z, cosine))


@rule
def settle(s: Flight, w: Drone) -> None:
    s.spin, s.attitude = shortened(s.spin, w.max_spin), normalised(s.attitude)
    s.crashed |= s.position.z <= w.vehicle.half_height


PREPARE = (drive_rotors, When(lambda w: w.gusts, blow))
FORCES = (When(lambda w: w.motor_lag, lag_motors), When(lambda w: w.drag_coefficient, resist))
ADVANCE = (move_body, turn_body)
