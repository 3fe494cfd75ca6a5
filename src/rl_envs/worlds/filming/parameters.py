"""The filming tasks' options, and what their rules derive from them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import POSITIVE, FloatRows, Number, OneOf, derived, given_or, option, rule, sin_cos
from rl_envs.worlds.drone.parameters import Flying
from rl_envs.worlds.drone.track import Track, path_check
from rl_envs.worlds.filming import paths, shots


class Traits(NamedTuple):
    """Of a shot. Each is 1 or 0, so that rules can multiply by it where a branch would not be vectorised."""

    orbits: float
    follows: float  # Whether it moves along with the target.


class Parameters(Flying):
    radius: float = option(6.0, "m, λ: how far from the target the shot keeps", Number(0.5, 1000))
    altitude: float = option(3.0, "m, h: how far above its centre", Number(-1, 1000))
    angular_speed: float = option(0.4, "rad/s, ω of the orbit; positive is anticlockwise", Number(-100, 100))
    path: Any = option(
        "wander",
        f"one of {', '.join(paths.NAMES)}; or (x, y) waypoints",
        path_check(paths.NAMES, "(x, y)", (2,)),
    )
    speed: float = option(1.5, "m/s of the target along its path", Number(0, 100))
    position_scale: float = option(1.0, "m of error at which the position term is ½", POSITIVE)
    framing_scale: float | None = option(
        None, "rad of error at which the framing term is ½; if None, a fifth of `field_of_view`", POSITIVE
    )
    bound: float = option(10.0, "m from the wanted point at which the episode ends", Number(1e-3, 1e9))
    start_offset: float = option(1.0, "m by which the start misses, at most, on each axis", Number(0, 100))
    start_aim: float = option(0.5, "rad by which pan and tilt miss at the start, at most", Number(0, math.pi))
    max_speed: float = option(8.0, "m/s at a full action", Number(1e-3, 100))
    max_gimbal_rate: float = option(math.pi / 2, "rad/s at a full action", Number(1e-3, 100))
    field_of_view: float = option(math.radians(50), "rad, from the film's top to its bottom", Number(0.02, 2.8))
    aspect_ratio: float = option(4 / 3, "the film's width over its height, for `target_in_frame`", Number(0.1, 10))
    camera: str = option("both", "follow, onboard or both", OneOf(("follow", "onboard", "both")))

    @derived
    def shot_names(self) -> tuple[str, ...]:
        """The shots that an episode can draw."""
        return ("orbit",)

    @derived
    def places(self) -> FloatRows:
        """Each shot's place at every step, one shot after another. An orbit has zeros, and an equation."""
        return np.zeros((1, 3))

    @derived
    def frames(self) -> int:
        """The rows of `places` for each shot."""
        return len(self.places) // len(self.shot_names)

    @derived
    def seconds(self) -> float:
        return math.inf

    @derived
    def last_step(self) -> float:
        return float(max(1, np.ceil(self.seconds / self.dt - 1e-9)))

    @derived
    def traits(self) -> FloatRows:
        return np.array([Traits(name == "orbit", name not in shots.OVER_THE_GROUND) for name in self.shot_names], float)

    @derived
    def is_named_path(self) -> bool:
        return isinstance(self.path, str)

    @derived
    def track(self) -> Track:
        return paths.named_track(self.path) if self.is_named_path else paths.rounded_track(self.path, self.speed)

    @derived
    def is_still(self) -> bool:
        return self.is_named_path and self.path == "still"

    @derived
    @rule
    def target_speed(self) -> float:
        return 0.0 if self.is_still else self.speed

    @derived
    @rule
    def track_scale(self) -> float:
        """A named path is drawn larger for a faster subject, so that it turns no faster."""
        return max(1.0, self.speed / paths.USUAL_SPEED) if self.is_named_path else 1.0

    @derived
    @rule
    def framing_angle(self) -> float:
        return given_or(self.framing_scale, self.field_of_view / 5)

    @derived
    @rule
    def focal_length(self) -> float:
        """In half-heights of the film."""
        sine, cosine = sin_cos(self.field_of_view / 2)
        return cosine / sine
