"""The pinhole camera, for rules that judge a picture and for the renderers that draw it."""

from typing import NamedTuple

from rl_envs.compiler.jit import rule
from rl_envs.maths.rotations import Axes
from rl_envs.maths.series import sin_cos
from rl_envs.maths.vec3 import Vec3


class Camera(NamedTuple):
    """Where a camera is, which way it is turned, and how wide it sees."""

    eye: Vec3
    axes: Axes  # It looks forward.
    focal_length: float  # In half-heights of the picture, so 1 sees 90° from top to bottom.


@rule
def gimbal_axes(pan: float, tilt: float) -> Axes:
    """Pan turns left from the world's x; tilt turns up from level, so −π/2 looks straight down."""
    (sin_pan, cos_pan), (sin_tilt, cos_tilt) = sin_cos(pan), sin_cos(tilt)
    return Axes(
        Vec3(cos_tilt * cos_pan, cos_tilt * sin_pan, sin_tilt),
        Vec3(-sin_pan, cos_pan, 0.0),
        Vec3(-sin_tilt * cos_pan, -sin_tilt * sin_pan, cos_tilt),
    )


@rule
def on_film(seen: Vec3, focal_length: float) -> tuple[float, float]:
    """Where a point in the camera's axes lands: right and up from the centre, in the focal length's units."""
    return -focal_length * seen.y / seen.x, focal_length * seen.z / seen.x
