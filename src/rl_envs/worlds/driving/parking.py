"""Park in a given bay among parked cars. The observation is a goal Dict, for hindsight replay."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from rl_envs.authoring import (
    PROBABILITY,
    Column,
    FloatRows,
    Floats,
    Number,
    Policy,
    Rules,
    Several,
    Singles,
    Vec2,
    View,
    across,
    along,
    choice,
    compiled,
    direction,
    option,
    refuse_unknown_keys,
    rule,
    uniform,
)
from rl_envs.worlds.driving.car import Car, reach, roll
from rl_envs.worlds.driving.chauffeur import actions_for
from rl_envs.worlds.driving.parameters import control_option, dt_option, substeps_option
from rl_envs.worlds.driving.rules import by_controls, has_crashed, remember_places
from rl_envs.worlds.driving.senses import scan_cars, scan_edge
from rl_envs.worlds.driving.state import OURS, Drive
from rl_envs.worlds.driving.world import CarWorld

BAYS, BAY_WIDTH, BAY_LENGTH = 16, 4.0, 6.0  # Half of them are on each side of the aisle.
AISLE = 11.0  # m from the aisle's middle to a bay's.
WALLS = Vec2(31.0, 15.0)  # m from the middle of the car park.
TOP_SPEED, RAYS = 5.0, 16
# Our car is parked when it is within an ellipsoid of these sizes about its goal: m along the bay, m across it, the
# angle in radians, and m/s.
NEAR_ENOUGH = 1.2, 0.7, 0.2, 1.0
Goal = tuple[float, float, float, float, float]  # x, y, speed, and the cosine and the sine of the heading.


class Lot(Drive):
    bay: int  # The goal.
    closeness: float  # The reward, unless our car has crashed.


@rule
def bay_at(bay: int) -> tuple[Vec2, Vec2]:
    """A bay's middle, and the way that a car in it points. The even bays are on the left."""
    side = 1.0 - 2 * (bay % 2)
    return Vec2((bay // 2 - 2) * BAY_WIDTH - 2, side * AISLE), Vec2(0.0, side)


@rule
def stand(car: Car, position: Vec2, ahead: Vec2) -> None:
    car.position = car.earlier_position = position
    car.ahead = car.earlier_ahead = ahead


@rule
def reset(s: Lot, w: Parking, start: Floats) -> None:
    """`start` is empty, or the bay, x, y and heading."""
    s.bay, s.count = choice(s, BAYS), 1
    place, heading = Vec2(uniform(s, -26.0, -23.0), uniform(s, -2.0, 2.0)), uniform(s, -0.3, 0.3)
    if len(start):
        s.bay = s.bay if start[0] < 0 else int(start[0])
        place, heading = (place, heading) if math.isnan(start[1]) else (Vec2(start[1], start[2]), start[3])
    stand(s.cars[OURS], place, direction(heading))
    for bay in range(BAYS):
        if uniform(s, 0.0, 1.0) < w.occupancy and bay != s.bay:
            middle, ahead = bay_at(bay)
            stand(s.cars[s.count], middle, ahead if choice(s, 2) else -ahead)
            s.count += 1
            if has_crashed(s, 0.0):  # A start of the user's is in this bay.
                s.count -= 1


@rule
def drive(s: Lot, w: Parking) -> None:
    car = s.cars[OURS]
    remember_places(s)
    for _ in range(w.substeps):
        roll(car, w.substep, -TOP_SPEED, TOP_SPEED)
        s.off_road = abs(car.position.x) + reach(car, Vec2(1.0, 0.0)) > WALLS.x
        s.off_road |= abs(car.position.y) + reach(car, Vec2(0.0, 1.0)) > WALLS.y
        s.crashed = s.terminated = s.off_road or has_crashed(s, w.substep)
        if s.crashed:
            break
    s.speed = car.speed


@rule
def achieved(s: Lot, w: Parking) -> Goal:
    """Rounded as the observation is, so that `compute_reward` gives exactly the step's reward."""
    (x, y), (cosine, sine) = s.cars[OURS].position, s.cars[OURS].ahead
    return _single(x), _single(y), _single(s.cars[OURS].speed), _single(cosine), _single(sine)


@rule
def _single(number: float) -> float:
    return float(np.float64(np.float32(number)))


@rule
def desired(s: Lot, w: Parking) -> Goal:
    middle, ahead = bay_at(s.bay)
    return middle.x, middle.y, 0.0, ahead.x, ahead.y


@rule
def closeness(achieved: Any, desired: Any) -> float:
    """1 when parked, and less the farther from it."""
    miss, bay = Vec2(achieved[0] - desired[0], achieved[1] - desired[1]), Vec2(desired[3], desired[4])
    turn = Vec2(achieved[3], achieved[4]) - bay
    deep, wide, angle, speed = NEAR_ENOUGH
    error = (along(bay, miss) / deep) ** 2 + (across(bay, miss) / wide) ** 2 + along(turn, turn) / angle**2
    error = math.sqrt(error + ((achieved[2] - desired[2]) / speed) ** 2)
    return 1.0 if error <= 1 else 3 / (3 + error)


@rule
def pay(s: Lot, w: Parking) -> None:
    """A crash costs the rest of the episode's rewards."""
    s.reward = s.closeness = closeness(achieved(s, w), desired(s, w))
    s.is_success = s.closeness == 1 and not s.crashed


@rule
def scan(s: Lot, w: Parking, distances: Singles) -> None:
    scan_cars(s, distances, distances[:0])
    a, b = WALLS, Vec2(-WALLS.x, WALLS.y)
    for _ in range(4):
        scan_edge(s.cars[OURS], a, b, Vec2(0.0, 0.0), distances, distances[:0])
        a, b = b, -a


@rule
def observe(s: Lot, w: Parking, out: Singles) -> None:
    out[0], out[1], out[2], out[3], out[4] = achieved(s, w)
    scan(s, w, out[5:])


@compiled
def _closenesses(achieved: FloatRows, desired: FloatRows, out: Floats) -> None:
    for k in range(len(out)):
        out[k] = closeness(achieved[k], desired[k])


_GOAL = [
    Column("position", "m", -40, 40, 2),
    Column("speed", "m/s", -TOP_SPEED, TOP_SPEED),
    Column("heading", "cosine and sine", -1, 1, 2),
]


class Parking(CarWorld):
    """Park nose first in a given bay."""

    frame_size: ClassVar[tuple[int, int]] = (760, 424)
    keyboard_options: ClassVar[Mapping[str, Any]] = {"dt": 0.05, "substeps": 1, "max_episode_steps": 1200}
    exported: ClassVar[tuple[str, ...]] = ("compute_reward",)

    control: str = control_option("continuous")
    dt: float = dt_option(0.2)
    substeps: int = substeps_option(3)
    occupancy: float = option(0.6, "the chance that each other bay has a car in it", PROBABILITY)

    def rules(self) -> Rules:
        parts = {"observation": observe, "achieved_goal": achieved, "desired_goal": desired}
        return Rules(Lot, reset, by_controls, parts, judge=(drive, pay))

    def array_sizes(self) -> Mapping[str, int]:
        return {"cars": BAYS}

    def columns(self) -> Mapping[str, Any]:
        rays = Column("lidar, anticlockwise from ahead", "distance / 60 m", 0, 1, RAYS)
        return {"observation": [*_GOAL, rays], "achieved_goal": _GOAL, "desired_goal": _GOAL}

    def info(self) -> tuple[str, ...]:
        return "crashed", "is_success", "speed", "closeness"

    def compute_reward(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """The reward for one pair of goals, or for arrays of them."""
        goals = np.broadcast_arrays(np.asarray(achieved_goal, float), np.asarray(desired_goal, float))
        if goals[0].shape[-1:] != (5,):
            raise ValueError(f"a goal is five numbers, got shape {goals[0].shape}")
        reached, wanted = (np.array(goal).reshape(-1, 5) for goal in goals)
        _closenesses(reached, wanted, rewards := np.empty(len(reached)))
        return rewards.reshape(goals[0].shape[:-1])[()]

    def parse_start(self, start: Any) -> Sequence[float]:
        refuse_unknown_keys("start", start, ("bay", "pose"))
        bay = Number(0, BAYS - 1, whole=True)("start's bay", start["bay"]) if "bay" in start else -1
        x, y, heading = Several(3)("start's pose (x, y, heading)", start["pose"]) if "pose" in start else [math.nan] * 3
        if abs(x) >= WALLS.x or abs(y) >= WALLS.y:
            raise ValueError(f"start's pose {x, y} is outside the walls, which are at ±{WALLS.x:g} and ±{WALLS.y:g}")
        return bay, x, y, heading

    def expert(self) -> Policy:
        """It follows the aisle, a quarter circle and the bay's middle line, so it must start before the turn."""
        radius = 7.0

        def policy(observations: Any) -> Any:
            (x, y, speed, cosine, sine), goal = observations["achieved_goal"].T, observations["desired_goal"]
            side = np.sign(goal[:, 1])  # Mirrored so that the bay is on the left, about the circle's centre:
            x, y, sine = x - goal[:, 0] + radius, side * y - radius, side * sine
            angle = np.arctan2(x.clip(0), (-y).clip(0))  # The path's heading: 0 in the aisle, and π/2 in the bay.
            offset = radius - x * np.sin(angle) + y * np.cos(angle)
            bend = ((x > -0.5 * speed * self.dt) & (y < -0.5 * speed * self.dt)) / radius
            left = (-x).clip(0) + radius * (math.pi / 2 - angle) + AISLE - radius - y.clip(0)
            wanted = np.minimum(np.sqrt(6 * np.abs(left)), 1.2 * np.abs(left) / max(1, 2 * self.dt)) * np.sign(left)
            skew = sine * np.cos(angle) - cosine * np.sin(angle)
            return actions_for(self, speed, wanted.clip(max=TOP_SPEED), side * offset, side * skew, side * bend)

        return policy

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.driving.places import ParkingView

        return ParkingView(self, width, height)
