"""Cart-pole's constants and equations (Barto, Sutton and Anderson, 1983), stepped by Euler's method."""

import math

from rl_envs.authoring import (
    NOT_NEGATIVE,
    POSITIVE,
    Episode,
    Floats,
    Number,
    Options,
    derived,
    option,
    rule,
    sin_cos,
    uniform,
)


class Parameters(Options):
    continuous: bool = option(False, "take any force in [−1, 1] × `force`")
    gravity: float = option(9.8, "m/s²", NOT_NEGATIVE)
    cart_mass: float = option(1.0, "kg", POSITIVE)
    pole_mass: float = option(0.1, "kg", POSITIVE)
    half_length: float = option(0.5, "m, from the hinge to the pole's middle", POSITIVE)
    force: float = option(10.0, "N", POSITIVE)
    dt: float = option(0.02, "s a step", Number(1e-4, 1), fixed=True)
    position_limit: float = option(2.4, "m from the middle at which the episode ends", POSITIVE)
    angle_limit: float = option(math.radians(12), "rad from upright at which the episode ends", POSITIVE)
    start_range: float = option(0.05, "each of the four numbers starts within ± this", NOT_NEGATIVE)
    upright_reward: float = option(1.0, "paid for each step upright")
    fall_reward: float = option(1.0, "paid for the step that ends the episode")

    @derived
    @rule
    def pole_share(self) -> float:
        """The pole's share of the whole mass."""
        return self.pole_mass / (self.pole_mass + self.cart_mass)


class State(Episode):
    position: float  # m
    velocity: float  # m/s
    angle: float  # rad from upright, positive to the right
    angular_speed: float  # rad/s
    force: float  # N


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    if len(start):
        s.position, s.velocity, s.angle, s.angular_speed = start[0], start[1], start[2], start[3]
    else:
        s.position = uniform(s, -w.start_range, w.start_range)
        s.velocity = uniform(s, -w.start_range, w.start_range)
        s.angle = uniform(s, -w.start_range, w.start_range)
        s.angular_speed = uniform(s, -w.start_range, w.start_range)


@rule
def push_left_or_right(s: State, w: Parameters, action: int) -> None:
    s.force = w.force if action == 1 else -w.force


@rule
def push_by_amount(s: State, w: Parameters, action: tuple[float]) -> None:
    s.force = w.force * action[0]


@rule
def move(s: State, w: Parameters) -> None:
    sine, cosine = sin_cos(s.angle)
    push = s.force / (w.pole_mass + w.cart_mass) + w.pole_share * w.half_length * s.angular_speed**2 * sine
    angular_acceleration = (w.gravity * sine - push * cosine) / (w.half_length * (4 / 3 - w.pole_share * cosine**2))
    acceleration = push - w.pole_share * w.half_length * cosine * angular_acceleration

    s.position += w.dt * s.velocity
    s.velocity += w.dt * acceleration
    s.angle += w.dt * s.angular_speed
    s.angular_speed += w.dt * angular_acceleration

    s.terminated = abs(s.position) > w.position_limit or abs(s.angle) > w.angle_limit


@rule
def pay(s: State, w: Parameters) -> None:
    """A phase of its own, because this choice would keep `move` from being vectorised."""
    s.reward = w.fall_reward if s.terminated else w.upright_reward


@rule
def observe(s: State, w: Parameters) -> tuple[float, ...]:
    return s.position, s.velocity, s.angle, s.angular_speed
