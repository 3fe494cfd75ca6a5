"""The settings that train_sb3.py uses for each world and algorithm."""

from typing import NamedTuple

from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from torch import nn


class Recipe(NamedTuple):
    world: str
    steps: int
    envs: int
    settings: dict  # For the algorithm.
    options: dict = {}  # noqa: RUF012  For the world, in training only.
    normalise: bool = True


def dqn(world, steps, gamma, options=None, **changes):
    settings = {
        "gamma": gamma,
        "learning_rate": 2e-3,
        "batch_size": 128,
        "buffer_size": 50_000,
        "train_freq": 1,
        "learning_starts": 2_000,
        "target_update_interval": 500,
        "exploration_fraction": 0.5,
        "exploration_final_eps": 0.2,
    }
    return Recipe(world, steps, 16, settings | changes, options or {}, normalise=False)


def ppo(world, steps, envs=256, options=None, rate=1.5e-3, network=None, **changes):
    settings = {
        "gamma": 0.98,
        "learning_rate": LinearSchedule(rate, 0.02 * rate, 1.0),
        "n_steps": 32,
        "batch_size": 1024,
        "n_epochs": 5,
        "policy_kwargs": network or {},
    }
    return Recipe(world, steps, envs, settings | changes, options or {})


def a2c(base):
    """Untuned: it takes the world, the options and the discount from another recipe."""
    settings = {"gamma": base.settings["gamma"], "n_steps": 8, "learning_rate": 1.5e-3, "ent_coef": 0.005}
    return base._replace(settings=settings, envs=64, steps=max(base.steps, 500_000), normalise=True)


def sac(world, steps, options=None):
    settings = {
        "gamma": 0.95,
        "learning_rate": 1.5e-3,
        "tau": 0.02,
        "learning_starts": 5_000,
        "ent_coef": "auto_0.02",
        "policy_kwargs": {"net_arch": [64, 64]},
    }
    return Recipe(world, steps, 32, settings, options or {})


class WhereTheRatIs(BaseFeaturesExtractor):
    """The best move depends on the rat's cell alone, and the trail of visited cells only hides it."""

    def __init__(self, space):
        super().__init__(space, space.shape[0])

    def forward(self, grids):
        return (grids == 0.5).float()


MAZE_NETWORK = {"features_extractor_class": WhereTheRatIs}
QUIET_START = {"log_std_init": -1.0, "activation_fn": nn.Tanh}
# Starts far off and now and then upside down, and short episodes, because recovering is the hard part.
WIDE = {"start_sigma": (0.8, 1.0), "max_episode_steps": 50}

# The first algorithm of each world is its default.
RECIPES = {
    "Cliff-v0": {"dqn": dqn("rl_envs/Cliff-v0", 80_000, 0.95)},
    "RewardGrid-v0": {"dqn": dqn("rl_envs/RewardGrid-v0", 30_000, 0.9)},
    "RatMaze-v0": {"dqn": dqn("rl_envs/RatMaze-v0", 60_000, 0.95, {"random_start": True}, policy_kwargs=MAZE_NETWORK)},
    "CartPole-v0": {"ppo": ppo("rl_envs/CartPole-v0", 100_000, envs=64, batch_size=256)},
    "SonarRobot-v0": {"ppo": ppo("rl_envs/SonarRobot-v0", 1_000_000, ent_coef=0.005)},
    "Quadrotor-v0": {
        "ppo": ppo("rl_envs/QuadrotorFast-v0", 2_500_000, options=WIDE, network=QUIET_START),
        "sac": sac("rl_envs/QuadrotorFast-v0", 500_000),
    },
    "DroneOrbit-v0": {
        "ppo": ppo("rl_envs/DroneOrbitFast-v0", 1_500_000, network=QUIET_START, gamma=0.95),
        "sac": sac("rl_envs/DroneOrbitFast-v0", 500_000),
    },
}


def recipe_for(world, algorithm=None):
    name = world.removeprefix("rl_envs/").replace("Fast", "")
    if name not in RECIPES:
        raise ValueError(f"there is no recipe for {world}; choose from {', '.join(RECIPES)}")
    default, base = next(iter(RECIPES[name].items()))
    recipes = {"ppo": ppo(base.world, 500_000, 64, base.options, ent_coef=0.01), "a2c": a2c(base)} | RECIPES[name]
    algorithm = algorithm or default
    if algorithm not in recipes:
        raise ValueError(f"{name} has recipes for {', '.join(sorted(recipes))}, not {algorithm}")
    return algorithm, recipes[algorithm]
