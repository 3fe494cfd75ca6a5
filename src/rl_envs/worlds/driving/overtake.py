"""Pass slow cars on a two-way road. Oncoming cars do not brake for one that is on their side."""

from typing import Any, ClassVar

from gymnasium import spaces

from rl_envs.authoring import Floats, Policy, Rules, View, derived, rule, uniform
from rl_envs.worlds.driving.parameters import cars_option
from rl_envs.worlds.driving.planner import Layout, planning_expert
from rl_envs.worlds.driving.road import ENDLESS, LANE_WIDTH, Lane, Road, straight_lane
from rl_envs.worlds.driving.rules import add_car, add_ours, plan_nothing, speed_share
from rl_envs.worlds.driving.senses import clear, write_car, write_lane
from rl_envs.worlds.driving.state import OURS, Traffic
from rl_envs.worlds.driving.world import TrafficWorld, unit_box

PASSING, OWN, ONCOMING = range(3)  # The first and the last are the same tarmac, in opposite directions.
SIGHT = 400.0  # m
WRONG_SIDE = 0.2  # The cost of each step that ends in the passing lane.


@rule
def reset(s: Traffic, w: Overtake, start: Floats) -> None:
    if add_ours(s, w, OWN, 0.0, 15.0, start):
        ahead = oncoming = 0.0
        for k in range(w.cars):
            if k % 2:
                oncoming += uniform(s, 100.0, 450.0) / w.density
                add_car(s, w, ONCOMING, -oncoming, uniform(s, 15.0, 18.0))
            else:
                ahead += uniform(s, 60.0, 110.0) / w.density
                add_car(s, w, OWN, ahead, uniform(s, 10.5, 12.0))


@rule
def pay(s: Traffic, w: Overtake) -> None:
    ours = s.cars[OURS]
    s.speed_term, s.lane_term = speed_share(s, w), -WRONG_SIDE * (ours.lane == PASSING)
    s.reward = -1.0 if s.terminated else s.speed_term + s.lane_term
    s.is_success = False
    for k in range(1, s.count):
        s.is_success |= s.cars[k].lane == OWN and s.cars[k].along < ours.along and not s.terminated


@rule
def observe(s: Traffic, w: Overtake, rows: Any) -> None:
    clear(rows, 0.0)
    write_car(rows[0], s, OURS, SIGHT, 2 * LANE_WIDTH)
    for lane in (OWN, ONCOMING):
        write_lane(rows[3 * lane - 2 :], s, lane, SIGHT, 2 * LANE_WIDTH)


class Overtake(TrafficWorld):
    """Pass slow cars on a two-way road."""

    levels: ClassVar[tuple[float, ...]] = (10.0, 15.0, 20.0, 25.0)

    cars: int = cars_option(14)

    @derived
    def road(self) -> Road:
        oncoming = Lane([ENDLESS, -ENDLESS], -ENDLESS, is_marked=False)
        return Road.of([straight_lane(PASSING, 2), straight_lane(OWN, 2), oncoming])

    def rules(self) -> Rules:
        return self.rules_from(reset, plan_nothing, pay, observe)

    def observation_space(self) -> spaces.Box:
        return unit_box(7, 5)

    def start_lanes(self) -> tuple[range, range]:
        return range(PASSING, ONCOMING), range(OWN, ONCOMING + 1)

    def expert(self) -> Policy:
        return planning_expert(self, Layout.of([-WRONG_SIDE, 0.0], SIGHT, horizon=9, doubt=0.3))

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.driving.view import RoadView

        return RoadView(self, width, height, 2, 190.0)
