"""Where rays meet each shape, in the shape's own axes. Each vector here holds one ray, or a pack of them."""

from typing import NamedTuple

from rl_envs.compiler.jit import rule
from rl_envs.compiler.packs import Pack, least, most, root, where
from rl_envs.maths.vec3 import Vec3, dot
from rl_envs.spec.scene import BALL, BOX, CONE, TRIANGLE

_ENDLESS = 1e30
_TINY = 1e-20  # Added to a divisor that may be exactly zero.
_SEAM = 1e-4  # Triangles overlap by this much, so that no ray slips between two.


class Crossing(NamedTuple):
    """A ray is inside the shape from `start + enter × way` to `start + leave × way`."""

    meets: Pack
    enter: Pack
    leave: Pack
    normal: Vec3  # Where it enters; of any length.


@rule
def along(start: Vec3, way: Vec3, distance: Pack) -> Vec3:
    return Vec3(start.x + distance * way.x, start.y + distance * way.y, start.z + distance * way.z)


@rule
def _slab(start: Pack, way: Pack) -> tuple[Pack, Pack]:
    """When one coordinate is between −1 and 1."""
    inverse = 1 / (way + _TINY)
    return -start * inverse - abs(inverse), -start * inverse + abs(inverse)


@rule
def _box(start: Vec3, way: Vec3) -> Crossing:
    (x0, x1), (y0, y1), (z0, z1) = _slab(start.x, way.x), _slab(start.y, way.y), _slab(start.z, way.z)
    enter, leave = most(most(x0, y0), z0), least(least(x1, y1), z1)
    face = Vec3(where(x0 >= enter, -way.x, 0.0), where(y0 >= enter, -way.y, 0.0), where(z0 >= enter, -way.z, 0.0))
    return Crossing(enter <= leave, enter, leave, face)


@rule
def _roots(a: Pack, b: Pack, c: Pack) -> tuple[Pack, Pack, Pack]:
    """Whether a t² + 2 b t + c = 0 can be solved, and its two solutions."""
    square, inverse = b * b - a * c, 1 / (a + _TINY)
    spread = root(abs(square))
    return square >= 0, (-b - spread) * inverse, (-b + spread) * inverse


@rule
def _ball(start: Vec3, way: Vec3) -> Crossing:
    meets, enter, leave = _roots(dot(way, way), dot(start, way), dot(start, start) - 1)
    return Crossing(meets, enter, leave, along(start, way, enter))


@rule
def _round_tower(start: Vec3, way: Vec3, taper: float) -> Crossing:
    """Its radius is 1 at the bottom, and falls by `taper` for each unit of height."""
    radius, widening = 1 - taper * (start.z + 1), -taper * way.z
    a = way.x * way.x + way.y * way.y - widening * widening
    b = start.x * way.x + start.y * way.y - radius * widening
    meets, side_in, side_out = _roots(a, b, start.x * start.x + start.y * start.y - radius * radius)
    # A ray that is steeper than the side crosses it only once. The other root is on the cone's mirror image.
    side_in = where((a <= 0) & (widening <= 0), -_ENDLESS, side_in)
    side_out = where((a <= 0) & (widening >= 0), _ENDLESS, side_out)
    meets = meets & ((a < 0) | (a > 0) | (start.x * start.x + start.y * start.y <= 1))
    cap_in, cap_out = _slab(start.z, way.z)
    enter, leave, on_a_cap = most(side_in, cap_in), least(side_out, cap_out), cap_in > side_in
    x, y, z = along(start, way, enter)
    slope = taper * (1 - taper * (z + 1))
    normal = Vec3(where(on_a_cap, 0.0, x), where(on_a_cap, 0.0, y), where(on_a_cap, -way.z, slope))
    return Crossing(meets & (enter <= leave), enter, leave, normal)


@rule
def _triangle(start: Vec3, way: Vec3) -> Crossing:
    enter = -start.z / (way.z + _TINY)
    x, y, _ = along(start, way, enter)
    meets = (x >= -1 - _SEAM) & (y >= -1 - _SEAM) & (x + y <= _SEAM)
    return Crossing(meets, enter, enter, Vec3(0 * x, 0 * y, -way.z))


@rule
def crossing(shape: float, start: Vec3, way: Vec3) -> Crossing:
    """Where a ray enters and leaves a shape that fills the cube from −1 to 1, in multiples of its `way`."""
    if shape == BOX:
        return _box(start, way)
    if shape == BALL:
        return _ball(start, way)
    if shape == TRIANGLE:
        return _triangle(start, way)
    return _round_tower(start, way, 0.5 if shape == CONE else 0.0)
