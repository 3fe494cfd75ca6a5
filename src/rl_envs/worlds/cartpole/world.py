"""Cart-pole's options, spaces and expert."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import Column, Number, Policy, Rules, Several, View, World
from rl_envs.worlds.cartpole import rules

_LARGEST = 1e38  # About the most that an observation can hold.


class CartPole(rules.Parameters, World):
    """Push a cart left or right to keep its pole upright."""

    other_names: ClassVar[Mapping[str, str]] = {
        "force_mag": "force",
        "length": "half_length",
        "masscart": "cart_mass",
        "masspole": "pole_mass",
        "tau": "dt",
        "theta_threshold_radians": "angle_limit",
        "x_threshold": "position_limit",
        "total_mass": "cart_mass + pole_mass",
        "polemass_length": "pole_mass × half_length",
    }

    def rules(self) -> Rules:
        push = rules.push_by_amount if self.continuous else rules.push_left_or_right
        return Rules(rules.State, rules.reset, push, rules.observe, advance=(rules.move,), judge=(rules.pay,))

    def columns(self) -> Sequence[Column]:
        lean, spin = min(1.0, max(self.angle_limit, self.start_range)), 0.0
        for _ in range(2):  # The second time round allows for the pole's own spin, which pulls on the cart.
            push = self.force / (self.pole_mass + self.cart_mass) + self.pole_share * self.half_length * spin**2 * lean
            swing = (self.gravity * lean + push) / (self.half_length * (4 / 3 - self.pole_share))
            spin = self._top_speed(min(self.angle_limit, math.pi), swing)
        position, velocity = self._bounds(self.position_limit, push + self.pole_share * self.half_length * swing)
        angle, angular_speed = self._bounds(self.angle_limit, swing)
        return [
            Column("position", "m", -position, position),
            Column("velocity", "m/s", -velocity, velocity),
            Column("angle", "rad, positive to the right", -angle, angle),
            Column("angular speed", "rad/s", -angular_speed, angular_speed),
        ]

    def _top_speed(self, limit: float, acceleration: float) -> float:
        """The speed after speeding up all the way from one limit to the other, and for one step more."""
        return self.start_range + math.sqrt(4 * limit * acceleration) + self.dt * acceleration

    def _bounds(self, limit: float, acceleration: float) -> tuple[float, float]:
        """The bounds of a coordinate and of its speed. Each is doubled until it holds an episode's last state."""
        speed = self._top_speed(limit, acceleration)
        needed = max(limit, self.start_range) + self.dt * speed, speed + self.dt * acceleration
        usual = 2 * limit, 2 * limit / self.dt
        far, fast = (
            bound * 2 ** max(0, math.ceil(math.log2(most / bound))) for bound, most in zip(usual, needed, strict=True)
        )
        return min(far, _LARGEST), min(fast, _LARGEST)

    def actions(self) -> tuple[str, ...]:
        return ("force",) if self.continuous else ("left", "right")

    def continuous_actions(self) -> bool:
        return self.continuous

    def parse_start(self, start: Any) -> Sequence[float]:
        numbers = Several(4)("start", start)
        for column, value in zip(self.columns(), numbers, strict=True):
            Number(column.low, column.high)(f"start's {column.name}", value)
        return numbers

    def expert(self) -> Policy:
        """A linear-quadratic regulator of the equations linearised about upright."""
        from scipy.linalg import solve_discrete_are  # Slow to import, and only the expert needs it.

        mass = self.cart_mass + self.pole_mass
        lever = self.pole_mass / mass * self.half_length
        arm = 4 / 3 * self.half_length - lever
        fall, spin = self.gravity / arm, -self.force / mass / arm
        slopes = np.array([[0, 1, 0, 0], [0, 0, -lever * fall, 0], [0, 0, 0, 1], [0, 0, fall, 0]])
        a = np.eye(4) + self.dt * slopes
        b = self.dt * np.array([[0], [self.force / mass - lever * spin], [0], [spin]])
        cost = np.diag([self.position_limit**-2, 0, self.angle_limit**-2, 0])
        future = solve_discrete_are(a if self.gravity else 0.999 * a, b, cost, np.eye(1))
        gains = np.linalg.solve(1 + b.T @ future @ b, b.T @ future @ a).T

        def policy(observations: Any) -> Any:
            push = -observations @ gains
            return push.clip(-1, 1).astype(np.float32) if self.continuous else (push[:, 0] > 0).astype(int)

        return policy

    def frames_per_second(self) -> int:
        return max(1, round(1 / self.dt))

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.cartpole.view import CartPoleView

        return CartPoleView(self, width, height)

    def keys(self) -> Mapping[str, Any]:
        return {"left": (-1.0,), "right": (1.0,)} if self.continuous else {"left": 0, "right": 1}
