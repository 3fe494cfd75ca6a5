"""The quadrotor as a rigid body, with its motors and the wind. PyBullet replaces only `ADVANCE`."""

import math

from rl_envs.authoring import (
    ZERO,
    Episode,
    Floats,
    Quaternion,
    Vec3,
    When,
    axes_of,
    from_rpy,
    normalised,
    normals,
    rule,
    shortened,
    spun,
    to_local,
    uniform,
    vector_at,
)
from rl_envs.worlds.drone.parameters import Flying
from rl_envs.worlds.drone.vehicle import Four, thrust_and_torque, towards

START_KEYS = ("position", "rpy", "velocity", "angular_velocity")


class Flight(Episode):
    position: Vec3  # m, in world axes
    velocity: Vec3  # m/s, in world axes
    attitude: Quaternion  # From body to world.
    spin: Vec3  # rad/s, in body axes
    thrust: float  # N, along the body's z
    torque: Vec3  # N·m, in body axes
    drag: Vec3  # N, in world axes
    crashed: bool
    command: Four  # PWM
    pwm: Four  # What the motors have reached, if they lag.
    gust: Vec3  # m/s
    sent: Floats  # The latest actions, if they are delayed or their change is charged for.
    sent_count: int  # How many have been put there in this episode.
    clearance: float  # m that it can still fly in this step before it may touch an obstacle.


class Pursuit(Flight):
    target_position: Vec3
    target_velocity: Vec3


@rule
def gaussian(s: Episode) -> tuple[Vec3, Vec3]:
    (a, b), (c, d), (e, f) = normals(s), normals(s), normals(s)
    return Vec3(a, b, c), Vec3(d, e, f)


@rule
def in_cube(s: Episode, half_side: float) -> Vec3:
    return half_side * Vec3(uniform(s, -1.0, 1.0), uniform(s, -1.0, 1.0), uniform(s, -1.0, 1.0))


@rule
def take_off(s: Flight, w: Flying, rpy: Vec3, start: Floats) -> None:
    """Sets all of the drone but its position. `start` is empty, or holds the vectors of START_KEYS."""
    s.attitude = from_rpy(vector_at(start, 3) if len(start) else rpy)
    if len(start):
        s.velocity, s.spin = vector_at(start, 6), to_local(axes_of(s.attitude), vector_at(start, 9))
    if w.gusts:
        s.gust = w.gusts * gaussian(s)[0]
    s.pwm = Four(w.hover_pwm, w.hover_pwm, w.hover_pwm, w.hover_pwm)


@rule
def drive_rotors(s: Flight, w: Flying) -> None:
    s.thrust, s.torque = thrust_and_torque(w.vehicle, s.command)
    s.drag = ZERO  # In case an option has just turned it off.


@rule
def blow(s: Flight, w: Flying) -> None:
    """An Ornstein-Uhlenbeck process, whose standard deviation stays `gusts`."""
    s.gust = w.gust_memory * s.gust + w.gusts * math.sqrt(1 - w.gust_memory**2) * gaussian(s)[0]


@rule
def lag_motors(s: Flight, w: Flying) -> None:
    s.pwm = towards(s.command, s.pwm, w.motor_memory)
    s.thrust, s.torque = thrust_and_torque(w.vehicle, s.pwm)


@rule
def resist(s: Flight, w: Flying) -> None:
    s.drag = w.drag_coefficient * (w.wind + s.gust - s.velocity)


@rule
def move_body(s: Flight, w: Flying) -> None:
    """One substep in PyBullet's order: the velocities from the old attitude, then the pose from the new ones."""
    force = s.thrust * axes_of(s.attitude).up + s.drag
    x, y, z = s.velocity + w.kick * force
    s.velocity = Vec3(x, y, z - w.substep * w.gravity)
    s.position += w.substep * s.velocity

    # Euler's equations.
    inertia, spin, torque = w.vehicle.inertia, s.spin, s.torque
    s.spin = Vec3(
        spin.x + w.twist.x * (torque.x + (inertia.y - inertia.z) * spin.y * spin.z),
        spin.y + w.twist.y * (torque.y + (inertia.z - inertia.x) * spin.z * spin.x),
        spin.z + w.twist.z * (torque.z + (inertia.x - inertia.y) * spin.x * spin.y),
    )


@rule
def turn_body(s: Flight, w: Flying) -> None:
    s.attitude = spun(s.attitude, w.substep * s.spin)


@rule
def settle(s: Flight, w: Flying) -> None:
    s.spin, s.attitude = shortened(s.spin, w.max_spin), normalised(s.attitude)
    s.crashed = s.crashed or s.position.z <= w.vehicle.half_height


PREPARE = (drive_rotors, When(lambda w: w.gusts, blow))
FORCES = (When(lambda w: w.motor_lag, lag_motors), When(lambda w: w.drag_coefficient, resist))
ADVANCE = (move_body, turn_body)
