"""The onboard controller, after Lee, Leok and McClamroch (2010): acceleration → body rates → the four motors.

It runs once a step, and knows only the middle of any range, so it is given `w.nominal`.
"""

import math

from rl_envs.authoring import Axes, Vec3, axes_of, clip, cross, length, rule, shortened, times, to_local
from rl_envs.worlds.drone.flight import Flight
from rl_envs.worlds.drone.parameters import Flying
from rl_envs.worlds.drone.vehicle import FULL_PWM, Four, pwm_for, towards

_STEEPEST = 2.75  # The tangent of the largest lean that is asked for.


@rule
def thrust_and_rates(w: Flying, axes: Axes, acceleration: Vec3, yaw_rate: float) -> tuple[float, Vec3]:
    """Leans the thrust towards the force that gives this acceleration."""
    lift = w.gravity + clip(acceleration.z, -w.most_sink, w.most_acceleration)
    level = shortened(Vec3(acceleration.x, acceleration.y, 0.0), clip(_STEEPEST * lift, 0.1, w.most_acceleration))
    force = to_local(axes, w.vehicle.mass * Vec3(level.x, level.y, lift))
    # 2 sin(angle / 2), about the axis that takes the body's z to the force the short way.
    size = length(force)
    gain = w.attitude_gain * math.sqrt(2 / (size * (size + force.z) + 1e-12))
    roll, pitch, _ = shortened(Vec3(-gain * force.y, gain * force.x, 0.0), w.most_lean_rate)
    return force.z, Vec3(roll, pitch, yaw_rate)


@rule
def motor_command(w: Flying, spin: Vec3, thrust: float, rates: Vec3) -> Four:
    """When the motors cannot do it all, roll and pitch come first, then thrust, then yaw."""
    vehicle = w.vehicle
    torque = w.rate_gain * times(vehicle.inertia, rates - spin) + cross(spin, times(vehicle.inertia, spin))
    least, most = vehicle.thrust.constant, vehicle.most_thrust

    roll, pitch = 0.25 / vehicle.arm * torque.x, 0.25 / vehicle.arm * torque.y
    swing, room = abs(roll) + abs(pitch), (most - least) / 2
    share = room / max(swing, room)
    roll, pitch, swing = share * roll, share * pitch, share * swing
    mean = clip(thrust / 4, least + swing, most - swing)
    spare = min(mean - swing - least, most - mean - swing)
    yaw = clip(0.25 * w.thrust_slope / vehicle.yaw_torque * torque.z, -spare, spare)
    return Four(
        pwm_for(vehicle, mean + roll - pitch - yaw),
        pwm_for(vehicle, mean + roll + pitch + yaw),
        pwm_for(vehicle, mean - roll + pitch - yaw),
        pwm_for(vehicle, mean - roll - pitch + yaw),
    )


@rule
def hurried(w: Flying, now: Four, wanted: Four) -> Four:
    """Overdoes the change from the PWM that slow motors have reached. Their differences come before their mean."""
    a, b, c, d = towards(now, wanted, w.hurry)
    lowest, highest, mean = min(a, b, c, d), max(a, b, c, d), (a + b + c + d) / 4
    share = FULL_PWM / max(highest - lowest, FULL_PWM)
    middle = clip(mean, share * (mean - lowest), FULL_PWM - share * (highest - mean))
    return Four(
        middle + share * (a - mean),
        middle + share * (b - mean),
        middle + share * (c - mean),
        middle + share * (d - mean),
    )


@rule
def hurry_motors(s: Flight, w: Flying) -> None:
    s.command = hurried(w.nominal, s.pwm, s.command)


@rule
def fly_at(s: Flight, w: Flying, velocity: Vec3, yaw_rate: float) -> None:
    acceleration = w.velocity_gain * (velocity - s.velocity)
    thrust, rates = thrust_and_rates(w, axes_of(s.attitude), acceleration, yaw_rate)
    s.command = motor_command(w, s.spin, thrust, rates)
