"""Boxes, spheres and cylinders as obstacles: whether the drone touches one, and whether one blocks a line."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_envs.authoring import (
    BALL,
    BOX,
    CYLINDER,
    Axes,
    FloatRows,
    Vec3,
    axes_of,
    clip,
    crossing,
    derived,
    length,
    option,
    row_reader,
    rule,
    shortened,
    times,
    to_local,
    to_world,
)
from rl_envs.worlds.drone.flight import Flight
from rl_envs.worlds.drone.obstacles import DOC, Obstacle, read_obstacles
from rl_envs.worlds.drone.parameters import Flying

_TOUCHING = 5e-4  # m. A smaller gap counts as contact.
_ROUNDS = 60  # The search for the nearest points of two bodies takes at most this many.


class Body(NamedTuple):
    shape: float  # BOX, BALL or CYLINDER
    centre: Vec3
    axes: Axes
    half_size: Vec3  # m along each of its axes


body_at = row_reader(Body)


def bodies_of(obstacles: Sequence[Obstacle]) -> list[Body]:
    """All but the URDF files, which only PyBullet can read."""
    bodies = []
    for kind, size, position, attitude in obstacles:
        if kind == "box":
            bodies.append(Body(BOX, position, axes_of(attitude), Vec3(*size) / 2))
        elif kind == "sphere":
            bodies.append(Body(BALL, position, axes_of(attitude), Vec3(size, size, size)))
        elif kind == "cylinder":
            bodies.append(Body(CYLINDER, position, axes_of(attitude), Vec3(size[0], size[0], size[1] / 2)))
    return bodies


def rows_of_bodies(bodies: Sequence[Body]) -> FloatRows:
    rows = [(shape, *centre, *np.ravel(axes), *half_size) for shape, centre, axes, half_size in bodies]
    return np.array(rows, float).reshape(-1, 16)


class AmongObstacles(Flying):
    obstacles: tuple[Obstacle, ...] = option((), DOC, read_obstacles)

    @derived
    def bodies(self) -> FloatRows:
        return rows_of_bodies(bodies_of(self.obstacles))


@rule
def nearest_in(body: Body, point: Vec3) -> Vec3:
    """The point of a solid body that is nearest to a given one."""
    local, (x, y, z) = to_local(body.axes, point - body.centre), body.half_size
    if body.shape == BALL:
        inside = shortened(local, x)
    elif body.shape == CYLINDER:
        inside = shortened(Vec3(local.x, local.y, 0.0), x) + Vec3(0.0, 0.0, clip(local.z, -z, z))
    else:
        inside = Vec3(clip(local.x, -x, x), clip(local.y, -y, y), clip(local.z, -z, z))
    return body.centre + to_world(body.axes, inside)


@rule
def overlap(ours: Body, theirs: Body) -> bool:
    """Goes to the nearest point of each body in turn, which leads to the two points that are nearest of all."""
    point = guess = ours.centre
    for k in range(_ROUNDS):
        opposite = nearest_in(theirs, guess)
        before, point = point, nearest_in(ours, opposite)
        if length(point - opposite) < _TOUCHING:
            return True
        # Between faces that are nearly parallel the points only creep, so each guess overshoots (Nesterov, 1983).
        guess = point + k / (k + 3) * (point - before)
    return False


@rule
def blocks(body: Body, start: Vec3, end: Vec3) -> bool:
    """Whether the straight line between two points passes through a body."""
    shrink = Vec3(1 / body.half_size.x, 1 / body.half_size.y, 1 / body.half_size.z)
    origin, way = to_local(body.axes, start - body.centre), to_local(body.axes, end - start)
    meets, enter, leave, _ = crossing(body.shape, times(shrink, origin), times(shrink, way))
    return bool(meets and enter <= 1 and leave >= 0 and length(way) > 0)


@rule
def gap_to(s: Flight, w: Flying, body: Body) -> float:
    """At least this much air lies between the drone and a body, however the drone is turned."""
    return length(nearest_in(body, s.position) - s.position) - math.sqrt(w.vehicle.radius**2 + w.vehicle.half_height**2)


@rule
def hits(s: Flight, w: Flying, body: Body, seconds: float) -> bool:
    """Whether the drone, a flat cylinder, touches a body now, or has flown through it in the last seconds."""
    gap, flown = gap_to(s, w, body), seconds * s.velocity
    if gap > length(flown) + _TOUCHING:
        return False
    size = Vec3(w.vehicle.radius, w.vehicle.radius, w.vehicle.half_height)
    drone = Body(float(CYLINDER), s.position, axes_of(s.attitude), size)
    return (gap < _TOUCHING and overlap(drone, body)) or blocks(body, s.position - flown, s.position)


@rule
def look_around(s: Flight, w: AmongObstacles) -> None:
    s.clearance = 1e9
    for k in range(len(w.bodies)):
        s.clearance = min(s.clearance, gap_to(s, w, body_at(w.bodies, k)))


@rule
def bump(s: Flight, w: AmongObstacles) -> None:
    s.clearance -= w.substep * length(s.velocity)
    for k in range(len(w.bodies) if s.clearance < _TOUCHING else 0):
        s.crashed = s.crashed or hits(s, w, body_at(w.bodies, k), w.substep)
