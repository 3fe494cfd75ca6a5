"""Cross or turn at an unsigned junction. Where two ways meet, the car that came first goes first."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import (
    Column,
    FloatRows,
    Floats,
    Many,
    OneOf,
    Policy,
    Rules,
    Singles,
    View,
    choice,
    clip,
    derived,
    distance,
    option,
    refuse_unknown_keys,
    rule,
    uniform,
)
from rl_envs.worlds.driving.car import LENGTH, Car
from rl_envs.worlds.driving.chauffeur import actions_for
from rl_envs.worlds.driving.control import FASTER, LEFT, RIGHT, SLOWER
from rl_envs.worlds.driving.parameters import cars_option
from rl_envs.worlds.driving.road import ENDLESS, LANE_WIDTH, NONE, Lane, Road, next_lane, segment_at, segment_of
from rl_envs.worlds.driving.rules import add_car, add_ours
from rl_envs.worlds.driving.state import OURS, Traffic
from rl_envs.worlds.driving.traffic import HARDEST, idm
from rl_envs.worlds.driving.world import TrafficWorld

TURNS = ("left", "straight", "right")
# Lanes 0 to 3 come in from the south, east, north and west. Twelve ways cross the junction, and four lanes lead out.
FIRST_WAY, FIRST_EXIT = 4, 16
HALF = 10.0  # m from the junction's middle to the lines where the lanes in end.
LINE = -LENGTH / 2  # How far along a car's centre is when its nose is at the line.
ARRIVES, GOAL = -30.0, 2 * HALF + 10  # How far along a car has come to the junction, and has left it.
SIGHT, NEAREST = 100.0, 5


class Arriver(Car):
    way: int  # Across the junction, from 0 to 11.
    arrival: float = math.inf  # s


class Junction(Traffic):
    cars: Many[Arriver]
    time: float  # s
    barged_in: bool  # Whether our car has crossed the line when it should have given way.


@rule
def has_right_of_way(w: Intersection, other: Arriver, car: Arriver) -> bool:
    """Whether `car` must wait: their ways meet, and `other` came first or is in the junction, and has not left."""
    is_first = other.arrival < car.arrival or other.along > LINE
    return is_first and other.lane < FIRST_EXIT and w.conflicts[car.way, other.way] > 0


@rule
def must_wait(s: Junction, w: Intersection, car: Arriver) -> bool:
    cars = s.cars
    for k in range(s.count):  # noqa: SIM110  A rule cannot use `any`.
        if has_right_of_way(w, cars[k], car):
            return True
    return False


@rule
def give_way(s: Junction, w: Intersection) -> None:
    """A car that must wait treats the line as a standing car. Some car always came first, so none waits for ever."""
    s.time += w.substep
    for k in range(s.count):
        car = s.cars[k]
        if car.along > ARRIVES and car.arrival == math.inf:
            car.arrival = s.time - (car.along - ARRIVES) * 1e-3  # In a tie, the car that is further on came first.
    for k in range(s.count):
        car = s.cars[k]
        if ARRIVES < car.along <= LINE and must_wait(s, w, car):
            s.barged_in |= k == OURS and car.along + car.speed * w.substep > LINE
            room = LINE - 1 - car.along
            braking, needed = idm(w, car, room + w.idm_distance, 0.0), car.speed**2 / (2 * max(room, 0.01))
            if needed > HARDEST / 2:  # With some constants, IDM alone would roll over the line.
                braking = min(braking, -needed)
            car.acceleration = max(min(car.acceleration, braking), -HARDEST)


@rule
def reset(s: Junction, w: Intersection, start: Floats) -> None:
    add_ours(s, w, 0, uniform(s, -55.0, -45.0), 8.0, start[:0])
    for k in range(w.cars):  # The cars are dealt out to the three roads that ours is not on.
        before = s.cars[k - 2].along - 12 if k >= 3 else ARRIVES + 15
        add_car(s, w, 1 + k % 3, before - uniform(s, 3.0, 35.0) / w.density, uniform(s, 6.0, 8.0))
    for k in range(s.count):
        car, wanted = s.cars[k], int(start[0]) if len(start) else w.our_turn
        car.turn = wanted if k == OURS and wanted != NONE else choice(s, 3)
        car.way = 3 * car.lane + car.turn


@rule
def pay(s: Junction, w: Intersection) -> None:
    """Progress pays 1 in all, and arriving 1 more. Each second costs a little, and barging in as much as a crash."""
    s.is_success = s.cars[OURS].along > GOAL and not s.terminated
    s.speed_term = s.forward_speed * w.dt / 80
    s.lane_term, s.barged_in = -1.0 * s.barged_in, False
    s.reward = -1.0 if s.terminated else s.speed_term + s.lane_term + s.is_success - 0.02 * w.dt
    s.terminated |= s.is_success


@rule
def observe(s: Junction, w: Intersection, out: Singles) -> None:
    cars, ours, road, nearer = s.cars, s.cars[OURS], w.road, (-math.inf, NONE)
    lane, at = ours.lane, ours.along + 0.5 * ours.speed * w.dt
    if at > road.ends[lane] and road.after[lane] != NONE:
        at, lane = (
            at - road.ends[lane] + road.begins[next_lane(road, lane, ours.turn)],
            next_lane(road, lane, ours.turn),
        )
    out[0], out[1], out[2] = clip(ours.along, -SIGHT, SIGHT), clip(ours.offset, -5.0, 5.0), clip(ours.skew, -1.0, 1.0)
    out[3], out[4], out[5] = ours.speed, 1 - ours.turn, segment_at(road.segments, segment_of(road, lane, at)).bend
    for first in range(6, len(out), 6):
        nearest = SIGHT, NONE
        for k in range(1, s.count):  # Those with right of way come first, and then the nearest.
            rank = distance(cars[k].position, ours.position), k
            rank = (rank[0] - 2 * SIGHT, k) if rank[0] < SIGHT and has_right_of_way(w, cars[k], ours) else rank
            nearest = rank if nearer < rank < nearest else nearest
        car, seen, nearer = cars[nearest[1]], nearest[1] != NONE, nearest
        out[first], out[first + 1] = seen, nearest[0] < 0
        out[first + 2], out[first + 3] = seen * (car.position - ours.position)
        out[first + 4], out[first + 5] = seen * car.speed * car.ahead


def _way_across(turn: int) -> Any:
    """From the south, as points x + iy."""
    entry, quarter = LANE_WIDTH / 2 - 1j * HALF, np.linspace(0, math.pi / 2, 13)
    if turn == 1:
        return entry + 1j * np.linspace(0, 2 * HALF, 13)
    corner = (turn - 1) * HALF - 1j * HALF
    return corner + (entry - corner) * np.exp(1j * (1 - turn) * quarter)


@functools.cache
def _crossroads() -> tuple[Road, FloatRows]:
    """The road, and for each two ways whether they meet."""
    sides, far = [1j**side for side in range(4)], 1j * ENDLESS / 2
    entry, leaving = LANE_WIDTH / 2 - 1j * HALF, -LANE_WIDTH / 2 - 1j * HALF
    ways = [(side, turn) for side in range(4) for turn in range(3)]
    points = np.array([sides[side] * _way_across(turn) for side, turn in ways])
    lanes = [
        Lane([by * (entry - far), by * entry], -far.imag, after=range(FIRST_WAY + 3 * side, FIRST_WAY + 3 * side + 3))
        for side, by in enumerate(sides)
    ]
    lanes += [
        Lane(across, after=[FIRST_EXIT + (side + 3 - turn) % 4], room=LANE_WIDTH, is_marked=False)
        for across, (side, turn) in zip(points, ways, strict=True)
    ]
    lanes += [Lane([by * leaving, by * (leaving - 2 * far)], 2 * HALF) for by in sides]
    gaps = np.abs(points[:, None, :, None] - points[None, :, None, :]).min(axis=(2, 3))
    from_elsewhere = np.arange(12)[:, None] // 3 != np.arange(12) // 3
    return Road.of(lanes), ((gaps < 0.98 * LANE_WIDTH) & from_elsewhere).astype(float)


class Intersection(TrafficWorld):
    """Cross or turn at an unsigned junction, giving way to those who came first."""

    frame_size: ClassVar[tuple[int, int]] = (560, 588)
    levels: ClassVar[tuple[float, ...]] = (0.0, 4.0, 8.0)

    cars: int = cars_option(12)
    turn: str = option("random", f"our way: {', '.join(TURNS)} or random", OneOf((*TURNS, "random")))

    @derived
    def road(self) -> Road:
        return _crossroads()[0]

    @derived
    def conflicts(self) -> FloatRows:
        return _crossroads()[1]

    @derived
    def our_turn(self) -> int:
        return NONE if self.turn == "random" else TURNS.index(self.turn)

    def rules(self) -> Rules:
        return self.rules_from(reset, give_way, pay, observe, Junction)

    def columns(self) -> Sequence[Column]:
        columns = [
            Column("distance past the line", "m", -SIGHT, SIGHT),
            Column("offset to the left of our lane", "m", -5, 5),
            Column("angle to the left of our lane", "sine", -1, 1),
            Column("speed", "m/s", -5, 40),
            Column("our turn", "1 left, 0 straight, −1 right", -1, 1),
            Column("bend of our lane, half a step ahead", "1/m", -0.2, 0.2),
        ]
        for k in range(1, NEAREST + 1):
            columns += [
                Column(f"car {k}: whether there is one, and whether it has right of way", "", 0, 1, 2),
                Column("its position minus ours", "m east and north", -SIGHT, SIGHT, 2),
                Column("its velocity", "m/s", -40, 40, 2),
            ]
        return columns

    def parse_start(self, start: Any) -> Sequence[float]:
        refuse_unknown_keys("start", start, ("turn",))
        return [TURNS.index(OneOf(TURNS)("start's turn", start["turn"])) if "turn" in start else self.our_turn]

    def expert(self) -> Policy:
        """It slows for the line while any car has right of way."""

        def policy(observations: Any) -> Any:
            at, offset, skew, speed, _, bend, _, must_wait = observations[:, :8].T
            room = LINE - at - speed * (self.dt - 1)
            wanted = np.select([(must_wait == 0) | (at > LINE) | (room > 20), room > 8], [8, 4], 0)
            if not self.by_manoeuvres:  # Steering that is held for a second cannot follow a tight bend at speed.
                wanted = np.where((at > -15) & (at < 2 * HALF), wanted.clip(max=4 / self.dt), wanted)
            return actions_for(self, speed, wanted, offset, skew, bend)

        return policy

    def keys(self) -> Mapping[str, Any]:
        """Our car drives up the picture."""
        return {"up": FASTER, "down": SLOWER, "left": LEFT, "right": RIGHT} if self.by_manoeuvres else super().keys()

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.driving.places import IntersectionView

        return IntersectionView(self, width, height)
