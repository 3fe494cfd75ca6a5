"""The options that every drone task has, and the constants that its rules derive from them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rl_envs.authoring import (
    NOT_NEGATIVE,
    POSITIVE,
    Number,
    Options,
    Vec3,
    derived,
    exp,
    given_or,
    length,
    option,
    refuse_unknown_keys,
    rule,
    vector,
)
from rl_envs.worlds.drone.vehicle import FULL_PWM, Vehicle, pwm_for, read_vehicle, rotor_thrust

USUAL_DRAG, USUAL_SPREAD = 0.1, 0.2
LONGEST_DELAY = 0.25  # s
_USUAL_MASS = Vehicle().mass
_HARMLESS_LAG = 0.1  # s. The controller hurries motors that are slower than this,
_QUICK_LAG = 0.025  # so that they answer as if they had this time constant.


def _spread(name: str, value: Any) -> Any:
    return USUAL_SPREAD * value if isinstance(value, bool) else Number(0, 0.5)(name, value)


class Noise(Options):
    """Standard deviations, by the kind of quantity that a column of an observation measures."""

    position: float = option(0.0, "m, on places, heights and ranges", NOT_NEGATIVE)
    attitude: float = option(0.0, "on each part of a unit vector, which is about radians", NOT_NEGATIVE)
    velocity: float = option(0.0, "m/s", NOT_NEGATIVE)
    angular_velocity: float = option(0.0, "rad/s", NOT_NEGATIVE)


def _read_noise(name: str, value: Any) -> Noise:
    if isinstance(value, Noise):
        return value
    if not isinstance(value, Mapping):
        return Noise(**dict.fromkeys(Noise.declared(), NOT_NEGATIVE(name, value)))
    refuse_unknown_keys(name, value, Noise.declared())
    return Noise(**{key: NOT_NEGATIVE(f"{name}'s {key}", level) for key, level in value.items()})


class Flying(Options):
    vehicle: Vehicle = option(Vehicle(), """`"crazyflie"`, or a dict of any of the vehicle's constants""", read_vehicle)
    gravity: float = option(9.81, "m/s²", Number(0, 100))
    dt: float = option(0.05, "s a step; 0.02 for the Crazyflie", Number(1e-3, 0.2), fixed=True)
    substeps: int = option(10, "physics steps in each", Number(1, 1000, whole=True))
    max_spin: float = option(50.0, "rad/s, applied after each step", POSITIVE)
    drag: float | None = option(
        None,
        f"N for each m/s of airspeed; if None, 0 in still air, and else {USUAL_DRAG} for each {_USUAL_MASS} kg",
        NOT_NEGATIVE,
    )
    wind: Vec3 = option((0.0, 0.0, 0.0), "m/s, in world axes; it acts through `drag`", vector)
    gusts: float = option(0.0, "m/s, the wind's standard deviation on each axis", Number(0, 50))
    gust_time: float = option(1.0, "s for which a gust is correlated", POSITIVE)
    motor_lag: float = option(0.0, "s, the motors' time constant", Number(0, 10))
    action_delay: float = option(0.0, "s before an action reaches the drone", Number(0, LONGEST_DELAY))
    smoothness_weight: float = option(0.0, "taken each step for the action's squared change", NOT_NEGATIVE)
    sensor_noise: Noise = option(
        Noise(), "a standard deviation for every measured column, or a dict by quantity", _read_noise
    )
    randomize: float = option(
        0.0,
        f"short for ranges of ± this share on the vehicle's mass, inertia and thrust; True is {USUAL_SPREAD}",
        _spread,
        fixed=True,
    )

    def check(self) -> None:
        vehicle = self.vehicle
        if self.drag == 0 and (any(self.wind) or self.gusts):
            raise ValueError("wind and gusts act through drag, which is 0; leave drag out, or make it positive")
        least, most = 4 * vehicle.thrust.constant, 4 * vehicle.most_thrust
        if self.gravity and not least < self.weight < most:
            raise ValueError(
                f"this vehicle cannot hover: its weight is {self.weight:.3g} N, but its rotors' thrust is from "
                f"{least:.3g} to {most:.3g} N; change the vehicle's mass or thrust, or gravity"
            )
        Number(0, 100)("the wind's speed", length(self.wind))
        mass = vehicle.mass * (1 - self.randomize)
        Number(0, mass / self.substep)("drag (limited by the mass over the substep)", self.drag_coefficient)
        # Euler's method diverges once the body turns too far in a substep.
        reach = 2 * vehicle.arm * vehicle.most_thrust
        torques = np.array([reach, reach, 2 * FULL_PWM * vehicle.yaw_torque]) * (1 + self.randomize)
        spin = self.max_spin + self.dt * np.linalg.norm(torques / vehicle.inertia) / (1 - self.randomize)
        needed = math.ceil(max(spin * self.dt / 0.6, (spin * self.dt) ** 2 / 4))
        if self.substeps < needed:
            raise ValueError(
                f"this vehicle can spin at {spin:.0f} rad/s within a step, which needs substeps of at least "
                f"{needed}; raise substeps, or lower max_spin or dt"
            )

    @derived
    def substep(self) -> float:
        return self.dt / self.substeps

    @derived
    @rule
    def kick(self) -> float:
        """The speed that a newton adds in a substep."""
        return self.substep / self.vehicle.mass

    @derived
    @rule
    def twist(self) -> Vec3:
        """The spin that a newton-metre adds in a substep, about each axis."""
        x, y, z = self.vehicle.inertia
        return Vec3(self.substep / x, self.substep / y, self.substep / z)

    @derived
    @rule
    def weight(self) -> float:
        return self.vehicle.mass * self.gravity

    @derived
    @rule
    def drag_coefficient(self) -> float:
        is_windy = length(self.wind) > 0 or self.gusts > 0
        return given_or(self.drag, USUAL_DRAG * (self.vehicle.mass / _USUAL_MASS) * is_windy)

    @derived
    @rule
    def gust_memory(self) -> float:
        """The share of a gust that is left after a step."""
        return exp(-self.dt / self.gust_time)

    @derived
    @rule
    def motor_memory(self) -> float:
        """The share of a motor's distance from its command that is left after a substep."""
        return exp(-self.substep / self.motor_lag) if self.motor_lag else 0.0

    @derived
    @rule
    def hover_pwm(self) -> float:
        return pwm_for(self.vehicle, self.weight / 4)

    # The rest are the onboard controller's.
    @derived
    @rule
    def loop_delay(self) -> float:
        """s between reading the spin and commanding the motors. On board there is none."""
        return 0.0

    @derived
    @rule
    def thrust_slope(self) -> float:
        """N for each unit of PWM, at hover."""
        return rotor_thrust(self.vehicle, self.hover_pwm + 0.5) - rotor_thrust(self.vehicle, self.hover_pwm - 0.5)

    @derived
    @rule
    def most_acceleration(self) -> float:
        """m/s² that it asks for, sideways or up. It leaves some thrust for steering."""
        spare = (4 * self.vehicle.most_thrust / self.vehicle.mass) ** 2 - self.gravity**2
        return 0.7 * math.sqrt(max(spare, 1e-6))

    @derived
    @rule
    def most_sink(self) -> float:
        """m/s² downwards that it asks for. Idling rotors still give some thrust."""
        return max(0.0, min(0.85 * self.gravity, self.gravity - 4 * self.vehicle.thrust.constant / self.vehicle.mass))

    @derived
    @rule
    def hurry(self) -> float:
        """The factor on a wanted change of PWM that makes slow motors answer as quick ones would."""
        if self.motor_lag <= _HARMLESS_LAG:
            return 1.0
        return (1 - exp(-self.dt / _QUICK_LAG)) / (1 - exp(-self.dt / self.motor_lag))

    # Its gains, in 1/s. Each loop is slower than the one inside it; the factors are tuned.
    @derived
    @rule
    def rate_gain(self) -> float:
        quickest = 1 / (max(self.dt, 0.04) + (0.15 if self.hurry > 1 else 0.2) * self.motor_lag + self.loop_delay)
        # To roll, some rotors must slow down. If they are near idle already, a hard roll throws the drone upwards.
        torque = self.vehicle.arm * (self.weight - 4 * self.vehicle.thrust.constant)
        return min(quickest, 4.7 + 0.28 * torque / self.vehicle.tilt_inertia) if self.gravity else quickest

    @derived
    @rule
    def attitude_gain(self) -> float:
        return 0.52 * self.rate_gain if self.hurry > 1 else 0.46 / (1 / self.rate_gain + 0.3 * self.motor_lag)

    @derived
    @rule
    def velocity_gain(self) -> float:
        return 0.47 * self.attitude_gain

    @derived
    @rule
    def most_lean_rate(self) -> float:
        """rad/s that it asks for: no more than half of the rotors' torque can stop in time."""
        torque = 2 * self.vehicle.arm * (self.vehicle.most_thrust - self.vehicle.thrust.constant)
        return min(4.0 if self.hurry > 1 else 6.0, 0.5 * torque / self.vehicle.tilt_inertia / self.attitude_gain)
