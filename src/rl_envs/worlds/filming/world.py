"""The filming tasks' spaces, shots and expert."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import (
    ANY,
    Column,
    Described,
    FloatRows,
    Number,
    Physics,
    Rules,
    Vec3,
    View,
    derived,
    keys_for,
    option,
)
from rl_envs.worlds.drone.bullet_physics import BulletPhysics
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.drone.world import FASTEST, HEIGHT, Drone, measured
from rl_envs.worlds.filming import limits, paths, shots
from rl_envs.worlds.filming.expert import film
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.rules import HIGHEST_TILT, LOWEST_TILT, RULES, clearance, feel, lose_sight
from rl_envs.worlds.filming.scenery import SCENE

_RULES = dataclasses.replace(RULES, scene=SCENE)
USUAL_SECONDS = 20.0
INFO = (
    "position_term",
    "framing_term",
    "position_error",
    "look_at_error",
    "target_in_frame",
    "drone_position",
    "target_position",
    "target_heading",
    "camera_direction",
)


class Filming(Parameters, Drone):
    def check(self) -> None:
        super().check()
        self._is_flyable  # noqa: B018  It is worked out again only when an option that it reads has changed.

    @derived
    def _is_flyable(self) -> Any:
        for name, places in zip(self.shot_names, self.places.reshape(-1, self.frames, 3), strict=True):
            if name == "orbit":
                times = np.arange(5) * self.dt
                places = np.array([shots.orbit(self.radius, self.altitude, self.angular_speed, 0, t) for t in times])
            limits.refuse_impossible(self, name, places, self._sharpest_bend / self.track_scale)

    @derived
    def _sharpest_bend(self) -> Any:
        return paths.sharpest_bend(self.track)

    def rules(self) -> Rules:
        return _RULES

    def columns(self) -> Sequence[Column]:
        astray = self.bound + FASTEST * self.dt
        return [
            measured("wanted point minus the drone's position", "m", astray),
            Column("wanted point's velocity over the next step", "m/s", -FASTEST, FASTEST, 3),
            Column("wanted point's acceleration", "m/s²", -50, 50, 3),
            measured("drone's velocity", "m/s", FASTEST),
            measured("drone's thrust axis", "unit vector", 1),
            measured("drone's angular velocity", "rad/s", self.max_spin),
            measured("target minus the drone's position", "m", 1e4),
            measured("target's velocity", "m/s", FASTEST),
            measured("direction to the target in the camera's axes: ahead, left, up", "unit vector", 1),
            Column("tilt", "rad", LOWEST_TILT, HIGHEST_TILT),
        ]

    def named_observations(self) -> Mapping[str, Described]:
        *_, velocity, up, spin, _, _, _, tilt = columns = self.columns()
        felt = [HEIGHT, velocity, up, spin, tilt]
        return {"state": Described(columns, RULES.observe), "proprioception": Described(felt, feel)}

    def actions(self) -> tuple[str, ...]:
        return ("forward", "left", "up", "pan", "tilt")

    def info(self) -> tuple[str, ...]:
        return INFO

    def parse_start(self, start: Any) -> Sequence[float]:
        numbers = self.read_start(start, "pan", "tilt")
        if "position" not in start:
            numbers[0] = math.nan
        elif clearance(self, Vec3(*numbers[:3])) <= 0:
            raise ValueError(f"start's position {numbers[:3]} is in the ground or inside the target")
        tilt = Number(LOWEST_TILT, HIGHEST_TILT)("start's tilt", start.get("tilt", 0))
        return [*numbers, ANY("start's pan", start.get("pan", 0)), tilt]

    def controller(self) -> Callable[[FloatRows, FloatRows], None]:
        return functools.partial(film, self)

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.filming.view import FilmingView

        return FilmingView(self, width, height)

    def keys(self) -> Mapping[str, Any]:
        return keys_for(("up", "down", 0.4), ("left", "right", 0.4), ("r", "f", 0.25), ("a", "d", 0.4), ("w", "s", 0.3))


class Orbit(Filming):
    """Circle a moving subject with the camera on it."""


class Shot(Filming):
    """Fly one of ten camera moves, or your own keyframes."""

    shot: Any = option(
        "flyby", f"{', '.join(shots.NAMES)}, random; or keyframes `(seconds, (x, y, z))`", shots.read_shot
    )
    duration: float | None = option(
        None,
        f"s after which the episode is truncated; if None, {USUAL_SECONDS:g} or the last keyframe's time",
        Number(0.5, 3600),
        fixed=True,
    )

    @derived
    def seconds(self) -> float:
        if isinstance(self.shot, str):
            return self.duration or USUAL_SECONDS
        last: float = Number(0, self.duration or 3600)(
            "the last keyframe's time (limited by duration)", self.shot[-1, 0]
        )
        return self.duration or last or USUAL_SECONDS

    @derived
    def shot_names(self) -> tuple[str, ...]:
        return (
            ("keyframed",) if not isinstance(self.shot, str) else shots.NAMES if self.shot == "random" else (self.shot,)
        )

    @derived
    def places(self) -> FloatRows:
        times = np.arange(math.ceil(self.seconds / self.dt) + 3, dtype=np.float64) * np.float64(self.dt)
        if not isinstance(self.shot, str):
            return shots.through_keyframes(self.shot, times)
        share = (times / self.seconds).clip(max=1)
        progress = share * share * (3 - 2 * share)
        moves = [
            (0, 0, 0) if name == "orbit" else shots.MOVES[name](self.radius, self.altitude, progress)
            for name in self.shot_names
        ]
        return np.vstack([np.column_stack([axis + 0 * times for axis in move]) for move in moves])

    def structure(self) -> Any:
        return super().structure(), len(self.shot_names)  # The state holds a number among them.


class FilmingOnBullet(Filming, OnBullet):
    def physics(self) -> Physics:
        return BulletPhysics(self.pybullet(), self.obstacles, when_hidden=lose_sight)


class OrbitOnBullet(Orbit, FilmingOnBullet):
    fast_twin: ClassVar[str] = "DroneOrbitFast-v0"


class ShotOnBullet(Shot, FilmingOnBullet):
    fast_twin: ClassVar[str] = "DroneShotFast-v0"
