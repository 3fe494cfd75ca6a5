"""Join a two-lane highway from a ramp, before the ramp ends."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from rl_envs.authoring import Floats, Policy, Rules, View, derived, rule, uniform
from rl_envs.worlds.driving.parameters import Changing, cars_option
from rl_envs.worlds.driving.planner import Layout, planning_expert
from rl_envs.worlds.driving.road import LANE_WIDTH, Lane, Road, straight_lane
from rl_envs.worlds.driving.rules import add_car, add_ours, speed_share
from rl_envs.worlds.driving.senses import clear, write_car, write_lane
from rl_envs.worlds.driving.state import OURS, Traffic
from rl_envs.worlds.driving.traffic import change_lanes
from rl_envs.worlds.driving.world import TrafficWorld, unit_box

RAMP = 2  # The lane to the right of the highway's two.
BEGINS, OPENS, ENDS = -60.0, 0.0, 150.0  # x where our car starts, where it may first leave the ramp, and its end.
SIGHT = 200.0  # m
ON_THE_RAMP = 0.3  # The cost of each step that ends there.


@rule
def reset(s: Traffic, w: Merge, start: Floats) -> None:
    if add_ours(s, w, RAMP, BEGINS, 15.0, start):
        # Each lane has cars from behind ours to well ahead of it, and one more car is on the ramp.
        left = right = BEGINS - 200.0 / w.density
        ours = s.cars[OURS]
        for k in range(w.cars):
            gap, speed = uniform(s, 35.0, 75.0) / w.density, uniform(s, 17.0, 21.0)
            if k == 0:
                add_car(s, w, RAMP, BEGINS + uniform(s, 35.0, 60.0), speed)
            else:
                lane = k % 2
                at = (right if lane else left) + gap
                if lane == ours.lane and -60 < at - ours.along < 40:  # A start has put our car there.
                    at = ours.along + 40
                left, right = (left, at) if lane else (at, right)
                add_car(s, w, lane, at, speed)


@rule
def pay(s: Traffic, w: Merge) -> None:
    has_merged = s.cars[OURS].lane != RAMP
    s.speed_term, s.lane_term = speed_share(s, w), 0.0 if has_merged else -ON_THE_RAMP
    s.reward = -1.0 if s.terminated else s.speed_term + s.lane_term
    s.is_success = has_merged and not s.terminated


@rule
def observe(s: Traffic, w: Merge, rows: Any) -> None:
    clear(rows, 0.0)
    write_car(rows[0], s, OURS, SIGHT, 3 * LANE_WIDTH)
    for lane in range(3):
        write_lane(rows[1 + 3 * lane :], s, lane, SIGHT, 3 * LANE_WIDTH)


class Merge(Changing, TrafficWorld):
    """Join a highway from a ramp before it ends."""

    levels: ClassVar[tuple[float, ...]] = (10.0, 15.0, 20.0, 25.0)

    cars: int = cars_option(15)

    @derived
    def road(self) -> Road:
        # The ramp curves in from the right, and then runs beside the highway.
        x = np.array([*np.arange(-200.0, BEGINS, 4), BEGINS, BEGINS + 4, BEGINS + 8, OPENS, ENDS])
        points = x - 1j * (RAMP * LANE_WIDTH + (BEGINS - x).clip(0) ** 2 / 150)
        ramp = Lane(points, ENDS - np.abs(np.diff(points)).sum(), left=1, opens=OPENS)
        return Road.of([straight_lane(0, 3), straight_lane(1, 3, (OPENS, ENDS)), ramp])

    def rules(self) -> Rules:
        return self.rules_from(reset, change_lanes, pay, observe)

    def observation_space(self) -> spaces.Box:
        return unit_box(10, 5)

    def expert(self) -> Policy:
        layout = Layout.of([0.0, 0.0, -ON_THE_RAMP], SIGHT, horizon=8, doubt=0.8, ramp=(OPENS, ENDS))
        return planning_expert(self, layout)

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.driving.view import RoadView

        return RoadView(self, width, height, 3, 160.0)
