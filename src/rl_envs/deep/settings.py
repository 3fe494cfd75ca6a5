"""The learners' keywords, with defaults for a world that has no tuned ones."""

from rl_envs.authoring import NOT_NEGATIVE, POSITIVE, PROBABILITY, Number, Options, Several, option
from rl_envs.spec.checks import COUNT

_UNITS = Number(1, 4096, whole=True)


class Shared(Options):
    steps: int = option(200_000, "steps of experience, counted over all the envs", COUNT)
    envs: int = option(32, "envs in the batch that is made from an id", COUNT)
    gamma: float = option(0.98, "the discount", PROBABILITY)
    learning_rate: float = option(3e-3, "Adam's at the start; it falls to 0 in a straight line", Number(1e-9, 1))
    width: int = option(64, "units in each of the two hidden layers", _UNITS)
    threads: int | None = option(
        None, "PyTorch's threads; if None, one, or as many as usual for images", Number(1, 1024, whole=True)
    )


class A2C(Shared):
    rollout: int = option(256, "steps, counted over all the envs, that are collected before learning from them", COUNT)
    critic_width: int = option(64, "as `width`, for the critic", _UNITS)
    gae_lambda: float = option(0.9, "λ: 0 trusts the critic after one step, and 1 at the rollout's end", PROBABILITY)
    entropy_bonus: float = option(0.0, "the weight of the policy's entropy, which keeps it exploring", NOT_NEGATIVE)
    sigma: float = option(0.6, "the noise on continuous actions at the start, where ±1 are their bounds", POSITIVE)
    last_sigma: float | None = option(
        None, "the noise is learned, but kept below a line from `sigma` to this; if None, it is free", POSITIVE
    )


class PPO(A2C):
    rollout: int = option(2048, "as for `a2c`", COUNT)
    epochs: int = option(5, "passes over each rollout", COUNT)
    minibatch: int = option(256, "steps in each step of gradient descent", COUNT)
    clip: float = option(0.2, "ε: how far from 1 an action's chance over its old chance is worth moving", POSITIVE)


class DQN(Shared):
    minibatch: int = option(128, "steps in each step of gradient descent", COUNT)
    replays: float = option(4.0, "how many times each step is learned from, on average", POSITIVE)
    memory: int = option(50_000, "the most recent steps that are kept for replay", COUNT)
    warm_up: int = option(2000, "random steps before learning begins", COUNT)
    target_every: int = option(50, "steps of gradient descent between copies to the target network", COUNT)
    epsilon: float | None = option(
        None, "ε falls from 1 to this in the first half of the steps; if None, 0.05, or no ε if `noisy`", PROBABILITY
    )
    reward_scale: float = option(1.0, "multiplies the rewards; values of about 1 to 10 are learned best", POSITIVE)
    double: bool = option(False, "the network picks the next action, and the target network values it")
    dueling: bool = option(False, "Q is a state's value plus each action's advantage")
    prioritised: bool = option(False, "replays surprising steps more often")
    n_step: int = option(1, "rewards that are summed before the target network takes over", Number(1, 1000, whole=True))
    distributional: bool = option(False, "learns the chances of 51 returns, instead of their mean")
    value_range: tuple[float, float] | None = option(
        None, "the least and the greatest of those returns; if None, a guess from the warm-up's rewards", Several(2)
    )
    noisy: bool = option(False, "explores by noise in the last layer's weights")

    def check(self) -> None:
        if self.warm_up >= self.steps:
            raise ValueError(f"nothing would be learned: steps is {self.steps:,}, and warm_up is {self.warm_up:,}")
        if self.value_range and not self.distributional:
            raise ValueError("value_range is only for distributional=True")
        if self.value_range and self.value_range[0] >= self.value_range[1]:
            raise ValueError(f"value_range must be (least, greatest), got {self.value_range}")
        if self.distributional and self.gamma == 1 and not self.value_range:
            raise ValueError("with gamma=1 the rewards do not bound the returns, so give value_range")


SETTINGS: dict[str, type[Shared]] = {"ppo": PPO, "a2c": A2C, "dqn": DQN}
