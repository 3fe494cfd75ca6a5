"""The options that every drone task has, and what follows from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from rl_envs.engine.layout import FloatRows, derived
from rl_envs.engine.options import NOT_NEGATIVE, POSITIVE, Number, option, refuse_unknown_keys
from rl_envs.engine.vectors import Vec3, length, vector
from rl_envs.engine.world import Column, Policy, World
from rl_envs.worlds.drone.flight import START_KEYS
from rl_envs.worlds.drone.trial import tried
from rl_envs.worlds.drone.vehicle import FULL_PWM, Vehicle, pwm_for, read_vehicle, rotor_thrust

FASTEST = 250.0
"""m/s. The bound on observed velocities: full thrust for a whole episode stays under it."""

USUAL_DRAG, USUAL_SPREAD = 0.1, 0.2
_USUAL_MASS = Vehicle().mass
_HARMLESS_LAG = 0.1  # s. The controller hurries motors that are slower than this,
_QUICK_LAG = 0.025  # so that they answer as if they had this time constant.


def _spread(name: str, value: Any) -> Any:
    return USUAL_SPREAD * value if isinstance(value, bool) else Number(0, 0.5)(name, value)


class Drone(World):
    frame_size: ClassVar[tuple[int, int]] = (640, 480)
    trail: ClassVar[tuple[str, ...]] = ("position", "target_position")

    vehicle: Vehicle = option(Vehicle(), "a dict of any of the vehicle's constants", read_vehicle)
    gravity: float = option(9.81, "m/s²", Number(0, 100))
    dt: float = option(0.05, "s a step", Number(1e-3, 0.2))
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
    sensor_noise: float = option(0.0, "standard deviation added to each measured column", NOT_NEGATIVE)
    randomize: float = option(
        0.0, f"mass, inertia and thrust vary by ± this share each episode; True is {USUAL_SPREAD}", _spread
    )

    def check(self) -> None:
        if self.drag == 0 and self.is_windy:
            raise ValueError("wind and gusts act through drag, which is 0; leave drag out, or make it positive")
        least, most = 4 * self.vehicle.thrust.constant, 4 * self.vehicle.most_thrust
        if self.gravity and not least < self.weight < most:
            raise ValueError(
                f"this vehicle cannot hover: its weight is {self.weight:.3g} N, but its rotors' thrust is from "
                f"{least:.3g} to {most:.3g} N; change the vehicle's mass or thrust, or gravity"
            )
        Number(0, 100)("the wind's speed", length(self.wind))
        mass = self.vehicle.mass * (1 - self.randomize)
        Number(0, mass / self.substep)("drag (limited by the mass over the substep)", self.drag_coefficient)
        # Euler's method diverges once the body turns too far in a substep.
        vehicle, reach = self.vehicle, 2 * self.vehicle.arm * self.vehicle.most_thrust
        torques = np.array([reach, reach, 2 * FULL_PWM * vehicle.yaw_torque]) * (1 + self.randomize)
        spin = self.max_spin + self.dt * np.linalg.norm(torques / vehicle.inertia) / (1 - self.randomize)
        needed = math.ceil(max(spin * self.dt / 0.6, (spin * self.dt) ** 2 / 4))
        if self.substeps < needed:
            raise ValueError(
                f"this vehicle can spin at {spin:.0f} rad/s within a step, which needs substeps of at least "
                f"{needed}; raise substeps, or lower max_spin or dt"
            )

    @property
    def is_windy(self) -> bool:
        return any(self.wind) or self.gusts > 0

    @derived
    def weight(self) -> float:
        return self.vehicle.mass * self.gravity

    @derived
    def substep(self) -> float:
        return self.dt / self.substeps

    @derived
    def drag_coefficient(self) -> float:
        return USUAL_DRAG * (self.vehicle.mass / _USUAL_MASS) * self.is_windy if self.drag is None else self.drag

    @derived
    def gust_memory(self) -> float:
        return math.exp(-self.dt / self.gust_time)

    @derived
    def motor_response(self) -> float:
        return -math.expm1(-self.substep / self.motor_lag) if self.motor_lag else 1.0

    @derived
    def hover_pwm(self) -> float:
        return pwm_for(self.vehicle, self.weight / 4)

    @derived
    def thrust_slope(self) -> float:
        """N for each unit of PWM, at hover."""
        return rotor_thrust(self.vehicle, self.hover_pwm + 0.5) - rotor_thrust(self.vehicle, self.hover_pwm - 0.5)

    @derived
    def most_acceleration(self) -> float:
        """m/s² that the controller asks for, sideways or up. It leaves some thrust for steering."""
        spare = (4 * self.vehicle.most_thrust / self.vehicle.mass) ** 2 - self.gravity**2
        return 0.7 * math.sqrt(max(spare, 1e-6))

    @derived
    def most_sink(self) -> float:
        """m/s² downwards that the controller asks for. Idling rotors still give some thrust."""
        return max(0.0, min(0.85 * self.gravity, self.gravity - 4 * self.vehicle.thrust.constant / self.vehicle.mass))

    @derived
    def hurries(self) -> bool:
        """Whether the motors are so slow that the controller must overdo its commands."""
        return self.motor_lag > _HARMLESS_LAG

    @derived
    def hurry(self) -> float:
        """The factor on a wanted change of PWM that makes slow motors answer as quick ones would."""
        return math.expm1(-self.dt / _QUICK_LAG) / math.expm1(-self.dt / self.motor_lag) if self.hurries else 1.0

    # The controller's gains, in 1/s. Each loop is slower than the one inside it; the factors are tuned.
    @derived
    def rate_gain(self) -> float:
        quickest = 1 / (max(self.dt, 0.04) + (0.15 if self.hurries else 0.2) * self.motor_lag)
        # To roll, some rotors must slow down. If they are near idle already, a hard roll throws the drone upwards.
        torque = self.vehicle.arm * (self.weight - 4 * self.vehicle.thrust.constant)
        return min(quickest, 4.7 + 0.28 * torque / max(self.vehicle.inertia[:2])) if self.gravity else quickest

    @derived
    def attitude_gain(self) -> float:
        return 0.52 * self.rate_gain if self.hurries else 0.46 / (1 / self.rate_gain + 0.3 * self.motor_lag)

    @derived
    def velocity_gain(self) -> float:
        return 0.47 * self.attitude_gain

    @derived
    def most_lean_rate(self) -> float:
        """rad/s that the controller asks for: no more than half of the rotors' torque can stop in time."""
        vehicle = self.vehicle
        torque = 2 * vehicle.arm * (vehicle.most_thrust - vehicle.thrust.constant)
        return min(4.0 if self.hurries else 6.0, 0.5 * torque / max(vehicle.inertia[:2]) / self.attitude_gain)

    def continuous_actions(self) -> bool:
        return True

    def frames_per_second(self) -> int:
        return round(1 / self.dt)

    def measured(self, name: str, unit: str, bound: float, size: int = 3) -> Column:
        return Column(name, unit, -bound, bound, size, self.sensor_noise)

    def controller(self) -> Callable[[FloatRows, FloatRows], None]:
        """A new function that fills the expert's actions, given the observations."""
        raise NotImplementedError

    def expert(self) -> Policy:
        def new_expert() -> Policy:
            fill = self.controller()

            def policy(observations: Any) -> Any:
                actions = np.zeros((len(observations), len(self.actions())))
                fill(observations, actions)
                return actions.clip(-1, 1).astype(np.float32)

            return policy

        return tried(self, self.dt, new_expert)

    def read_start(self, start: Any, *other_keys: str) -> list[float]:
        """The vectors of START_KEYS in a row; what is left out is zero."""
        refuse_unknown_keys("start", start, (*START_KEYS, *other_keys))
        position, rpy, velocity, spin = (vector(f"start's {key}", start.get(key, (0, 0, 0))) for key in START_KEYS)
        Number(0, FASTEST / 2)("start's speed", length(velocity))
        Number(0, self.max_spin)("start's angular speed (limited by max_spin)", length(spin))
        return [*position, *(math.remainder(angle, math.tau) for angle in rpy), *velocity, *spin]


def keys_for(*axes: tuple[str, str, float]) -> Mapping[str, Any]:
    """From each axis's key for plus, key for minus, and how hard they push."""
    unit = np.eye(len(axes))
    return {
        key: tuple(sign * amount * unit[axis])
        for axis, (plus, minus, amount) in enumerate(axes)
        for key, sign in ((plus, 1), (minus, -1))
    }
