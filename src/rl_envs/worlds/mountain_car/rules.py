"""Mountain car's constants and equations (Moore, 1990; Sutton and Barto, example 10.1)."""

from rl_envs.authoring import Episode, Floats, Number, Options, Rules, clip, option, rule, sin_cos, uniform

LEFT_END, GOAL, RIGHT_END, TOP_SPEED = -1.2, 0.5, 0.6, 0.07


class Parameters(Options):
    force: float = option(0.001, "the speed that the engine adds in a step", Number(0, 1))
    gravity: float = option(0.0025, "the speed that the steepest slope adds in a step", Number(0, 1))


class State(Episode):
    position: float  # The hill's height there is sin(3 × position).
    velocity: float
    push: int  # −1, 0 or 1.
    is_success: bool


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    if len(start):
        s.position, s.velocity = start[0], start[1]
    else:
        s.position = uniform(s, -0.6, -0.4)


@rule
def drive(s: State, w: Parameters, action: int) -> None:
    s.push, slope = action - 1, sin_cos(3 * s.position)[1]
    s.velocity = clip(s.velocity + (s.push * w.force - slope * w.gravity), -TOP_SPEED, TOP_SPEED)
    s.position = clip(s.position + s.velocity, LEFT_END, RIGHT_END)
    if s.position == LEFT_END and s.velocity < 0:  # It has hit the wall.
        s.velocity = 0.0
    s.terminated = s.is_success = s.position >= GOAL and s.velocity >= 0
    s.reward = -1.0


@rule
def observe(s: State, w: Parameters) -> tuple[float, float]:
    return s.position, s.velocity


RULES = Rules(State, reset, drive, observe)
