"""The filming tasks' options, and what their rules derive from them."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import POSITIVE, FloatRows, Number, derived, given_or, option, rule
from rl_envs.worlds.drone.contact import AmongObstacles, rows_of_bodies
from rl_envs.worlds.drone.path_files import path_check
from rl_envs.worlds.drone.track import Track
from rl_envs.worlds.filming import paths, script, shots
from rl_envs.worlds.filming.gimbal import WithCamera

ORBIT = shots.Move(shots.FOLLOWING, (0, 0, 0), orbits=True)
_LOOK_DISTANCE = 1.5  # Radii from the drone to the point to look at, where that is not the subject.


class Traits(NamedTuple):
    """What kind of shot a reel holds. Each is 1 or 0, since a product can be vectorised and a branch cannot."""

    orbits: float
    follows: float  # Whether it moves along with the target.


class Parameters(WithCamera, AmongObstacles):
    radius: float = option(6.0, "m, λ: how far from the target the shot keeps", Number(0.5, 1000))
    altitude: float = option(3.0, "m, h: how far above its centre", Number(-1, 1000))
    angular_speed: float = option(0.4, "rad/s, ω of the orbit; positive is anticlockwise", Number(-100, 100))
    path: Any = option(
        "wander",
        f"one of {', '.join(paths.NAMES)}; (x, y) waypoints; or a CSV file",
        path_check(paths.NAMES, "(x, y)", (2,)),
    )
    speed: float = option(1.5, "m/s of the target along its path", Number(0, 100))
    position_scale: float = option(1.0, "m of error at which the position term is ½", POSITIVE)
    bound: float = option(10.0, "m from the wanted point at which the episode ends", Number(1e-3, 1e9))
    start_offset: float = option(1.0, "m by which the start misses, at most, on each axis", Number(0, 100))
    zoom: bool = option(False, "adds an axis to the action, and two columns to the observation")

    @derived
    def takes(self) -> list[script.Take]:
        """The shots of which an episode draws one or, in a sequence, flies all."""
        return [script.whole_take("orbit", ORBIT, 1)]

    @derived
    def is_sequence(self) -> bool:
        return self.takes[-1].first > 0

    @derived
    def shot_names(self) -> tuple[str, ...]:
        """What the state's `shot` chooses among."""
        return ("sequence",) if self.is_sequence else tuple(take.name for take in self.takes)

    @derived
    def choices(self) -> int:
        return len(self.shot_names)

    @derived
    def frames(self) -> int:
        """The rows of each reel."""
        return self.takes[-1].first + len(self.takes[-1].places)

    @derived
    def traits(self) -> FloatRows:
        """A reel has a row for each step. Each shot that can be drawn has its own, and a sequence has two."""
        takes = self.takes[:2] if self.is_sequence else self.takes
        return np.array([Traits(take.move.orbits, take.move.system == shots.FOLLOWING) for take in takes], float)

    @derived
    def places(self) -> FloatRows:
        return script.on_reels(self.takes, [take.places for take in self.takes], len(self.traits), self.frames)

    @derived
    def is_staged(self) -> bool:
        """Whether it needs the rules in `staging.py`."""
        moves = [take.move for take in self.takes]
        is_elaborate = any(move.angles or move.props or move.system == shots.RAIL for move in moves)
        return bool(is_elaborate or self.is_sequence or self.obstacles or self.zoom or self.wanted_size)

    @derived
    def cues(self) -> FloatRows:
        """As `places`, with a Cue in each row."""
        if not self.is_staged:
            return np.zeros((0, 1))
        firsts = itertools.accumulate((len(take.move.props) for take in self.takes), initial=0)
        tables = [
            script.cues_of(take, _LOOK_DISTANCE * self.radius if take.move.angles else 0.0, first)
            for take, first in zip(self.takes, firsts, strict=False)
        ]
        return script.on_reels(self.takes, tables, len(self.traits), self.frames)

    @derived
    def props(self) -> FloatRows:
        return rows_of_bodies([prop for take in self.takes for prop in take.move.props])

    @derived
    def seconds(self) -> float:
        return math.inf

    @derived
    def last_step(self) -> float:
        return float(max(1, np.ceil(self.seconds / self.dt - 1e-9)))

    @derived
    def is_named_path(self) -> bool:
        return isinstance(self.path, str)

    @derived
    def track(self) -> Track:
        return paths.named_track(self.path) if self.is_named_path else paths.walked_track(self.path, self.speed)

    @derived
    def is_still(self) -> bool:
        return self.is_named_path and self.path == "still"

    @derived
    @rule
    def target_speed(self) -> float:
        return 0.0 if self.is_still else given_or(self.track.pace, self.speed)

    @derived
    @rule
    def track_scale(self) -> float:
        """A named path is drawn larger for a faster subject, so that it turns no faster."""
        return max(1.0, self.speed / paths.USUAL_SPEED) if self.is_named_path else 1.0
