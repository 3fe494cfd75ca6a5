"""What a camera on the car's bonnet sees of a track."""

from rl_envs.authoring import (
    Axes,
    Camera,
    Ground,
    Look,
    Scene,
    Stage,
    Vec2,
    Vec3,
    add_cone,
    add_triangle,
    distance,
    in_sight,
    rule,
    sin_cos,
)
from rl_envs.drawing import palette
from rl_envs.worlds.driving.parameters import Driving
from rl_envs.worlds.driving.road import Road, edge_of, point_on, segment_at
from rl_envs.worlds.driving.state import OURS, OnRoad

TARMAC = (88, 96, 106)
_ROAD, _PAINT, _RED_PAINT, _CONE = (
    Look(TARMAC, 2),
    Look(palette.WHITE, 3),
    Look(palette.RED, 3),
    Look(palette.ORANGE, 4),
)
KERB = 0.6  # m wide, outside each edge.
_SIGHT, _CLOSE = 110.0, 45.0  # m to the farthest tarmac that is drawn, and to the farthest paint.


@rule
def camera(s: OnRoad, w: Driving) -> Camera:
    (x, y), (sine, cosine) = s.cars[OURS].ahead, sin_cos(0.3)  # It looks a little down.
    axes = Axes(Vec3(cosine * x, cosine * y, -sine), Vec3(-y, x, 0.0), Vec3(sine * x, sine * y, cosine))
    return Camera(_raised(s.cars[OURS].position, 2.5), axes, 1.3)


@rule
def _raised(point: Vec2, height: float) -> Vec3:
    return Vec3(point.x, point.y, height)


@rule
def _add_patch(stage: Stage, look: Look, a: Vec2, b: Vec2, c: Vec2, d: Vec2, height: float) -> None:
    """Adds a flat patch with four corners, which are given in order round it."""
    for corner in (b, d):
        add_triangle(stage, look, _raised(corner, height), _raised(a, height), _raised(c, height))


@rule
def _add_piece(stage: Stage, road: Road, lane: int, k: int, end: int, is_close: bool) -> None:
    """The track from the start of one segment to that of a later one."""
    left, right = edge_of(road, lane, k, 1.0, 0.0), edge_of(road, lane, k, -1.0, 0.0)
    _add_patch(stage, _ROAD, left, edge_of(road, lane, end, 1.0, 0.0), edge_of(road, lane, end, -1.0, 0.0), right, 0.01)
    segment, is_even = segment_at(road.segments, k), (k - road.first[lane]) % 4 == 0
    if is_close and is_even:
        begins, ends = segment.begins, segment.begins + segment.length
        a, b = point_on(segment, begins, 0.15), point_on(segment, ends, 0.15)
        _add_patch(stage, _PAINT, a, b, point_on(segment, ends, -0.15), point_on(segment, begins, -0.15), 0.02)
    for side in (1.0, -1.0):
        if is_close:
            a, b = edge_of(road, lane, k, side, 0.0), edge_of(road, lane, end, side, 0.0)
            c, d = edge_of(road, lane, end, side, KERB), edge_of(road, lane, k, side, KERB)
            _add_patch(stage, _PAINT if is_even else _RED_PAINT, a, b, c, d, 0.005)
        if (k - road.first[lane]) % 8 == 0:
            foot = edge_of(road, lane, k, side, 1.6)
            add_cone(stage, _CONE, _raised(foot, 0.0), _raised(foot, 1.1), 0.4)


@rule
def things(s: OnRoad, w: Driving, stage: Stage) -> None:
    road, lane, eye = w.road, s.cars[OURS].lane, Vec2(stage.camera.eye.x, stage.camera.eye.y)
    for k in range(road.first[lane], road.first[lane + 1], 2):
        segment = segment_at(road.segments, k)
        away, reach = distance(segment.start, eye), max(segment.room_left, segment.room_right) + 4
        if away < _SIGHT and in_sight(stage, _raised(segment.start, 0.0), reach):
            _add_piece(stage, road, lane, k, min(k + 2, road.first[lane + 1]), away < _CLOSE)


SCENE = Scene(camera, things, ("road", "marking", "cone"), Ground(tile=5.0, haze=35.0))
