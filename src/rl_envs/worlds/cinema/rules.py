"""Keep circling a wandering subject, at the right size and in sight, and do not hit a tree."""

import math

from rl_envs.authoring import (
    ZERO,
    Bits,
    Floats,
    Rules,
    Singles,
    Vec2,
    Vec3,
    across,
    along,
    atan2,
    choice,
    clip,
    direction,
    distance,
    draw_stream,
    length,
    normals,
    rule,
    sin_cos,
    turned,
    uniform,
    vector_at,
    wrap_angle,
)
from rl_envs.worlds.cinema.forest import meets_a_tree, plots, tree_in
from rl_envs.worlds.cinema.parameters import CEILING, REACH, SECTORS, USUAL_HEIGHT, Parameters
from rl_envs.worlds.drone import flight
from rl_envs.worlds.filming import gimbal, subject

_WHIM, _WHIM_TIME = 0.5, 2.0  # The subject turns at about this many rad/s, and one way for about this many seconds.
_SWERVE, _WARY = 2.0, 1.5  # It turns by this many rad for each metre walked, within this many metres of a tree ahead.


class State(gimbal.Shooting):
    forest: Bits  # The seed of this episode's trees.
    turning: float  # rad/s, of the subject
    circling_term: float


@rule
def level(a: Vec3) -> Vec2:
    return Vec2(a.x, a.y)


@rule
def wander(s: State, w: Parameters) -> None:
    s.turning += -s.turning * w.dt / _WHIM_TIME + _WHIM * math.sqrt(2 * w.dt / _WHIM_TIME) * normals(s)[0]
    here, ahead = level(s.target_position), direction(s.target_heading)
    there = here + w.speed * w.dt * ahead
    tree = tree_in(s.forest, w, math.floor(there.x / w.tree_spacing), math.floor(there.y / w.tree_spacing))
    gap = distance(there, tree) - w.tree_radius - subject.SUBJECT_RADIUS
    if gap < _WARY and along(ahead, tree - there) > 0:
        s.target_heading -= math.copysign(_SWERVE * w.speed * w.dt, across(ahead, tree - there))
    if gap < 0:  # The subject has met a tree, so it slides round the trunk.
        there += gap / distance(there, tree) * (tree - there)
    s.target_heading = wrap_angle(s.target_heading + w.dt * s.turning * min(w.speed, 1.0))
    s.target_position = Vec3(there.x, there.y, subject.CENTRE_HEIGHT)
    s.target_velocity = Vec3(there.x - here.x, there.y - here.y, 0.0) / w.dt


@rule
def score(s: State, w: Parameters) -> None:
    gimbal.aim(s, w)
    gimbal.score_the_aim(s, w)
    gimbal.score_the_size(s, w)
    drone, person = level(s.position), level(s.target_position)
    if not s.target_in_frame or meets_a_tree(s.forest, w, drone, person, 0.0):
        gimbal.lose_sight(s, w)
    outward = (drone - person) / max(distance(drone, person), 1e-9)
    s.circling_term = clip(across(outward, level(s.velocity - s.target_velocity)) / w.circling_speed, 0.0, 1.0)


@rule
def judge(s: State, w: Parameters) -> None:
    offset, here = s.position - s.target_position, level(s.position)
    hits_a_tree = meets_a_tree(s.forest, w, here - w.dt * level(s.velocity), here, w.vehicle.radius)
    s.crashed = s.crashed or hits_a_tree or subject.is_hit(w, offset)
    s.terminated = s.crashed or s.position.z > CEILING or length(offset) > w.bound
    s.reward += 0.0 if s.terminated else s.framing_term * s.size_term * s.circling_term


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    """The subject starts at a corner of four plots, and the drone on one of their borders, where no tree stands."""
    s.forest, s.target_heading = draw_stream(s), uniform(s, -math.pi, math.pi)
    s.target_position = Vec3(0.0, 0.0, subject.CENTRE_HEIGHT)
    x, y = w.ideal_distance * uniform(s, 0.8, 1.2) * direction(choice(s, 4) * math.pi / 2)
    s.position = Vec3(x, y, USUAL_HEIGHT + uniform(s, -0.4, 0.4))
    if len(start) and not math.isnan(start[0]):
        s.position = s.target_position + vector_at(start, 0)
    flight.take_off(s, w, ZERO, start)
    gimbal.point_the_camera(s, w, start)
    score(s, w)


@rule
def sense_trees(s: State, w: Parameters, ranges: Singles) -> None:
    """Sensor k faces k sectors to the left of the pan. It reads the way to the nearest tree that is in its sector."""
    here, sector = level(s.position), math.tau / SECTORS
    ranges[:] = REACH
    for column in plots(w, here.x - REACH, here.x + REACH):
        for row in plots(w, here.y - REACH, here.y + REACH):
            tree = tree_in(s.forest, w, column, row)
            away = distance(here, tree)
            if away - w.tree_radius < REACH:
                bearing = atan2(tree.y - here.y, tree.x - here.x) - s.pan
                half_width = atan2(w.tree_radius, math.sqrt(max(away**2 - w.tree_radius**2, 0.0)))
                for k in range(round((bearing - half_width) / sector), round((bearing + half_width) / sector) + 1):
                    ranges[k % SECTORS] = min(ranges[k % SECTORS], max(away - w.tree_radius, 0.0))


@rule
def feel(s: State, w: Parameters, out: Singles) -> None:
    out[0], (out[1], out[2], out[3]), (out[4], out[5], out[6]), (out[7], out[8], out[9]), out[10] = gimbal.feel(s, w)
    sense_trees(s, w, out[11 : 11 + SECTORS])


@rule
def observe(s: State, w: Parameters, out: Singles) -> None:
    """What the drone feels, and then what it could make out of its picture."""
    feel(s, w, out)
    seen, (sine, cosine) = out[11 + SECTORS :], sin_cos(-s.pan)
    seen[0], seen[1], seen[2] = turned(s.target_position - s.position, sine, cosine)
    seen[3], seen[4], seen[5] = turned(s.target_velocity, sine, cosine)
    seen[6], seen[7], seen[8] = s.sight
    seen[9], seen[10] = min(s.subject_size, 1.0), s.target_in_frame


RULES = Rules(
    State,
    reset,
    gimbal.act,
    observe,
    prepare=(*gimbal.PREPARE, wander),
    forces=flight.FORCES,
    advance=flight.ADVANCE,
    judge=(flight.settle, score, judge),
)
