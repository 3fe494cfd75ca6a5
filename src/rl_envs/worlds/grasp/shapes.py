"""The objects, generated from a seed. Each shape is about its own centre, and is narrowest along its y."""

import colorsys
import functools
from typing import NamedTuple

import numpy as np

from rl_envs.authoring import FloatRows, Vec3, row_reader

SETS = ("train", "test")
EACH_SET = 200
BLOCK, CAN, ROLLER, BALL, PILL = range(5)  # A can stands on its end. A roller and a pill lie along x.


class Shape(NamedTuple):
    kind: float
    size: Vec3  # m: its length, its width and its height.
    colour: Vec3
    mass: float  # kg
    friction: float


shape_at = row_reader(Shape)


def _drawn(kind: int, random: np.random.RandomState) -> list[float]:
    length, width, height = random.uniform((0.05, 0.025, 0.025), (0.08, 0.05, 0.055))
    size = {
        BLOCK: (length, width, height),
        CAN: (width, width, 0.7 * width + 0.4 * height),
        ROLLER: (length, width, width),
        BALL: (width + 0.005,) * 3,
        PILL: (length + 0.005, 0.8 * width + 0.005, 0.8 * width + 0.005),
    }[kind]
    colour = 255 * np.array(colorsys.hsv_to_rgb(*random.uniform((0, 0.6, 0.65), (1, 1, 1))))
    mass, friction = random.uniform((0.03, 0.5), (0.2, 1.2))
    return [kind, *size, *colour.round(), mass, friction]


@functools.lru_cache(8)
def shapes_of(name: str, seed: int) -> FloatRows:
    """A Shape in each row. The two sets come from different random streams."""
    random = np.random.RandomState([seed, SETS.index(name)])  # Unlike NumPy's newer generators, it will never change.
    return np.array([_drawn(k % 5, random) for k in range(EACH_SET)])
