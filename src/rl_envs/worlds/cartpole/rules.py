"""Cart-pole's equations (Barto, Sutton and Anderson, 1983), stepped by Euler's method."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rl_envs.engine.chance import uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Floats
from rl_envs.engine.maths import sin_cos, small_sin_cos
from rl_envs.engine.state import Episode
from rl_envs.engine.world import When

if TYPE_CHECKING:
    from rl_envs.worlds.cartpole.world import CartPole


class State(Episode):
    position: float  # m
    velocity: float  # m/s
    angle: float  # rad from upright, positive to the right
    angular_speed: float  # rad/s
    force: float  # N


@rule
def reset(s: State, w: CartPole, start: Floats) -> None:
    if len(start):
        s.position, s.velocity, s.angle, s.angular_speed = start[0], start[1], start[2], start[3]
    else:
        s.position = uniform(s, -w.start_range, w.start_range)
        s.velocity = uniform(s, -w.start_range, w.start_range)
        s.angle = uniform(s, -w.start_range, w.start_range)
        s.angular_speed = uniform(s, -w.start_range, w.start_range)


@rule
def push_left_or_right(s: State, w: CartPole, action: int) -> None:
    s.force = w.force if action == 1 else -w.force


@rule
def push_by_amount(s: State, w: CartPole, action: tuple[float]) -> None:
    s.force = w.force * action[0]


@rule
def move(s: State, w: CartPole, sine: float, cosine: float) -> None:
    pole_share = w.pole_mass / (w.pole_mass + w.cart_mass)
    push = s.force * (1.0 / (w.pole_mass + w.cart_mass)) + pole_share * w.half_length * s.angular_speed**2 * sine
    angular_acceleration = (w.gravity * sine - push * cosine) / (w.half_length * (4 / 3 - pole_share * cosine**2))
    acceleration = push - pole_share * w.half_length * cosine * angular_acceleration

    s.position += w.dt * s.velocity
    s.velocity += w.dt * acceleration
    s.angle += w.dt * s.angular_speed
    s.angular_speed += w.dt * angular_acceleration

    s.terminated = (abs(s.position) > w.position_limit) | (abs(s.angle) > w.angle_limit)
    s.reward = w.fall_reward if s.terminated else w.upright_reward


@rule
def move_near_upright(s: State, w: CartPole) -> None:
    move(s, w, *small_sin_cos(s.angle))


@rule
def move_at_any_angle(s: State, w: CartPole) -> None:
    move(s, w, *sin_cos(s.angle))


@rule
def observe(s: State, w: CartPole) -> tuple[float, ...]:
    return s.position, s.velocity, s.angle, s.angular_speed


ADVANCE = (
    When(lambda w: w.stays_near_upright, move_near_upright),
    When(lambda w: not w.stays_near_upright, move_at_any_angle),
)
