"""The options that the driving tasks share."""

import math
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import Floats, Number, OneOf, Options, derived, option, rule
from rl_envs.worlds.driving.control import HEADING_TIME
from rl_envs.worlds.driving.road import Road

MOST_CARS = 2000


def control_option(default: str, *others: str) -> Any:
    return option(default, " or ".join((default, *others)), OneOf((default, *others)))


def dt_option(default: float) -> Any:
    return option(default, "s a step", Number(0.01, 5), fixed=True)


def substeps_option(default: int) -> Any:
    return option(default, "moves in each", Number(1, 1000, whole=True))


def cars_option(default: int) -> Any:
    return option(default, "other cars", Number(0, MOST_CARS, whole=True))


class Steered(Options):
    control: str = control_option("manoeuvres", "continuous")
    dt: float = dt_option(1.0)
    substeps: int = substeps_option(15)

    def check(self) -> None:
        if self.substeps < (needed := math.ceil(self.dt / HEADING_TIME - 1e-9)):
            raise ValueError(
                f"steering is unstable if a move takes over {HEADING_TIME} s; make substeps {needed} or more"
            )

    @derived
    def substep(self) -> float:
        return self.dt / self.substeps

    @derived
    def by_manoeuvres(self) -> bool:
        return self.control == "manoeuvres"


class Driving(Steered):
    """On a road."""

    levels: ClassVar[tuple[float, ...]]  # The evenly spaced speeds that manoeuvres choose among.

    @derived
    def speeds(self) -> Floats:
        return np.array(self.levels, float)

    @derived
    def road(self) -> Road:
        raise NotImplementedError


class Following(Driving):
    """IDM's constants."""

    cars: int = cars_option(0)
    density: float = option(1.0, "divides the gaps between cars at the start", Number(0.1, 3))
    idm_acceleration: float = option(3.0, "m/s², a: traffic's on a free road", Number(0.5, 6))
    idm_braking: float = option(5.0, "m/s², b: what it finds comfortable", Number(1, 6))
    idm_distance: float = option(10.0, "m, d₀: between the centres of cars in a jam", Number(8, 50))
    idm_headway: float = option(1.5, "s, T: the time that it keeps behind its leader", Number(0.5, 10))

    @derived
    @rule
    def idm_caution(self) -> float:
        """1 / (2 √(a b))"""
        return 0.5 / math.sqrt(self.idm_acceleration * self.idm_braking)


class Changing(Following):
    """MOBIL's constants."""

    politeness: float = option(0.0, "p: how much others' losses count against a change of lane", Number(0, 1))
    least_gain: float = option(0.2, "m/s² that a change of lane must gain", Number(0, 100))
    safe_braking: float = option(2.0, "m/s² that a change of lane may force on anyone", Number(0, 4))
