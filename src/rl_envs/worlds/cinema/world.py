"""The spaces and the expert of filming in a forest."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from rl_envs.authoring import Column, Described, FloatRows, Number, Rules, Vec3, View, length
from rl_envs.worlds.cinema.expert import circle
from rl_envs.worlds.cinema.parameters import CEILING, REACH, SECTORS, Parameters
from rl_envs.worlds.cinema.rules import RULES, feel
from rl_envs.worlds.cinema.scenery import SCENE
from rl_envs.worlds.drone.twin import OnBullet
from rl_envs.worlds.filming.camera_drone import CameraDrone
from rl_envs.worlds.filming.subject import CENTRE_HEIGHT

_RULES = dataclasses.replace(RULES, scene=SCENE)
_RANGES = Column(
    "range to a tree, by sector, from ahead round to the left", "m", 0, REACH, SECTORS, "sensor_noise.position"
)


class Cinema(Parameters, CameraDrone):
    """Keep circling a wandering subject, at the right size and in sight, among trees and in gusts."""

    def rules(self) -> Rules:
        return _RULES

    def columns(self) -> Sequence[Column]:
        size, in_frame = (
            Column("subject's size", "share of the film's height", 0, 1),
            Column("in frame", "0 or 1", 0, 1),
        )
        return [*self.felt_columns(), _RANGES, *self.target_columns(), size, in_frame]

    def named_observations(self) -> Mapping[str, Described]:
        felt = Described([*self.felt_columns(), _RANGES], feel)
        return {"state": Described(self.columns(), RULES.observe), "proprioception": felt}

    def info(self) -> tuple[str, ...]:
        return ("framing_term", "size_term", "circling_term", "subject_size", "target_in_frame", "crashed")

    def parse_start(self, start: Any) -> Sequence[float]:
        numbers = super().parse_start(start)
        if "position" in start:
            Number(0, self.bound)("start's distance from the subject (limited by bound)", length(Vec3(*numbers[:3])))
            Number(0, CEILING)("start's height above the ground", numbers[2] + CENTRE_HEIGHT)
        return numbers

    def controller(self) -> Callable[[FloatRows, FloatRows], None]:
        return functools.partial(circle, self)

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.cinema.view import CinemaView

        return CinemaView(self, width, height)


class CinemaOnBullet(Cinema, OnBullet):
    fast_twin: ClassVar[str] = "DroneCinemaFast-v0"
