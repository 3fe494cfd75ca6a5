"""The filming tasks' spaces, shots and expert."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import Column, Described, FloatRows, Number, Physics, Rules, View, derived, option
from rl_envs.worlds.drone.bullet_physics import BulletPhysics
from rl_envs.worlds.drone.path_files import refuse_idle_speed
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.drone.world import FASTEST, measured
from rl_envs.worlds.filming import gimbal, limits, paths, script, sequences, shots, staging
from rl_envs.worlds.filming.camera_drone import CameraDrone
from rl_envs.worlds.filming.expert import film
from rl_envs.worlds.filming.parameters import ORBIT, Parameters
from rl_envs.worlds.filming.rules import RULES
from rl_envs.worlds.filming.scenery import SCENE, STAGED_SCENE

_PLAIN = dataclasses.replace(RULES, scene=SCENE)
_STAGED = dataclasses.replace(staging.STAGED, scene=STAGED_SCENE, extends=_PLAIN)
_ZOOMING = dataclasses.replace(staging.ZOOMING, scene=STAGED_SCENE)
_ZOOM = Column("logarithm of the zoom", "", math.log(staging.LEAST_ZOOM), math.log(staging.MOST_ZOOM))
_MOST_STEPS = 100_000  # Where several shots each need a row of a table for each step.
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


class Filming(Parameters, CameraDrone):
    info_fields: ClassVar[Mapping[str, str]] = {"drone_position": "position"}

    def check(self) -> None:
        super().check()
        refuse_idle_speed(self)
        if self.wanted_size and all(take.move.angles for take in self.takes):
            raise ValueError(f"framing is the subject's size, but the {self.takes[0].name} shot does not look at it")
        self._is_flyable  # noqa: B018  It is worked out again only when an option that it reads has changed.

    @derived
    def _is_flyable(self) -> Any:
        limits.refuse_impossible(self, self._sharpest_bend / self.track_scale)

    @derived
    def _sharpest_bend(self) -> Any:
        return paths.sharpest_bend(self.track)

    def rules(self) -> Rules:
        return _ZOOMING if self.zoom else _STAGED if self.is_staged else _PLAIN

    def columns(self) -> Sequence[Column]:
        _, *motion, tilt = self.felt_columns()
        lens = [_ZOOM, Column("logarithm of the wanted size over the subject's", "", -20, 20)]
        return [
            measured("wanted point minus the drone's position", "m", self.bound + FASTEST * self.dt),
            Column("wanted point's velocity over the next step", "m/s", -FASTEST, FASTEST, 3),
            Column("wanted point's acceleration", "m/s²", -50, 50, 3),
            *motion,
            *self.target_columns(),
            tilt,
            *lens * self.zoom,
        ]

    def named_observations(self) -> Mapping[str, Described]:
        felt = Described(
            self.felt_columns() + [_ZOOM] * self.zoom, staging.feel_with_zoom if self.zoom else gimbal.feel
        )
        return {"state": Described(self.columns(), self.rules().observe), "proprioception": felt}

    def actions(self) -> tuple[str, ...]:
        return gimbal.Order._fields if self.zoom else super().actions()

    def info(self) -> tuple[str, ...]:
        return INFO + ("subject_size", "size_term") * bool(self.wanted_size) + ("zoom",) * self.zoom

    def controller(self) -> Callable[[FloatRows, FloatRows], None]:
        return functools.partial(film, self)

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.filming.view import FilmingView

        return FilmingView(self, width, height)


class Orbit(Filming):
    """Circle a moving subject with the camera on it."""


class Shot(Filming):
    """Fly one of 26 camera moves, a sequence of them, or your own keyframes."""

    shot: Any = option(
        None,
        "a shot's name, flyby if None; random, for one of the first ten; any; or keyframes `(seconds, (x, y, z))`",
        script.read_shot,
    )
    sequence: Any = option(None, "`(shot, seconds)` for each shot to fly in turn", sequences.read_sequence)
    duration: Any = option(
        None,
        f"s after which the episode is truncated; if None, {USUAL_SECONDS:g} or the last keyframe's time",
        Number(0.5, script.LONGEST),
    )

    @derived
    def seconds(self) -> float:
        if self.sequence:
            if self.shot is not None or self.duration:
                raise ValueError("a sequence names its own shots and their seconds; leave shot and duration out")
            return float(sum(seconds for _, seconds in self.sequence))
        if not isinstance(self.shot, np.ndarray):
            return float(self.duration or USUAL_SECONDS)
        most = self.duration or script.LONGEST
        last = Number(0, most)("the last keyframe's time (limited by duration)", self.shot[-1, 0])
        return float(self.duration or last or USUAL_SECONDS)

    @derived
    def takes(self) -> list[script.Take]:
        times = np.arange(math.ceil(self.seconds / self.dt) + 3, dtype=np.float64) * np.float64(self.dt)
        if isinstance(self.shot, np.ndarray):
            return [script.whole_take("keyframed", script.through_keyframes(self.shot, times), len(times))]
        if (self.sequence or self.shot == "any") and len(times) > _MOST_STEPS:
            raise ValueError(f'a sequence, or shot="any", may last {_MOST_STEPS:,} steps; raise dt, or shorten it')
        if self.sequence:
            return sequences.takes_in_turn(self, self.sequence, len(times), self._sharpest_bend / self.track_scale)
        names = {"random": shots.FIRST_TEN, "any": shots.NAMES}.get(self.shot, (self.shot or "flyby",))
        progress = script.eased(times / self.seconds)
        moves = (
            ORBIT if name == "orbit" else shots.MOVES[name](self.radius, self.altitude, progress) for name in names
        )
        return [script.whole_take(name, move, len(times)) for name, move in zip(names, moves, strict=True)]

    def structure(self) -> Any:
        return super().structure(), self.choices  # The state holds a number among them.


class FilmingOnBullet(Filming, OnBullet):
    def physics(self) -> Physics:
        return BulletPhysics(self.pybullet(), self.obstacles, when_hidden=gimbal.lose_sight)


class OrbitOnBullet(Orbit, FilmingOnBullet):
    fast_twin: ClassVar[str] = "DroneOrbitFast-v0"


class ShotOnBullet(Shot, FilmingOnBullet):
    fast_twin: ClassVar[str] = "DroneShotFast-v0"
