"""The one list of ids. Tests, docs, benchmarks and the command line all iterate over it."""

import importlib.util
import multiprocessing
import pkgutil
import sys
from typing import TYPE_CHECKING, NamedTuple

import gymnasium

if TYPE_CHECKING:
    from rl_envs.spec.world import World


class Entry(NamedTuple):
    name: str
    world: str  # Under rl_envs.worlds, as text so that listing the worlds imports none of them.
    step_limit: int | None
    summary: str
    reward_threshold: float | None = None  # The mean return at which the task counts as solved.

    @property
    def id(self) -> str:
        return f"rl_envs/{self.name}"

    @property
    def needs_pybullet(self) -> bool:
        return self.world.endswith("OnBullet")

    @property
    def available(self) -> bool:
        return not self.needs_pybullet or importlib.util.find_spec("pybullet") is not None


CATALOG = (
    Entry("Cliff-v0", "grid.cliff:Cliff", 500, "walk along the cliff to the goal"),
    Entry("RewardGrid-v0", "grid.lectures:RewardGrid", 50, "the lecture's 3×3 grid of rewards"),
    Entry("RatMaze-v0", "maze.world:RatMaze", None, "find the cheese without retracing steps"),
    Entry("CartPole-v0", "cartpole.world:CartPole", 500, "balance a pole on a cart", reward_threshold=475.0),
    Entry("SonarRobot-v0", "robot.world:SonarRobot", 500, "avoid walls by infrared and sonar"),
    Entry("SonarGoal-v0", "navigation.world:SonarGoal", 200, "find the way to a goal in a new floor plan, by lidar"),
    Entry("Quadrotor-v0", "tracker.world:TrackerOnBullet", 250, "track a flying target, on PyBullet"),
    Entry("QuadrotorFast-v0", "tracker.world:Tracker", 250, "track a flying target, compiled"),
    Entry("DroneOrbit-v0", "filming.world:OrbitOnBullet", 400, "film an ORBIT shot, on PyBullet"),
    Entry("DroneOrbitFast-v0", "filming.world:Orbit", 400, "film an ORBIT shot, compiled"),
    Entry("DroneShot-v0", "filming.world:ShotOnBullet", None, "film any of 26 camera moves, on PyBullet"),
    Entry("DroneShotFast-v0", "filming.world:Shot", None, "film any of 26 camera moves, compiled"),
    Entry("DroneCinema-v0", "cinema.world:CinemaOnBullet", 400, "circle a subject among trees, on PyBullet"),
    Entry("DroneCinemaFast-v0", "cinema.world:Cinema", 400, "circle a subject among trees, compiled"),
    Entry("Highway-v0", "driving.highway:Highway", 40, "drive fast through traffic"),
    Entry("Overtake-v0", "driving.overtake:Overtake", 40, "pass slow cars on a two-way road"),
    Entry("Merge-v0", "driving.merge:Merge", 20, "join a highway from a ramp before it ends"),
    Entry("Intersection-v0", "driving.intersection:Intersection", 30, "cross or turn at an unsigned junction"),
    Entry("LaneKeep-v0", "driving.lane_keep:LaneKeep", None, "lap a track, within the tyres' grip"),
    Entry("Parking-v0", "driving.parking:Parking", 100, "park in a given bay among parked cars"),
    Entry("Grasp-v0", "grasp.world:GraspOnBullet", 40, "pick up an object from a camera's picture, on PyBullet"),
    Entry("ThreePolicies-v0", "table.world:ThreePolicies", 100, "three routes through six states"),
    Entry("GoalGrid-v0", "grid.lectures:GoalGrid", 100, "Mitchell's 2×3 grid with one goal"),
    Entry("GreedyTrap-v0", "grid.lectures:GreedyTrap", 100, "a small prize nearby, a large one far off"),
    Entry("Homeostasis-v0", "homeostasis.world:Homeostasis", 200, "keep food and water near their set point"),
    Entry("Bandit-v0", "bandit.world:Bandit", 1000, "find the best of ten arms"),
    Entry("FourByThree-v0", "textbook.four_by_three:FourByThree", 200, "Russell and Norvig's slippery grid"),
    Entry("TeleportGrid-v0", "textbook.teleport_grid:TeleportGrid", 100, "a grid with two teleports, and no end"),
    Entry("WindyGrid-v0", "textbook.windy_grid:WindyGrid", 1000, "reach the goal across a wind"),
    Entry("RandomWalk-v0", "textbook.random_walk:RandomWalk", 2000, "predict at which end a random walk stops"),
    Entry("DynaMaze-v0", "textbook.dyna_maze:DynaMaze", 1000, "a small maze, for learning by planning"),
    Entry("Gambler-v0", "textbook.gambler:Gambler", 1000, "stake your capital on a coin"),
    Entry("CarRental-v0", "textbook.car_rental:CarRental", 100, "move Jack's rental cars between two places"),
    Entry("Blackjack-v0", "textbook.blackjack:Blackjack", 30, "beat the dealer without going over 21"),
    Entry("MountainCar-v0", "mountain_car.world:MountainCar", 200, "rock a car up a hill", reward_threshold=-110.0),
    Entry("GridWorld-v0", "grid.custom:GridWorld", 500, "a grid from your own map"),
    Entry("FiniteMDP-v0", "table.world:FiniteMDP", 500, "an MDP from your own table"),
)
"""An entry for each of our ids, with its `id`, `name`, `step_limit` and `summary`, and whether it is `available`."""


class WorldName(str):
    """A class's "module:Class" name, which JSON can hold. It keeps the class too, as that may not be importable."""

    cls: type[World]

    @staticmethod
    def of(world: type[World]) -> WorldName:
        name = WorldName(f"{world.__module__}:{world.__qualname__}")
        name.cls = world
        return name

    def resolve(self) -> type[World]:
        # A worker process gets a copy of a class from `__main__`. Pickle can send it back only if it finds it there.
        if self.cls.__module__ == "__main__" and multiprocessing.parent_process():
            setattr(sys.modules["__main__"], self.cls.__name__, self.cls)
        return self.cls


def world_class(name: str | type[World]) -> type[World]:
    if isinstance(name, WorldName):
        return name.resolve()
    return pkgutil.resolve_name(name) if isinstance(name, str) else name


def register(
    id: str, world: str | type[World], max_episode_steps: int | None = None, reward_threshold: float | None = None
) -> None:
    """Gives a World class, or its "module:Class" name, an id for `gymnasium.make` and `make_vec`."""
    gymnasium.register(
        id,
        entry_point="rl_envs.engine.env:Env",
        vector_entry_point="rl_envs.engine.vector:VectorEnv",
        max_episode_steps=max_episode_steps,
        reward_threshold=reward_threshold,
        kwargs={"world": WorldName.of(world) if isinstance(world, type) else world},
    )


def register_catalog() -> None:
    for entry in CATALOG:
        register(entry.id, f"rl_envs.worlds.{entry.world}", entry.step_limit, entry.reward_threshold)


def full_id(name: str) -> str:
    """The registered id for a name such as "Cliff", "Cliff-v0" or "rl_envs/Cliff-v0". Others pass through."""
    short = name.removeprefix("rl_envs:").removeprefix("rl_envs/").lower()
    for entry in CATALOG:
        if short in (entry.name.lower(), entry.name.lower().rpartition("-")[0]):
            return entry.id
    return name
