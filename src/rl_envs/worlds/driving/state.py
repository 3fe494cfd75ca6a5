"""The state of the driving tasks."""

from rl_envs.authoring import Episode, Ints, Many
from rl_envs.worlds.driving.car import Car

OURS = 0  # Our car's place among the cars.


class Drive(Episode):
    cars: Many[Car]  # Ours comes first.
    count: int  # How many of them are in this episode.
    crashed: bool
    off_road: bool
    is_success: bool
    speed: float  # m/s, of our car


class OnRoad(Drive):
    forward_speed: float  # m/s along the road, over the whole of the last step
    speed_term: float  # In the reward.
    lane_term: float


class Traffic(OnRoad):
    order: Ints  # The cars' numbers, from back to front.
    last_seen: Ints  # Working space, with a car's number for each lane.
