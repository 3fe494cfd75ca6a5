"""Cart-pole's options, spaces and expert."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rl_envs.engine.layout import derived
from rl_envs.engine.maths import SMALL_ANGLE
from rl_envs.engine.options import NOT_NEGATIVE, POSITIVE, Number, Several, option
from rl_envs.engine.world import Column, Policy, Rules, View, World
from rl_envs.worlds.cartpole import rules


class CartPole(World):
    """Push a cart left or right to keep its pole upright."""

    continuous: bool = option(False, "take any force in [−1, 1] × `force`")
    gravity: float = option(9.8, "m/s²", NOT_NEGATIVE)
    cart_mass: float = option(1.0, "kg", POSITIVE)
    pole_mass: float = option(0.1, "kg", POSITIVE)
    half_length: float = option(0.5, "m, from the hinge to the pole's middle", POSITIVE)
    force: float = option(10.0, "N", POSITIVE)
    dt: float = option(0.02, "s a step", Number(1e-4, 1))
    position_limit: float = option(2.4, "m from the middle at which the episode ends", POSITIVE)
    angle_limit: float = option(math.radians(12), "rad from upright at which the episode ends", POSITIVE)
    start_range: float = option(0.05, "each of the four numbers starts within ± this", NOT_NEGATIVE)
    upright_reward: float = option(1.0, "paid for each step upright")
    fall_reward: float = option(1.0, "paid for the step that ends the episode")

    @derived
    def stays_near_upright(self) -> bool:
        return max(2 * self.angle_limit, self.start_range) <= SMALL_ANGLE

    def rules(self) -> Rules:
        push = rules.push_by_amount if self.continuous else rules.push_left_or_right
        return Rules(rules.State, rules.reset, push, rules.observe, advance=rules.ADVANCE)

    def columns(self) -> Sequence[Column]:
        # Any faster, and the cart or the pole would cross its whole range in one step.
        position, angle = 2 * self.position_limit, 2 * self.angle_limit
        return [
            Column("position", "m", -position, position),
            Column("velocity", "m/s", -position / self.dt, position / self.dt),
            Column("angle", "rad, positive to the right", -angle, angle),
            Column("angular speed", "rad/s", -angle / self.dt, angle / self.dt),
        ]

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
