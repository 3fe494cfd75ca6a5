"""All that a world is written with. The built-in worlds use nothing else of the engine's."""

from rl_envs.compiler.errors import nearest
from rl_envs.compiler.instructions import larger, smaller, unsigned
from rl_envs.compiler.intrinsics import item_reader, row_reader
from rl_envs.compiler.jit import compiled, rule
from rl_envs.compiler.layout import Bits, ByteRows, Bytes, Flags, FloatRows, Floats, IntRows, Ints, Singles
from rl_envs.engine.readings import field_of
from rl_envs.finite.compass import COMPASS, DIAGONALS, Cell, moved, sideways
from rl_envs.finite.policies import lookup_policy, optimal_policy
from rl_envs.finite.process import Process
from rl_envs.finite.rules import FiniteState
from rl_envs.finite.table import TableWorld
from rl_envs.finite.world import FiniteWorld, Outcomes
from rl_envs.maths.camera import Camera, gimbal_axes, on_film
from rl_envs.maths.chance import choice, draw_stream, next_fraction, normals, scramble, uniform
from rl_envs.maths.rotations import (
    UPRIGHT,
    Axes,
    Quaternion,
    axes_of,
    from_rpy,
    normalised,
    spun,
    to_local,
    to_world,
    transposed,
)
from rl_envs.maths.scalars import add_exactly, clip, given_or, indices, wrap_angle
from rl_envs.maths.series import atan2, exp, log, sin_cos
from rl_envs.maths.vec2 import Vec2, across, along, direction, distance, left_of, rotated
from rl_envs.maths.vec3 import ZERO, Vec3, cross, dot, length, shortened, times, turned, vector_at
from rl_envs.spec.checks import (
    ANY,
    NOT_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    Check,
    Number,
    OneOf,
    Several,
    as_given,
    flag,
    refuse_unknown_keys,
    rows_of,
    vector,
)
from rl_envs.spec.model import Model, Outcome, sampler, tabulator
from rl_envs.spec.observations import Column, Described
from rl_envs.spec.options import Options, derived, option
from rl_envs.spec.rays import crossing
from rl_envs.spec.rules import Rule, Rules, When
from rl_envs.spec.scene import (
    BALL,
    BOX,
    CONE,
    CYLINDER,
    Ground,
    Look,
    Scene,
    Stage,
    add_ball,
    add_box,
    add_cone,
    add_cylinder,
    add_shape,
    add_triangle,
    in_sight,
    solids_from,
    stretched,
    view_box,
)
from rl_envs.spec.state import Episode, Many
from rl_envs.spec.tables import read_table, whole_number_key
from rl_envs.spec.world import Physics, Policy, StatePolicy, View, World, keys_for, observation_option
from rl_envs.trial import tried

__all__ = [
    "ANY", "BALL", "BOX", "COMPASS", "CONE", "CYLINDER", "DIAGONALS", "NOT_NEGATIVE", "POSITIVE", "PROBABILITY",
    "UPRIGHT", "ZERO", "Axes", "Bits", "ByteRows", "Bytes", "Camera", "Cell", "Check", "Column", "Described", "Episode",
    "FiniteState", "FiniteWorld", "Flags", "FloatRows", "Floats", "Ground", "IntRows", "Ints", "Look", "Many", "Model",
    "Number", "OneOf", "Options", "Outcome", "Outcomes", "Physics", "Policy", "Process", "Quaternion", "Rule", "Rules",
    "Scene", "Several", "Singles", "Stage", "StatePolicy", "TableWorld", "Vec2", "Vec3", "View", "When", "World",
    "across", "add_ball", "add_box", "add_cone", "add_cylinder", "add_exactly", "add_shape", "add_triangle", "along",
    "as_given", "atan2", "axes_of", "choice", "clip", "compiled", "cross", "crossing", "derived", "direction",
    "distance", "dot", "draw_stream", "exp", "field_of", "flag", "from_rpy", "gimbal_axes", "given_or", "in_sight",
    "indices", "item_reader", "keys_for", "larger", "left_of", "length", "log", "lookup_policy", "moved", "nearest",
    "next_fraction", "normalised", "normals", "observation_option", "on_film", "optimal_policy", "option", "read_table",
    "refuse_unknown_keys", "rotated", "row_reader", "rows_of", "rule", "sampler", "scramble", "shortened", "sideways",
    "sin_cos", "smaller", "solids_from", "spun", "stretched", "tabulator", "times", "to_local", "to_world",
    "transposed", "tried", "turned", "uniform", "unsigned", "vector", "vector_at", "view_box", "whole_number_key",
    "wrap_angle",
]  # fmt: skip
