"""What every drone task's world shares: its starts, its noise and the trial of its expert."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import (
    Column,
    FloatRows,
    Number,
    Policy,
    Stage,
    World,
    length,
    refuse_unknown_keys,
    tried,
    vector,
)
from rl_envs.worlds.drone.flight import START_KEYS
from rl_envs.worlds.drone.link import MOST_AXES
from rl_envs.worlds.drone.obstacles import Obstacle
from rl_envs.worlds.drone.parameters import LONGEST_DELAY, Flying, Noise
from rl_envs.worlds.drone.scenery import add_plain_obstacles
from rl_envs.worlds.drone.vehicle import preset_named

FASTEST = 250.0
"""m/s. The bound on observed velocities: full thrust for a whole episode stays under it."""


_QUANTITIES = {"m": "position", "m/s": "velocity", "rad/s": "angular_velocity"}


def measured(name: str, unit: str, bound: float, size: int = 3) -> Column:
    """A column that a sensor measures. Its unit picks its kind of noise; with any other unit, it is a direction."""
    return Column(name, unit, -bound, bound, size, noise=f"sensor_noise.{_QUANTITIES.get(unit, 'attitude')}")


HEIGHT = measured("height above the ground", "m", 1e4, 1)


class Drone(Flying, World):
    frame_size: ClassVar[tuple[int, int]] = (640, 480)
    trail: ClassVar[tuple[str, ...]] = ("position", "target_position")
    reads_urdf: ClassVar[bool] = False

    @classmethod
    def spelled_out(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        full, vehicle, noise = dict(given), given.get("vehicle"), given.get("sensor_noise")
        if isinstance(vehicle, str):
            vehicle = full["vehicle"] = {"like": vehicle}
        if isinstance(vehicle, Mapping) and "like" in vehicle:
            full.setdefault("dt", preset_named(vehicle["like"]).dt)
        if isinstance(noise, Mapping) and noise.keys() in ({"uniform"}, {"each"}):
            full["sensor_noise"] = dict.fromkeys(Noise.declared(), noise)
        return full

    def fixed_obstacles(self) -> tuple[Obstacle, ...]:
        return getattr(self, "obstacles", ())

    def check(self) -> None:
        super().check()
        if not self.reads_urdf and any(each.kind == "urdf" for each in self.fixed_obstacles()):
            raise ValueError("URDF obstacles need PyBullet: use the id without Fast, or boxes, spheres and cylinders")

    def fixtures(self, stage: Stage) -> None:
        add_plain_obstacles(stage, self.fixed_obstacles())

    def array_sizes(self) -> Mapping[str, int]:
        return {"sent": MOST_AXES * (math.ceil(LONGEST_DELAY / self.dt) + 2)}

    def implied_ranges(self) -> Mapping[str, Any]:
        if not self.randomize:
            return {}
        ends = (1 - self.randomize, 1 + self.randomize)
        constants = {name: np.array(getattr(self.vehicle, name)) for name in ("mass", "inertia", "thrust")}
        return {"vehicle": {name: {"uniform": [end * value for end in ends]} for name, value in constants.items()}}

    def continuous_actions(self) -> bool:
        return True

    def frames_per_second(self) -> int:
        return round(1 / self.dt)

    def controller(self) -> Callable[[FloatRows, FloatRows], None]:
        """A new function that fills the expert's actions, given the observations."""
        raise NotImplementedError

    def expert(self) -> Policy:
        def new_expert() -> Policy:
            fill, axes = self.controller(), len(self.actions())

            def policy(observations: Any) -> Any:
                actions = np.zeros((len(observations), axes))
                fill(observations, actions)
                return actions.clip(-1, 1).astype(np.float32)

            return policy

        # Obstacles are no fault of the expert's, which does not look for them.
        return tried(self.changed({"obstacles": ()}) if self.fixed_obstacles() else self, self.dt, new_expert)

    def read_start(self, start: Any, *other_keys: str) -> list[float]:
        """The vectors of START_KEYS in a row; what is left out is zero."""
        refuse_unknown_keys("start", start, (*START_KEYS, *other_keys))
        position, rpy, velocity, spin = (vector(f"start's {key}", start.get(key, (0, 0, 0))) for key in START_KEYS)
        Number(0, FASTEST / 2)("start's speed", length(velocity))
        Number(0, self.max_spin)("start's angular speed (limited by max_spin)", length(spin))
        return [*position, *(math.remainder(angle, math.tau) for angle in rpy), *velocity, *spin]
