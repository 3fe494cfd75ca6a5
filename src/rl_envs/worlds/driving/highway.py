"""Drive fast through traffic. The spaces, the scaling and the reward are those of highway-env's `highway-v0`."""

from typing import Any, ClassVar

from gymnasium import spaces

from rl_envs.authoring import Floats, Number, Policy, Rules, View, choice, derived, distance, exp, option, rule, uniform
from rl_envs.worlds.driving.car import LENGTH
from rl_envs.worlds.driving.parameters import Changing, cars_option
from rl_envs.worlds.driving.planner import Layout, planning_expert
from rl_envs.worlds.driving.road import LANE_WIDTH, NONE, Road, straight_lane
from rl_envs.worlds.driving.rules import add_car, add_ours, speed_share
from rl_envs.worlds.driving.senses import clear, write_car
from rl_envs.worlds.driving.state import OURS, Traffic
from rl_envs.worlds.driving.traffic import change_lanes
from rl_envs.worlds.driving.world import TrafficWorld, unit_box

SIGHT = 200.0  # m


@rule
def reset(s: Traffic, w: Highway, start: Floats) -> None:
    at = uniform(s, 140.0, 200.0)
    if add_ours(s, w, choice(s, w.lanes), at, 25.0, start):
        for _ in range(w.cars):
            speed = uniform(s, 21.0, 24.0)
            # With more lanes, the cars can be closer together along the road.
            at += max((12 + speed) * exp(-w.lanes / 8) / w.density, 3 * LENGTH) * uniform(s, 0.9, 1.1)
            add_car(s, w, choice(s, w.lanes), at, speed)
    s.is_success = True


@rule
def pay(s: Traffic, w: Highway) -> None:
    s.speed_term, s.lane_term = speed_share(s, w), s.cars[OURS].lane / max(w.lanes - 1, 1)
    s.reward = 0.0 if s.off_road else (1 - s.crashed + 0.4 * s.speed_term + 0.1 * s.lane_term) / 1.5
    s.is_success = not s.terminated


@rule
def observe(s: Traffic, w: Highway, rows: Any) -> None:
    """Our car, and then the four that are nearest along the road and not far behind."""
    cars, ours, nearer = s.cars, s.cars[OURS], (-1.0, NONE)
    clear(rows, 0.0)
    write_car(rows[0], s, OURS, SIGHT, LANE_WIDTH * w.lanes)
    for row in range(1, len(rows)):
        nearest = SIGHT, NONE
        for k in range(1, s.count):
            lead = cars[k].position.x - ours.position.x
            if lead > -2 * LENGTH and nearer < (abs(lead), k) < nearest:
                nearest = abs(lead), k
        if nearest[1] == NONE or distance(cars[nearest[1]].position, ours.position) >= SIGHT:
            break
        write_car(rows[row], s, nearest[1], SIGHT, LANE_WIDTH * w.lanes)
        nearer = nearest


class Highway(Changing, TrafficWorld):
    """Drive fast through traffic, and keep right."""

    levels: ClassVar[tuple[float, ...]] = (20.0, 25.0, 30.0)

    lanes: int = option(4, "side by side", Number(1, 12, whole=True))
    cars: int = cars_option(50)

    @derived
    def road(self) -> Road:
        return Road.of([straight_lane(lane, self.lanes) for lane in range(self.lanes)])

    def rules(self) -> Rules:
        return self.rules_from(reset, change_lanes, pay, observe)

    def observation_space(self) -> spaces.Box:
        return unit_box(5, 5)

    def expert(self) -> Policy:
        worths = [lane / max(self.lanes - 1, 1) / 4 for lane in range(self.lanes)]
        return planning_expert(self, Layout.of(worths, SIGHT, horizon=7, doubt=1.5))

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.driving.view import RoadView

        return RoadView(self, width, height, self.lanes)
