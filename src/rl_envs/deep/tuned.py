"""Each world's tuned settings."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium

from rl_envs.catalog import CATALOG, world_class
from rl_envs.spec.observations import PICTURES
from rl_envs.worlds.drone.obstacles import read_obstacles


class Recipe(NamedTuple):
    gamma: float
    learners: Mapping[str, Mapping[str, Any]]  # Settings by algorithm. `rl-envs train` uses the first.
    practice: Mapping[str, Any] = {}  # Options for the world, in training only.
    from_pictures: Mapping[str, Mapping[str, Any]] = {}  # As `learners`. They are laid over the others.
    on_a_gpu: Mapping[str, Mapping[str, Any]] = {}  # Likewise. There, a large batch takes no longer than a small one.


_GRID = dict(steps=120_000, envs=128, minibatch=256, learning_rate=5e-3, target_every=20, epsilon=0.2)
_LARGE_GRID = _GRID | dict(reward_scale=0.1, double=True)
_SMALL_GRID = _GRID | dict(steps=20_000, envs=64, target_every=10, reward_scale=0.1)
_DQN = dict(envs=64, minibatch=256, target_every=20)
_PPO = dict(envs=256, rollout=4096, minibatch=1024, epochs=2, learning_rate=5e-3)
_BALANCING = dict(envs=64, gae_lambda=0.97, width=32, critic_width=32)
_FLYING = dict(gae_lambda=0.95, sigma=0.55, last_sigma=0.1, critic_width=32)
_DRIVING = _PPO | dict(envs=512, rollout=8192, epochs=3, entropy_bonus=0.03)
_HARD = dict(rollout=16384, width=128, critic_width=128, sigma=0.5, last_sigma=0.12)
_CAREFUL = dict(minibatch=1024, epochs=3, clip=0.15)

# In any world, convolutions need smaller steps, and pictures fill the memory.
_FROM_PICTURES: dict[str, dict[str, Any]] = {
    "dqn": dict(minibatch=64, replays=2, memory=20_000, learning_rate=2e-3),
    "ppo": dict(envs=64, rollout=2048, minibatch=256, epochs=2, learning_rate=1e-3),
    "a2c": dict(learning_rate=1e-3),
}

RECIPES = {
    "Cliff": Recipe(0.99, {"dqn": _LARGE_GRID}, from_pictures={"dqn": dict(steps=60_000)}),
    "RewardGrid": Recipe(0.9, {"dqn": _SMALL_GRID}),
    # From the maze's own start, random moves find the cheese once in 100,000 episodes.
    "RatMaze": Recipe(
        0.95,
        {"dqn": _GRID | dict(steps=80_000), "ppo": _PPO | dict(learning_rate=1e-2, entropy_bonus=0.01)},
        {"random_start": True},
    ),
    "CartPole": Recipe(
        0.99,
        {
            "ppo": _BALANCING | dict(steps=80_000, minibatch=1024, epochs=4, learning_rate=1e-2),
            "a2c": _BALANCING | dict(rollout=1024, learning_rate=5e-3, entropy_bonus=0.01),
            "dqn": _DQN | dict(steps=100_000, memory=100_000, n_step=10),
        },
    ),
    "SonarRobot": Recipe(0.98, {"ppo": _PPO | dict(steps=250_000, entropy_bonus=0.005), "dqn": _DQN}),
    "SonarGoal": Recipe(0.97, {"ppo": _HARD | dict(steps=8_000_000, envs=512, minibatch=2048, epochs=3)}),
    # Some episodes start far off or upside down, and all are short, because recovering is the hard part.
    "QuadrotorFast": Recipe(
        0.935,
        {
            "ppo": _FLYING | dict(steps=540_000, envs=512, rollout=8192, learning_rate=5.5e-3, **_CAREFUL),
            "a2c": _FLYING | dict(steps=2_000_000, envs=128, rollout=1024),
        },
        {"start_sigma": {"uniform": ((0.5, 0.7), (1.7, 1.4))}, "max_episode_steps": 50},
        on_a_gpu={"ppo": dict(steps=4_000_000, envs=4096, rollout=65536, minibatch=16384, epochs=2)},
    ),
    "DroneOrbitFast": Recipe(0.95, {"ppo": _PPO | dict(steps=400_000, sigma=0.3), "a2c": dict(steps=500_000)}),
    "DroneShotFast": Recipe(0.95, {"ppo": _PPO | dict(steps=1_500_000, sigma=0.5)}),
    "DroneCinemaFast": Recipe(
        0.99, {"ppo": _HARD | dict(steps=12_000_000, envs=256, minibatch=512, epochs=2, learning_rate=1e-3)}
    ),
    # Braking is safe and pays 0.7 a step. Without a large bonus for exploring, PPO settles for little more.
    "Highway": Recipe(
        0.9,
        {
            "ppo": _DRIVING | dict(steps=2_400_000, gae_lambda=0.3, entropy_bonus=0.3),
            "dqn": _DQN
            | dict(steps=1_200_000, envs=256, minibatch=512, width=128, memory=300_000, double=True, dueling=True),
        },
    ),
    "Overtake": Recipe(0.95, {"ppo": _DRIVING | dict(steps=1_200_000, gae_lambda=0.7)}),
    "Merge": Recipe(0.95, {"ppo": _DRIVING | dict(steps=800_000, gae_lambda=0.7)}),
    "Intersection": Recipe(0.95, {"ppo": _DRIVING | dict(steps=400_000)}),
    "LaneKeep": Recipe(
        0.95, {"ppo": _PPO | dict(steps=500_000, sigma=0.3)}, from_pictures={"ppo": dict(steps=160_000)}
    ),
    "Parking": Recipe(0.97, {"ppo": _PPO | dict(steps=4_000_000, sigma=0.5)}),
    # PPO from nothing never lifts an object; examples/learn_to_grasp.py imitates first. DQN is for control="descend".
    "Grasp": Recipe(
        0.9,
        {
            "ppo": dict(steps=50_000, sigma=0.3),
            "dqn": _DQN | dict(epsilon=0.1, n_step=3, double=True, dueling=True, width=128),
        },
        from_pictures={
            "dqn": dict(steps=120_000, envs=32, replays=4, memory=60_000, learning_rate=1e-3, target_every=100)
        },
    ),
    "ThreePolicies": Recipe(0.99, {"dqn": _SMALL_GRID | dict(reward_scale=0.01)}),
    "GoalGrid": Recipe(0.9, {"dqn": _SMALL_GRID}),
    "GreedyTrap": Recipe(0.95, {"dqn": _SMALL_GRID | dict(steps=80_000)}),
    "Homeostasis": Recipe(0.95, {"dqn": _GRID | dict(steps=300_000, reward_scale=0.02, double=True)}),
    "Bandit": Recipe(0.0, {"dqn": _SMALL_GRID}),  # Its arms change with each episode, so there is nothing to keep.
    "FourByThree": Recipe(0.99, {"dqn": _GRID}),
    "TeleportGrid": Recipe(0.9, {"dqn": _SMALL_GRID | dict(steps=60_000)}),
    "WindyGrid": Recipe(0.95, {"dqn": _LARGE_GRID | dict(steps=250_000)}),
    "RandomWalk": Recipe(1.0, {"dqn": _SMALL_GRID}),
    "DynaMaze": Recipe(0.95, {"dqn": _GRID | dict(double=True)}),
    "Gambler": Recipe(0.99, {"ppo": _PPO | dict(steps=1_000_000)}),
    "CarRental": Recipe(0.9, {"ppo": _PPO | dict(steps=1_000_000)}),
    "Blackjack": Recipe(1.0, {"ppo": _PPO | dict(steps=1_000_000)}),
    # At random the real car never reaches the goal, so some episodes have a stronger engine.
    "MountainCar": Recipe(
        0.99,
        {"ppo": _PPO | dict(steps=1_000_000, envs=64, rollout=8192, gae_lambda=0.98, entropy_bonus=0.02)},
        {"force": {"uniform": (0.0008, 0.003)}},
    ),
    "GridWorld": Recipe(0.99, {"dqn": _LARGE_GRID}),
    "FiniteMDP": Recipe(0.95, {"dqn": _GRID}),
}
_IDS = {entry.id for entry in CATALOG}


def twin_for(id: str, options: Mapping[str, Any] = {}) -> str:
    """A drone's Fast twin, unless it has URDF obstacles, which that cannot read. Any other id is its own twin."""
    twin = id.replace("-v", "Fast-v")
    if twin not in _IDS:
        return id
    return (
        id if any(each.kind == "urdf" for each in read_obstacles("obstacles", options.get("obstacles", ()))) else twin
    )


def _recipe_for(id: str | None) -> Recipe | None:
    return RECIPES.get(twin_for(id).removeprefix("rl_envs/").rpartition("-")[0]) if id in _IDS else None


def usual_algorithm(id: str) -> str:
    recipe = _recipe_for(id)
    return next(iter(recipe.learners)) if recipe else "ppo"


def _sees_pictures(id: str, options: Mapping[str, Any]) -> bool:
    usual = world_class(gymnasium.spec(id).kwargs["world"]).declared()["observation"].default
    return any(name in options.get("observation", usual) for name in PICTURES)


def settings_for(
    id: str | None, algorithm: str, options: Mapping[str, Any] = {}, on_a_gpu: bool = False
) -> dict[str, Any]:
    if not (recipe := _recipe_for(id)):
        return {}
    settings = {"gamma": recipe.gamma, **recipe.learners.get(algorithm, {})}
    if _sees_pictures(str(id), options):
        return {**settings, **_FROM_PICTURES[algorithm], **recipe.from_pictures.get(algorithm, {})}
    return {**settings, **recipe.on_a_gpu.get(algorithm, {})} if on_a_gpu else settings


def practice_for(id: Any, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The id and the options to train on."""
    recipe = _recipe_for(id)
    return twin_for(id, options), {**(recipe.practice if recipe else {}), **options}
