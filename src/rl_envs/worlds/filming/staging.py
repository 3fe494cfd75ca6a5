"""The rules for what most shots do without: looking away, rails, props, sequences, obstacles, a size and a zoom."""

import dataclasses

from rl_envs.authoring import (
    UPRIGHT,
    ZERO,
    Axes,
    Floats,
    Vec3,
    clip,
    cross,
    dot,
    exp,
    length,
    log,
    row_reader,
    rule,
    turned,
)
from rl_envs.worlds.drone import contact, flight
from rl_envs.worlds.drone.contact import Body, body_at
from rl_envs.worlds.filming import gimbal, rules
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.rules import Seen, State, place_around, system_at, walked_by
from rl_envs.worlds.filming.script import Cue

LEAST_ZOOM, MOST_ZOOM = 0.25, 25.0
ZOOM_RATE = 1.5  # At a full action, the zoom's logarithm changes by this much in a second.

_cue_of = row_reader(Cue)


@rule
def reels(s: State, w: Parameters) -> range:
    return range(s.shot, s.shot + 1 + w.is_sequence)


@rule
def cue_at(w: Parameters, reel: int, step: int) -> Cue:
    return _cue_of(w.cues, reel * w.frames + min(step, w.frames - 1))


@rule
def system_on_the_ground(s: State, w: Parameters, cue: Cue) -> tuple[Vec3, Vec3]:
    return system_at(s, w, cue.first_step * w.target_speed * w.dt / s.scale)


@rule
def directions_at(s: State, w: Parameters, step: int) -> tuple[Vec3, Vec3]:
    """The wanted point, and the way from the subject to the point to look at. A join blends those of two shots."""
    subject, heading = system_at(s, w, walked_by(s, w, step))
    wanted = gaze = ZERO
    for reel in reels(s, w):
        cue = cue_at(w, reel, step)
        origin, ahead = (subject, heading) if cue.follows else system_on_the_ground(s, w, cue)
        origin += cue.slides * dot(subject - origin, ahead) * ahead
        point = place_around(origin, ahead, s, w, reel, step)
        aim = point + turned(cue.look, ahead.y, ahead.x) if length(cue.look) else subject
        wanted += cue.weight * point
        gaze += cue.weight * (aim - subject) + cue.swerve * cross(UPRIGHT.up, aim - point)
    return wanted, gaze


@rule
def direct(s: State, w: Parameters) -> None:
    for later in range(3):
        wanted, gaze = directions_at(s, w, s.steps + later)
        rules.add_to_the_plan(s, wanted)
        if later == 0:
            s.gaze = gaze
        elif later == 1:
            s.gaze_velocity = (gaze - s.gaze) / w.dt


@rule
def prop_at(s: State, w: Parameters, cue: Cue, k: int) -> Body:
    """A shot's k-th prop, such as a post of its gate, in world axes."""
    (origin, ahead), prop = system_on_the_ground(s, w, cue), body_at(w.props, k)
    centre = origin + turned(prop.centre, ahead.y, ahead.x) - cue.sunk * UPRIGHT.up
    return Body(prop.shape, centre, Axes(ahead, Vec3(-ahead.y, ahead.x, 0.0), UPRIGHT.up), prop.half_size)


@rule
def meet_the_set(s: State, w: Parameters) -> None:
    """Props and obstacles both hide the subject. A prop is meant to, so it costs no reward."""
    for reel in reels(s, w):
        cue = cue_at(w, reel, s.steps)
        for k in range(int(cue.first_prop), int(cue.end_prop)):
            prop = prop_at(s, w, cue, k)
            s.crashed = s.crashed or contact.hits(s, w, prop, w.dt * (s.steps > 0))
            s.target_in_frame = s.target_in_frame and not contact.blocks(prop, s.position, s.target_position)
    for k in range(len(w.bodies)):
        if contact.blocks(body_at(w.bodies, k), s.position, s.target_position):
            gimbal.lose_sight(s, w)


@rule
def score(s: State, w: Parameters) -> None:
    rules.measure(s, w)
    rules.score(s, w)
    gimbal.score_the_size(s, w)
    meet_the_set(s, w)


@rule
def reset(s: State, w: Parameters, start: Floats) -> None:
    rules.begin_the_shot(s, w, start)
    direct(s, w)
    gimbal.point_the_camera(s, w, start)
    score(s, w)


STAGED = dataclasses.replace(
    rules.RULES,
    reset=reset,
    prepare=(*gimbal.PREPARE, rules.move_target, direct, contact.look_around),
    advance=(*flight.ADVANCE, contact.bump),
    judge=(flight.settle, score, rules.judge),
)


@rule
def act_with_zoom(s: State, w: Parameters, action: tuple[float, float, float, float, float, float]) -> None:
    s.order = gimbal.Order(*action)


@rule
def turn_the_lens(s: State, w: Parameters) -> None:
    s.zoom = clip(s.zoom * exp(w.dt * ZOOM_RATE * s.order.zoom), LEAST_ZOOM, MOST_ZOOM)


@rule
def observe_with_zoom(s: State, w: Parameters) -> tuple[Seen, float, float]:
    return rules.observe(s, w), log(s.zoom), gimbal.size_error(s, w)


@rule
def feel_with_zoom(s: State, w: Parameters) -> tuple[tuple[float, Vec3, Vec3, Vec3, float], float]:
    return gimbal.feel(s, w), log(s.zoom)


ZOOMING = dataclasses.replace(
    STAGED, act=act_with_zoom, observe=observe_with_zoom, prepare=(*STAGED.prepare, turn_the_lens)
)
