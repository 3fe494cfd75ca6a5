"""The sun, the sky and the haze, and a pixel's colour and class packed into one integer: its paint."""

from rl_envs.compiler.jit import rule
from rl_envs.compiler.packs import Pack, least, whole
from rl_envs.maths.vec3 import Vec3, length

SUN = Vec3(-0.65, -0.6, 1.0) / length(Vec3(-0.65, -0.6, 1.0))  # The way to it.
# A face's light is AMBIENT + DIFFUSE × the cosine of its angle to the sun. The cosine is allowed to be negative,
# so that shaded sides still have a form. Level ground keeps its own colour.
AMBIENT = 0.82
DIFFUSE = (1 - AMBIENT) / SUN.z
SHADOW = 0.72  # The share of its light that ground in a shadow keeps.
HORIZON, ZENITH = Vec3(222.0, 235.0, 242.0), Vec3(118.0, 180.0, 232.0)
IN_SHADOW = -(2**31)  # The paint's sign bit.


@rule
def paint_of(colour: Vec3, label: Pack) -> Pack:
    red, green, blue = whole(least(colour.x, 255.0)), whole(least(colour.y, 255.0)), whole(least(colour.z, 255.0))
    return red | green << 8 | blue << 16 | label << 24


@rule
def colour_of(paint: Pack) -> Vec3:
    return Vec3(paint & 255, paint >> 8 & 255, paint >> 16 & 255)


@rule
def label_of(paint: Pack) -> Pack:
    return paint >> 24 & 127


@rule
def clearness(nearness: Pack) -> Pack:
    """The share of a colour that gets through the haze. `nearness` is 1 up to where it begins, and 0 at the horizon."""
    return nearness * (2 - nearness)
