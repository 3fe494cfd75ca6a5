"""All that a world of your own is written with."""

from rl_envs.engine.chance import choice, normals, uniform
from rl_envs.engine.jit import rule
from rl_envs.engine.layout import Bytes, FloatRows, Floats, Ints, derived
from rl_envs.engine.maths import clip, sin_cos, wrap_angle
from rl_envs.engine.options import POSITIVE, PROBABILITY, Number, OneOf, Several, option
from rl_envs.engine.state import Episode
from rl_envs.engine.vectors import Vec3
from rl_envs.engine.world import Column, Rules, When, World

__all__ = [
    "POSITIVE", "PROBABILITY", "Bytes", "Column", "Episode", "FloatRows", "Floats", "Ints", "Number", "OneOf",
    "Rules", "Several", "Vec3", "When", "World", "choice", "clip", "derived", "normals", "option", "rule",
    "sin_cos", "uniform", "wrap_angle",
]  # fmt: skip
