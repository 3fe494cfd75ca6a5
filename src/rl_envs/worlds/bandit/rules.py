"""The ten-armed testbed (Sutton and Barto, section 2.3). Each episode is a new bandit."""

from rl_envs.authoring import NOT_NEGATIVE, Episode, Floats, Ints, Number, Options, Rules, normals, option, rule


class Parameters(Options):
    arms: int = option(10, "how many there are", Number(1, 1000, whole=True))
    mean: float = option(0.0, "each arm's true value is drawn from a normal distribution about this")
    spread: float = option(1.0, "the standard deviation of the true values", NOT_NEGATIVE)
    noise: float = option(1.0, "the standard deviation of a reward about its arm's true value", NOT_NEGATIVE)


class State(Episode):
    values: Floats  # Each arm's true value, q*(a).
    pulls: Ints  # How often each arm has been pulled.
    best: int  # The arm with the highest value.
    arm: int  # The one last pulled.
    is_optimal: bool  # Whether that was the best.


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    for arm in range(w.arms):
        s.values[arm] = start[arm] if len(start) else w.mean + w.spread * normals(s)[0]
        s.pulls[arm] = 0
        if s.values[arm] > s.values[s.best]:
            s.best = arm


@rule
def pull(s: State, w: Parameters, arm: int) -> None:
    s.reward = s.values[arm] + w.noise * normals(s)[0]
    s.pulls[arm] += 1
    s.arm, s.is_optimal = arm, s.values[arm] == s.values[s.best]


@rule
def observe(s: State, w: Parameters) -> int:
    """A bandit has only one situation."""
    return 0


RULES = Rules(State, reset, pull, observe)
