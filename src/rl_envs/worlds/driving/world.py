"""What the driving tasks' worlds share: their actions, their other observations, their starts and their keys."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from rl_envs.authoring import Described, Number, Rule, Rules, World, keys_for, refuse_unknown_keys, rows_of
from rl_envs.worlds.driving import senses
from rl_envs.worlds.driving.car import LENGTH
from rl_envs.worlds.driving.control import FASTER, KEEP, LEFT, MANOEUVRES, RIGHT, SLOWER
from rl_envs.worlds.driving.parameters import Driving, Following, Steered
from rl_envs.worlds.driving.rules import FASTEST, by_controls, by_manoeuvre, driver
from rl_envs.worlds.driving.state import Traffic


def unit_box(*shape: int) -> spaces.Box:
    return spaces.Box(-1.0, 1.0, shape)


LIDAR = unit_box(2, senses.RAYS)
_GRID = unit_box(*senses.GRID)


class CarWorld(Steered, World):
    idle_action: ClassVar[int | None] = KEEP
    keyboard_options: ClassVar[Mapping[str, Any]] = {"dt": 0.05, "substeps": 1, "max_episode_steps": 800}

    @property
    def act(self) -> Rule:
        return by_manoeuvre if self.by_manoeuvres else by_controls

    def actions(self) -> tuple[str, ...]:
        return MANOEUVRES if self.by_manoeuvres else ("acceleration", "steering to the right")

    def continuous_actions(self) -> bool:
        return not self.by_manoeuvres

    def frames_per_second(self) -> int:
        return max(1, round(1 / self.dt))

    def keys(self) -> Mapping[str, Any]:
        if self.by_manoeuvres:
            return {"up": LEFT, "down": RIGHT, "right": FASTER, "left": SLOWER}
        return keys_for(("up", "down", 0.6), ("right", "left", 0.5))


class RoadWorld(Driving, CarWorld):
    def named_observations(self) -> Mapping[str, Described]:
        others = {"grid": Described(_GRID, senses.observe_grid), "lidar": Described(LIDAR, senses.observe_lidar)}
        return {**super().named_observations(), **others}

    def info(self) -> tuple[str, ...]:
        return "crashed", "off_road", "is_success", "speed", "forward_speed", "speed_term", "lane_term"


class TrafficWorld(Following, RoadWorld):
    frame_size: ClassVar[tuple[int, int]] = (900, 260)

    def rules_from(self, reset: Rule, habits: Rule, pay: Rule, observe: Rule, state: Any = Traffic) -> Rules:
        return Rules(state, reset, self.act, observe, judge=(driver(habits), pay))

    def array_sizes(self) -> Mapping[str, int]:
        return {"cars": 1 + self.cars, "order": 1 + self.cars, "last_seen": len(self.road.ends)}

    def start_lanes(self) -> tuple[range, range]:
        """The lanes that our car can start in, and those that others can."""
        return range(len(self.road.ends)), range(len(self.road.ends))

    def parse_start(self, start: Any) -> Sequence[float]:
        refuse_unknown_keys("start", start, ("lane", "speed", "traffic"))
        (ours, theirs), speeds = self.start_lanes(), Number(0, FASTEST)
        lane = Number(ours[0], ours[-1], whole=True)("start's lane", start["lane"]) if "lane" in start else -1
        speed = speeds("start's speed", start["speed"]) if "speed" in start else -1
        listed = start.get("traffic", ())
        is_empty = isinstance(listed, list | tuple) and not listed
        traffic: Any = [] if is_empty else rows_of("start's traffic", listed, "(lane, lead, speed)", (3,), self.cars)
        places = [(lane, 0.0)]
        for k, (its_lane, lead, its_speed) in enumerate(traffic):
            Number(theirs[0], theirs[-1], whole=True)(f"the lane of start's traffic[{k}]", its_lane)
            Number(1, FASTEST)(f"the speed of start's traffic[{k}]", its_speed)
            places.append((its_lane, Number(-1e6, 1e6)(f"the lead of start's traffic[{k}]", lead)))
        for (one_lane, one), (other_lane, other) in zip(places := sorted(places), places[1:], strict=False):
            if one_lane == other_lane and math.fabs(one - other) <= LENGTH:
                raise ValueError(f"start has two cars that overlap in lane {one_lane:g}, {one:g} m ahead")
        return [lane, speed, "traffic" in start, *np.ravel(traffic)]
