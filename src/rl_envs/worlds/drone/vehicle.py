"""The quadrotor's constants, and the forces that its rotors make.

The defaults are those of Lopes, Ferreira, Simões and Colombini (2018), from their simulator larocs/Drone_RL.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from rl_envs.authoring import (
    NOT_NEGATIVE,
    POSITIVE,
    Number,
    OneOf,
    Options,
    Several,
    Vec3,
    derived,
    option,
    refuse_unknown_keys,
    rule,
)

FULL_PWM = 100.0
CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
"""The signs of x and y at rotors 1 to 4."""


class Four(NamedTuple):
    """A number for each rotor, or an action."""

    one: float
    two: float
    three: float
    four: float


class ThrustCurve(NamedTuple):
    quadratic: float
    linear: float
    constant: float


class Vehicle(Options):
    mass: float = option(0.43, "kg", POSITIVE)
    inertia: Vec3 = option(
        (0.00584, 0.00602, 0.01176),
        "kg·m², about x, y and z",
        lambda name, value: Vec3(*Several(3, Number(1e-9, 1e6))(name, value)),
        scales=True,
    )
    arm: float = option(0.12465, "m; the rotors are at (±arm, ±arm)", Number(1e-3, 10))
    thrust: ThrustCurve = option(
        (1.5618e-4, 1.0395e-2, 0.13894),
        "a rotor gives a·u² + b·u + c newtons at PWM u",
        lambda name, value: ThrustCurve(*Several(3, NOT_NEGATIVE)(name, value)),
        scales=True,
    )
    yaw_torque: float = option(0.001, "N·m a rotor for each unit of PWM", Number(1e-9, 1e3))

    def check(self) -> None:
        if self.thrust.quadratic == self.thrust.linear == 0:
            raise ValueError("the vehicle's thrust must grow with the PWM")
        if 2 * max(self.inertia) > sum(self.inertia) * 1.05:
            raise ValueError(f"no body has the inertia {tuple(self.inertia)}: one exceeds the other two's sum")

    @derived
    @rule
    def most_thrust(self) -> float:
        """What one rotor gives at full power, in N."""
        return rotor_thrust(self, FULL_PWM)

    @derived
    @rule
    def tilt_inertia(self) -> float:
        """The larger of those that resist roll and pitch."""
        return max(self.inertia.x, self.inertia.y)

    @derived
    @rule
    def rotor_radius(self) -> float:
        return 0.8 * self.arm

    @derived
    @rule
    def radius(self) -> float:
        """The radius of the flat cylinder that stands for the drone in collisions."""
        return math.sqrt(2) * self.arm + self.rotor_radius

    @derived
    @rule
    def half_height(self) -> float:
        return 0.4 * self.arm


# The Crazyflie 2.x. Its mass and its 46 mm arms are Bitcraze's figures, and the rest are from Förster's "System
# Identification of the Crazyflie 2.0 Nano Quadrocopter" (ETH Zürich, 2015), whose motor commands run to 65,535.
_COMMAND_PER_PWM = 65535 / FULL_PWM
_CRAZYFLIE = {
    "mass": 0.027,
    "inertia": (16.6e-6, 16.6e-6, 29.3e-6),
    "arm": 0.046 / math.sqrt(2),
    "thrust": (2.130295e-11 * _COMMAND_PER_PWM**2, 1.032633e-6 * _COMMAND_PER_PWM, 5.48456e-4),
    "yaw_torque": 0.005964552 * 1.69e-3,  # N·m for each newton of thrust, times the thrust curve's slope at hover.
}


class Preset(NamedTuple):
    constants: Mapping[str, Any]
    dt: float  # s. A small drone turns faster, so it needs shorter steps.


PRESETS = {"crazyflie": Preset(_CRAZYFLIE, 0.02)}


def preset_named(name: Any) -> Preset:
    return PRESETS[OneOf(tuple(PRESETS))("vehicle", name)]


def read_vehicle(name: str, value: Any) -> Vehicle:
    if isinstance(value, Vehicle):
        return value
    refuse_unknown_keys(name, value, [*Vehicle.declared(), "like"])
    given = dict(value)
    return Vehicle(**{**(preset_named(given.pop("like")).constants if "like" in given else {}), **given})


@rule
def towards(now: Four, wanted: Four, share: float) -> Four:
    return Four(
        now.one + share * (wanted.one - now.one),
        now.two + share * (wanted.two - now.two),
        now.three + share * (wanted.three - now.three),
        now.four + share * (wanted.four - now.four),
    )


@rule
def rotor_thrust(vehicle: Vehicle, pwm: float) -> float:
    curve = vehicle.thrust
    return (curve.quadratic * pwm + curve.linear) * pwm + curve.constant


@rule
def pwm_for(vehicle: Vehicle, thrust: float) -> float:
    """The inverse of `rotor_thrust`, within the motor's range."""
    curve = vehicle.thrust
    extra = max(thrust - curve.constant, 1e-12)
    return min(2 * extra / (curve.linear + math.sqrt(curve.linear**2 + 4 * curve.quadratic * extra)), FULL_PWM)


@rule
def thrust_and_torque(vehicle: Vehicle, pwm: Four) -> tuple[float, Vec3]:
    f1, f2 = rotor_thrust(vehicle, pwm.one), rotor_thrust(vehicle, pwm.two)
    f3, f4 = rotor_thrust(vehicle, pwm.three), rotor_thrust(vehicle, pwm.four)
    roll, pitch = vehicle.arm * (f1 + f2 - f3 - f4), vehicle.arm * (f2 + f3 - f1 - f4)
    yaw = vehicle.yaw_torque * (pwm.two + pwm.four - pwm.one - pwm.three)
    return f1 + f2 + f3 + f4, Vec3(roll, pitch, yaw)
