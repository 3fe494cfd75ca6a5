"""The options of filming in a forest."""

import math
from typing import Any

from rl_envs.authoring import PROBABILITY, Number, Vec3, derived, option, rule
from rl_envs.worlds.filming.gimbal import WithCamera, read_framing
from rl_envs.worlds.filming.subject import SUBJECT_RADIUS, apparent_height

CEILING = 3.5  # m. Each tree is a cylinder up to here, and the drone must stay below.
GLADE = 0.1  # m of air, at least, between a tree and a subject or a drone on its plot's border.
SECTORS, REACH = 16, 5.0  # How many range sensors there are, and how many metres each sees.
USUAL_HEIGHT = 2.6  # m


class Parameters(WithCamera):
    gusts: float = option(3.0, "m/s, the wind's standard deviation on each axis", Number(0, 50))
    start_aim: float = option(0.25, "rad by which pan and tilt miss at the start, at most", Number(0, math.pi))
    max_speed: float = option(5.0, "m/s at a full action", Number(1e-3, 100))
    framing: Any = option(
        "long", "the subject's size: long, medium, close, or a share of the film's height", read_framing
    )
    circling_speed: float = option(2.5, "m/s around the subject, anticlockwise, that earn in full", Number(0.1, 50))
    speed: float = option(1.5, "m/s at which the subject walks", Number(0, 5))
    tree_spacing: float = option(3.0, "m, the side of the square plots that have a tree each", Number(1, 100))
    tree_radius: float = option(0.25, "m", Number(0.01, 10))
    tree_cover: float = option(0.8, "the share of the plots that have their tree", PROBABILITY)
    bound: float = option(20.0, "m from the subject at which the episode ends", Number(1, 200))

    def check(self) -> None:
        super().check()
        Number(2 * self.tree_margin, 100)("tree_spacing (limited by tree_radius)", self.tree_spacing)
        Number(0, self.max_speed)("circling_speed + speed (limited by max_speed)", self.circling_speed + self.speed)
        if not 2 <= self.ideal_distance <= self.bound / 1.5:
            raise ValueError(
                f"with this framing and field_of_view the drone must keep {self.ideal_distance:.3g} m from the "
                f"subject; that must be at least 2 m, and at most two thirds of bound, which is {self.bound:g}"
            )

    @derived
    @rule
    def tree_margin(self) -> float:
        """m from a plot's border to its tree's centre, at least. So the borders are always clear."""
        return self.tree_radius + max(SUBJECT_RADIUS, self.vehicle.radius) + GLADE

    @derived
    @rule
    def ideal_distance(self) -> float:
        """m from which the subject has about the wanted size. Its size is nearly in inverse proportion to this."""
        sample = 6.0
        return sample * apparent_height(Vec3(sample, 0.0, 1.5), self.focal_length) / self.wanted_size
