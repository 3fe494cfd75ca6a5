"""The filming tasks' options, spaces and expert."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.engine.layout import Flags, FloatRows, derived
from rl_envs.engine.options import ANY, POSITIVE, Number, OneOf, option
from rl_envs.engine.world import Column, Physics, Rules, View
from rl_envs.worlds.drone.bullet_physics import BulletPhysics
from rl_envs.worlds.drone.track import Track, path_check
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.drone.world import FASTEST, Drone, keys_for
from rl_envs.worlds.filming import limits, paths, shots
from rl_envs.worlds.filming.expert import film
from rl_envs.worlds.filming.rules import HIGHEST_TILT, LOWEST_TILT, RULES, lose_sight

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


class Filming(Drone):
    radius: float = option(6.0, "m, λ: how far from the target the shot keeps", Number(0.5, 1000))
    altitude: float = option(3.0, "m, h: how far above its centre", Number(-1, 1000))
    angular_speed: float = option(0.4, "rad/s, ω of the orbit; positive is anticlockwise", Number(-100, 100))
    path: Any = option(
        "wander",
        f"one of {', '.join(paths.NAMES)}; or (x, y) waypoints",
        path_check(paths.NAMES, "(x, y)", (2,)),
    )
    speed: float = option(1.5, "m/s of the target along its path", Number(0, 100))
    position_scale: float = option(1.0, "m of error at which the position term is ½", POSITIVE)
    framing_scale: float | None = option(
        None, "rad of error at which the framing term is ½; if None, a fifth of `field_of_view`", POSITIVE
    )
    bound: float = option(10.0, "m from the wanted point at which the episode ends", Number(1e-3, 1e9))
    start_offset: float = option(1.0, "m by which the start misses, at most, on each axis", Number(0, 100))
    start_aim: float = option(0.5, "rad by which pan and tilt miss at the start, at most", Number(0, math.pi))
    max_speed: float = option(8.0, "m/s at a full action", Number(1e-3, 100))
    max_gimbal_rate: float = option(math.pi / 2, "rad/s at a full action", Number(1e-3, 100))
    field_of_view: float = option(math.radians(50), "rad, from the film's top to its bottom", Number(0.02, 2.8))
    aspect_ratio: float = option(4 / 3, "the film's width over its height, for `target_in_frame`", Number(0.1, 10))
    camera: str = option("both", "follow, onboard or both", OneOf(("follow", "onboard", "both")))

    def check(self) -> None:
        super().check()
        for name, places in self.repertoire.items():
            limits.refuse_impossible(self, name, places, name in shots.OVER_THE_GROUND)

    @functools.cached_property
    def repertoire(self) -> dict[str, limits.Places]:
        """The shots that an episode can draw, each as its place at every step."""
        return {"orbit": self.orbit_start()}

    def orbit_start(self) -> limits.Places:
        """The start of an orbit. Rules use the equation itself; this is for checking the drone's limits."""
        return np.array([shots.orbit(self.radius, self.altitude, self.angular_speed, 0, k * self.dt) for k in range(5)])

    @derived
    def seconds(self) -> float:
        return math.inf

    @derived
    def last_step(self) -> float:
        return float(max(1, np.ceil(self.seconds / self.dt - 1e-9)))

    @derived
    def orbits(self) -> Flags:
        return np.array([name == "orbit" for name in self.repertoire])

    @derived
    def over_the_ground(self) -> Flags:
        return np.array([name in shots.OVER_THE_GROUND for name in self.repertoire])

    @derived
    def places(self) -> FloatRows:
        frames = max(map(len, self.repertoire.values()))
        return np.vstack([np.pad(p, ((0, frames - len(p)), (0, 0)), "edge") for p in self.repertoire.values()])

    @derived
    def safe_start_offset(self) -> float:
        gap = min(limits.clearance(self, places[:1]) for places in self.repertoire.values())
        return min(self.start_offset, 0.6 * gap, 0.5 * self.bound)

    @derived
    def target_speed(self) -> float:
        return 0.0 if isinstance(self.path, str) and self.path == "still" else self.speed

    @derived
    def track(self) -> Track:
        build: Any = paths.named_track if isinstance(self.path, str) else paths.rounded_track
        return build(self.path, self.speed)

    @derived
    def framing_angle(self) -> float:
        return self.framing_scale or self.field_of_view / 5

    @derived
    def focal_length(self) -> float:
        """In half-heights of the film."""
        return 1 / math.tan(self.field_of_view / 2)

    def rules(self) -> Rules:
        return RULES

    def columns(self) -> Sequence[Column]:
        astray = self.bound + FASTEST * self.dt
        return [
            self.measured("wanted point minus the drone's position", "m", astray),
            Column("wanted point's velocity over the next step", "m/s", -FASTEST, FASTEST, 3),
            Column("wanted point's acceleration", "m/s²", -50, 50, 3),
            self.measured("drone's velocity", "m/s", FASTEST),
            self.measured("drone's thrust axis", "unit vector", 1),
            self.measured("drone's angular velocity", "rad/s", self.max_spin),
            self.measured("target minus the drone's position", "m", 1e4),
            self.measured("target's velocity", "m/s", FASTEST),
            self.measured("direction to the target in the camera's axes: ahead, left, up", "unit vector", 1),
            Column("tilt", "rad", LOWEST_TILT, HIGHEST_TILT),
        ]

    def actions(self) -> tuple[str, ...]:
        return ("forward", "left", "up", "pan", "tilt")

    def info(self) -> tuple[str, ...]:
        return INFO

    def parse_start(self, start: Any) -> Sequence[float]:
        numbers = self.read_start(start, "pan", "tilt")
        if "position" not in start:
            numbers[0] = math.nan
        elif limits.clearance(self, np.array([numbers[:3]])) <= 0:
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
    )

    @derived
    def seconds(self) -> float:
        if isinstance(self.shot, str):
            return self.duration or USUAL_SECONDS
        last: float = Number(0, self.duration or 3600)(
            "the last keyframe's time (limited by duration)", self.shot[-1, 0]
        )
        return self.duration or last or USUAL_SECONDS

    @functools.cached_property
    def repertoire(self) -> dict[str, limits.Places]:
        times = np.arange(math.ceil(self.seconds / self.dt) + 3, dtype=np.float64) * np.float64(self.dt)
        if not isinstance(self.shot, str):
            return {"keyframed": shots.through_keyframes(self.shot, times)}
        share = (times / self.seconds).clip(max=1)
        progress = share * share * (3 - 2 * share)

        def places(name: str) -> limits.Places:
            if name == "orbit":
                return self.orbit_start()
            return np.column_stack(
                [axis + 0 * times for axis in shots.MOVES[name](self.radius, self.altitude, progress)]
            )

        return {name: places(name) for name in (shots.NAMES if self.shot == "random" else [self.shot])}


class FilmingOnBullet(Filming, OnBullet):
    def physics(self) -> Physics:
        return BulletPhysics(self.pybullet(), self, self.obstacles, when_hidden=lose_sight)


class OrbitOnBullet(Orbit, FilmingOnBullet):
    fast_twin: ClassVar[str] = "DroneOrbitFast-v0"


class ShotOnBullet(Shot, FilmingOnBullet):
    fast_twin: ClassVar[str] = "DroneShotFast-v0"
