"""Lap a track, near its middle and as fast as the tyres' grip allows."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import (
    Column,
    Described,
    Floats,
    Number,
    Policy,
    Rules,
    Singles,
    Vec2,
    View,
    along,
    choice,
    clip,
    derived,
    distance,
    option,
    refuse_unknown_keys,
    rule,
    uniform,
)
from rl_envs.worlds.driving import tracks
from rl_envs.worlds.driving.car import MOST_ACCELERATION, TIGHTEST_BEND
from rl_envs.worlds.driving.chauffeur import actions_for
from rl_envs.worlds.driving.parameters import control_option, dt_option, substeps_option
from rl_envs.worlds.driving.road import Road, edge_of, put_on, segment_at
from rl_envs.worlds.driving.rules import FASTEST_BACKWARDS, in_moves, move_ours, plan_nothing
from rl_envs.worlds.driving.scenery import SCENE
from rl_envs.worlds.driving.senses import RANGE, scan_cars, scan_edge
from rl_envs.worlds.driving.state import OURS, OnRoad
from rl_envs.worlds.driving.track_files import read_track
from rl_envs.worlds.driving.world import LIDAR, RoadWorld

GRAVITY, TOP_SPEED = 9.81, 25.0
PAR_SPEED = 7.0  # m/s. An episode lasts as long as one lap at this speed.
STRETCHES, SEGMENTS_EACH = 16, 2  # The observation has the bend of this many stretches ahead, of 4 m each.
_OFFSET_SCALE = 1.5  # m from the middle at which progress pays half.


@rule
def reset(s: OnRoad, w: LaneKeep, start: Floats) -> None:
    lane = choice(s, len(w.road.ends))
    at, offset, s.speed = uniform(s, 0.0, w.road.ends[lane]), uniform(s, -1.0, 1.0), 5.0
    if len(start):
        at, offset, s.speed = start[0] % w.road.ends[lane], start[1], start[2]
    put_on(w.road, s.cars[OURS], lane, at, offset, s.speed)
    s.count = 1


@rule
def move_with_grip(s: OnRoad, w: LaneKeep) -> None:
    """A bend takes a sideways acceleration of v² / r. Beyond μ g the tyres slide, and the car runs wide."""
    car = s.cars[OURS]
    tightest = w.grip * GRAVITY / max(car.speed**2, 1e-9)
    car.bend = clip(car.bend, -tightest, tightest)
    move_ours(s, w, TOP_SPEED)


drive = in_moves(plan_nothing, move_with_grip)


@rule
def pay(s: OnRoad, w: LaneKeep) -> None:
    car, lap = s.cars[OURS], w.road.ends[s.cars[OURS].lane]
    s.speed_term, s.lane_term = s.forward_speed / TOP_SPEED, 1 / (1 + (car.offset / _OFFSET_SCALE) ** 2)
    # Reversing costs in full, or going to and fro would pay.
    s.reward = -1.0 if s.off_road else s.speed_term * (s.lane_term if s.speed_term > 0 else 1.0)
    s.is_success, s.truncated = car.driven >= lap and not s.off_road, s.steps * w.dt >= lap / PAR_SPEED


@rule
def observe(s: OnRoad, w: LaneKeep, out: Singles) -> None:
    car, road = s.cars[OURS], w.road
    here, first = segment_at(road.segments, car.segment), road.first[car.lane]
    out[0], out[1], out[2] = car.speed, clip(car.offset, -50.0, 50.0), clip(car.skew, -1.0, 1.0)
    out[3], out[4], out[5] = along(here.ahead, car.ahead), min(here.room_left, 50.0), min(here.room_right, 50.0)
    k, share = car.segment, clip((car.along - here.begins) / here.length, 0.0, 1.0)
    for stretch in range(STRETCHES):
        total = 0.0
        for _ in range(SEGMENTS_EACH):  # Each is blended with the next, so that the numbers change smoothly.
            before, k = k, k + 1 if k + 1 < road.first[car.lane + 1] else first
            total += (1 - share) * segment_at(road.segments, before).bend + share * segment_at(road.segments, k).bend
        out[6 + stretch] = clip(total / SEGMENTS_EACH, -0.2, 0.2)


@rule
def feel(s: OnRoad, w: LaneKeep) -> tuple[float, float]:
    return s.speed, s.cars[OURS].bend


@rule
def observe_lidar(s: OnRoad, w: LaneKeep, out: Any) -> None:
    """The rays end at the track's edges."""
    car, road = s.cars[OURS], w.road
    scan_cars(s, out[0], out[1])
    for k in range(road.first[car.lane], road.first[car.lane + 1]):
        if distance(segment_at(road.segments, k).start, car.position) < 1.5 * RANGE:
            for side in (1.0, -1.0):
                a, b = edge_of(road, car.lane, k, side, 0.0), edge_of(road, car.lane, k + 1, side, 0.0)
                scan_edge(car, a, b, Vec2(0.0, 0.0), out[0], out[1])


class LaneKeep(RoadWorld):
    """Lap a track. A tyre's grip limits the speed in a bend."""

    frame_size: ClassVar[tuple[int, int]] = (720, 480)
    levels: ClassVar[tuple[float, ...]] = (5.0, 10.0, 15.0, 20.0, TOP_SPEED)
    keyboard_options: ClassVar[Mapping[str, Any]] = {"dt": 0.05, "substeps": 1}

    control: str = control_option("continuous", "manoeuvres")
    dt: float = dt_option(0.2)
    substeps: int = substeps_option(3)
    track: Any = option("circuit", f"{', '.join(tracks.NAMES)}; or a table or a file, as below", read_track)
    track_seed: int | None = option(None, "picks the generated tracks; if None, 0", Number(0, 2**32 - 1, whole=True))
    grip: float = option(0.8, "μ: the most sideways acceleration, in g", Number(0.1, 5))

    def check(self) -> None:
        super().check()
        if self.track_seed is not None and not (isinstance(self.track, str) and self.track == "generated"):
            raise ValueError('track_seed is for track="generated"')

    @derived
    def _fitted(self) -> Any:
        if isinstance(self.track, str):
            return tracks.named_road(self.track, self.track_seed or 0), 1.0
        lane, scale = tracks.fitted(self.track)
        return Road.of([lane]), scale

    @derived
    def road(self) -> Road:
        return self._fitted[0]

    @property
    def scale(self) -> float:
        """Divide the state's lengths and speeds by this to get a model track's own."""
        return self._fitted[1]

    def structure(self) -> Any:
        return super().structure(), self.road.first.tolist()  # The car holds a segment's number.

    def rules(self) -> Rules:
        return Rules(OnRoad, reset, self.act, observe, judge=(drive, pay), scene=SCENE)

    def array_sizes(self) -> Mapping[str, int]:
        return {"cars": 1}

    def columns(self) -> Sequence[Column]:
        return [
            Column("speed", "m/s", -FASTEST_BACKWARDS, TOP_SPEED),
            Column("offset to the left of the middle", "m", -50, 50),
            Column("angle to the left of the track", "sine and cosine", -1, 1, 2),
            Column("room from the middle to the left and the right edge", "m", 0, 50, 2),
            Column("bend of each 4 m ahead", "1/m, to the left", -0.2, 0.2, STRETCHES),
        ]

    def named_observations(self) -> Mapping[str, Described]:
        felt = [self.columns()[0], Column("the bend that it is steering", "1/m", -TIGHTEST_BEND, TIGHTEST_BEND)]
        own = {"lidar": Described(LIDAR, observe_lidar), "proprioception": Described(felt, feel)}
        return {**super().named_observations(), **own}

    def parse_start(self, start: Any) -> Sequence[float]:
        refuse_unknown_keys("start", start, ("distance", "offset", "speed"))
        limits = {"distance": Number(), "offset": Number(-1e3, 1e3), "speed": Number(0, TOP_SPEED)}
        return [check(f"start's {key}", start.get(key, 0)) for key, check in limits.items()]

    def expert(self) -> Policy:
        """It goes as fast as lets it brake in time for every bend in sight."""
        distances = (4.0 * np.arange(STRETCHES) - 4).clip(0)

        def policy(observations: Any) -> Any:
            (speed, offset, skew), bends = observations[:, :3].T, observations[:, 6:]
            in_bends = 0.92 * self.grip * GRAVITY / np.abs(bends).clip(1e-6)
            room = (distances - (0.5 * self.dt + self.by_manoeuvres * 0.3) * speed[:, None]).clip(0)
            wanted = np.sqrt(in_bends + 2 * 0.9 * MOST_ACCELERATION * room).min(axis=1).clip(max=TOP_SPEED)
            return actions_for(self, speed, wanted, offset, skew, bends[:, 0])

        return policy

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.driving.places import TrackView

        return TrackView(self, width, height)
