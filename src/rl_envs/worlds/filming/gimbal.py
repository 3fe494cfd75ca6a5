"""A drone that carries a camera on a gimbal: its options, its controls, and how well it has a subject in view."""

import math
from typing import Any, NamedTuple

from rl_envs.authoring import (
    POSITIVE,
    Camera,
    Number,
    OneOf,
    Vec3,
    When,
    atan2,
    axes_of,
    clip,
    derived,
    gimbal_axes,
    given_or,
    length,
    log,
    on_film,
    option,
    rule,
    sin_cos,
    to_local,
    to_world,
    turned,
    uniform,
    wrap_angle,
)
from rl_envs.worlds.drone import flight, link
from rl_envs.worlds.drone.control import fly_at, hurry_motors
from rl_envs.worlds.drone.parameters import Flying
from rl_envs.worlds.filming.subject import apparent_height

LOWEST_TILT, HIGHEST_TILT = -math.pi, math.pi / 2
FRAMINGS = {"long": 0.3, "medium": 0.5, "close": 0.8}  # The subject's share of the picture's height.
SIZE_SCALE = 0.1  # The size term is ½ when the subject is too large or too small by about this share.
PAN, TILT = 12, 13  # Where these two stand among the numbers of a start.


def read_framing(name: str, value: Any) -> Any:
    return OneOf(tuple(FRAMINGS))(name, value) if isinstance(value, str) else Number(0.02, 1)(name, value)


class WithCamera(Flying):
    framing_scale: float | None = option(
        None, "rad of error at which the framing term is ½; if None, a fifth of `field_of_view`", POSITIVE
    )
    start_aim: float = option(0.5, "rad by which pan and tilt miss at the start, at most", Number(0, math.pi))
    max_speed: float = option(8.0, "m/s at a full action", Number(1e-3, 100))
    max_gimbal_rate: float = option(math.pi / 2, "rad/s at a full action", Number(1e-3, 100))
    field_of_view: float = option(math.radians(50), "rad, from the film's top to its bottom", Number(0.02, 2.8))
    aspect_ratio: float = option(4 / 3, "the film's width over its height, for `target_in_frame`", Number(0.1, 10))
    framing: Any = option(
        None, "the subject's size: long, medium, close, or a share of the film's height", read_framing
    )
    camera: str = option("both", "follow, onboard or both", OneOf(("follow", "onboard", "both")))

    @derived
    def wanted_size(self) -> float:
        """The share of the picture's height that the subject should fill, or 0 if any size will do."""
        return float(FRAMINGS.get(self.framing, self.framing or 0))

    @derived
    @rule
    def framing_angle(self) -> float:
        return given_or(self.framing_scale, self.field_of_view / 5)

    @derived
    @rule
    def focal_length(self) -> float:
        """The focal length with no zoom, in half-heights of the film."""
        sine, cosine = sin_cos(self.field_of_view / 2)
        return cosine / sine


class Order(NamedTuple):
    """An action. The velocity is in level axes that turn with the pan."""

    forward: float
    left: float
    up: float
    pan: float
    tilt: float
    zoom: float


class Shooting(flight.Pursuit):
    order: Order  # The action that has reached the drone.
    pan: float  # rad
    tilt: float
    zoom: float = 1.0  # The factor on the focal length.
    gaze: Vec3  # From the subject to the point to look at.
    sight: Vec3  # The unit vector to that point, in the camera's axes.
    look_at_error: float  # rad
    framing_term: float
    subject_size: float  # Its share of the film's height, if it were in the middle.
    size_term: float = 1.0
    target_in_frame: bool
    target_heading: float  # rad


@rule
def camera(s: Shooting, w: WithCamera) -> Camera:
    return Camera(s.position, gimbal_axes(s.pan, s.tilt), w.focal_length * s.zoom)


@rule
def point_the_camera(s: Shooting, w: WithCamera, start: Any) -> None:
    """Points the camera as the start says, or else roughly at the point to look at."""
    offset = s.position - (s.target_position + s.gaze)
    pan = atan2(-offset.y, -offset.x) + uniform(s, -w.start_aim, w.start_aim)
    tilt = atan2(-offset.z, math.sqrt(offset.x**2 + offset.y**2)) + uniform(s, -w.start_aim, w.start_aim)
    s.pan = wrap_angle(start[PAN] if len(start) else pan)
    s.tilt = clip(start[TILT] if len(start) else tilt, LOWEST_TILT, HIGHEST_TILT)


@rule
def act(s: Shooting, w: WithCamera, action: tuple[float, float, float, float, float]) -> None:
    s.order = Order(*action, 0.0)


@rule
def pass_on(s: Shooting, w: WithCamera) -> None:
    link.send(s, w, s.order)
    s.order = Order(*link.received(s, w, 0.0))


@rule
def operate(s: Shooting, w: WithCamera) -> None:
    order, (sine, cosine) = s.order, sin_cos(s.pan)
    fly_at(s, w.nominal, w.max_speed * turned(Vec3(order.forward, order.left, order.up), sine, cosine), 0.0)
    s.pan = wrap_angle(s.pan + w.dt * w.max_gimbal_rate * order.pan)
    s.tilt = clip(s.tilt + w.dt * w.max_gimbal_rate * order.tilt, LOWEST_TILT, HIGHEST_TILT)


@rule
def aim(s: Shooting, w: WithCamera) -> Vec3:
    """Finds the subject and the point to look at in the picture. Returns the way that the camera faces."""
    _, axes, focal_length = camera(s, w)
    subject = to_local(axes, s.target_position - s.position)
    right, up = on_film(Vec3(max(subject.x, 1e-9), subject.y, subject.z), focal_length)
    s.target_in_frame = subject.x > 0 and abs(right) <= w.aspect_ratio and abs(up) <= 1
    point = subject + to_local(axes, s.gaze)
    s.sight = (1 / max(length(point), 1e-9)) * point
    return axes.forward


@rule
def score_the_aim(s: Shooting, w: WithCamera) -> None:
    s.look_at_error = atan2(math.sqrt(s.sight.y**2 + s.sight.z**2), s.sight.x)
    s.framing_term = 1 / (1 + (s.zoom * s.look_at_error / w.framing_angle) ** 2)


@rule
def is_on_the_subject(s: Shooting) -> bool:
    return length(s.gaze) == 0


@rule
def size_error(s: Shooting, w: WithCamera) -> float:
    """The logarithm of the wanted size over the subject's. It is 0 where no size is wanted."""
    return log(w.wanted_size / s.subject_size) if w.wanted_size and is_on_the_subject(s) else 0.0


@rule
def score_the_size(s: Shooting, w: WithCamera) -> None:
    s.subject_size = apparent_height(s.position - s.target_position, w.focal_length * s.zoom)
    s.size_term = 1 / (1 + (size_error(s, w) / SIZE_SCALE) ** 2)


@rule
def lose_sight(s: Shooting, w: WithCamera) -> None:
    """Something stands between the camera and the subject's centre."""
    s.target_in_frame = False
    if is_on_the_subject(s):
        s.framing_term = 0.0


@rule
def feel(s: Shooting, w: WithCamera) -> tuple[float, Vec3, Vec3, Vec3, float]:
    """What the drone knows of itself: its height, its velocity, its thrust's direction, its spin and the tilt."""
    axes, (sine, cosine) = axes_of(s.attitude), sin_cos(-s.pan)
    velocity, spin = turned(s.velocity, sine, cosine), turned(to_world(axes, s.spin), sine, cosine)
    return s.position.z, velocity, turned(axes.up, sine, cosine), spin, s.tilt


PREPARE = (
    When(link.is_needed, pass_on),
    operate,
    When(lambda w: w.nominal.hurry > 1, hurry_motors),
    *flight.PREPARE,
)
