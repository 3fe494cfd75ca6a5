"""Traffic: IDM for following (Treiber and others, 2000), and MOBIL for changing lanes (Kesting and others, 2007)."""

import math

from rl_envs.authoring import Many, clip, rule
from rl_envs.worlds.driving.car import LENGTH, Car
from rl_envs.worlds.driving.parameters import Changing, Following
from rl_envs.worlds.driving.road import ENDLESS, NONE, beside, change_to, is_ramp, next_lane
from rl_envs.worlds.driving.state import OURS, Traffic

HARDEST = 6.0  # m/s². Traffic neither brakes nor speeds up any harder.
_THINKS_EVERY = 1.0  # s between a car's thoughts of changing lanes.
_MIRRORS = 300.0  # m ahead and behind that it then looks.


@rule
def idm(w: Following, car: Car, gap: float, speed_ahead: float) -> float:
    """a (1 − (v / v₀)⁴ − (d* / d)²), where the wanted gap is d* = d₀ + v T + v Δv / (2 √(a b))."""
    v, closing = car.speed, car.speed - speed_ahead
    wanted_gap = w.idm_distance + max(0.0, v * w.idm_headway + v * closing * w.idm_caution)
    return w.idm_acceleration * (1 - (v / max(car.wanted_speed, 1.0)) ** 4 - (wanted_gap / max(gap, 0.1)) ** 2)


@rule
def behind(w: Following, cars: Many[Car], follower: int, leader: int, lane: int) -> float:
    """The acceleration of one car behind another in a lane. With no leader, a dead end is like a standing car."""
    if follower == NONE:
        return 0.0
    car = cars[follower]
    if leader != NONE:
        return idm(w, car, cars[leader].along - car.along, cars[leader].speed)
    ends = w.road.after[lane] == NONE and lane == car.lane
    return idm(w, car, w.road.ends[lane] - LENGTH - car.along if ends else ENDLESS, 0.0)


@rule
def sort_cars(s: Traffic) -> None:
    """An insertion sort, which is quick because the order seldom changes."""
    cars, order, foremost = s.cars, s.order, -math.inf
    for rank in range(s.count):
        k, along = order[rank], cars[order[rank]].along
        while along < foremost and rank > 0 and cars[order[rank - 1]].along > along:
            order[rank], order[rank - 1] = order[rank - 1], k
            rank -= 1
        foremost = max(foremost, along)


@rule
def _beyond_the_joins(s: Traffic, w: Following, car: Car) -> float:
    """The acceleration behind the first car in the lanes that come after the car's own."""
    road, lane, gap = w.road, car.lane, -car.along
    while road.after[lane] != NONE:
        gap, lane = gap + road.ends[lane], next_lane(road, lane, car.turn)
        gap -= road.begins[lane]
        if s.last_seen[lane] != NONE:
            leader = s.cars[s.last_seen[lane]]
            return idm(w, car, gap + leader.along, leader.speed)
    return math.inf


@rule
def follow_leaders(s: Traffic, w: Following) -> None:
    """Going from front to back, the last car seen in a lane is the next one's leader."""
    cars, order, last_seen = s.cars, s.order, s.last_seen
    for lane in range(len(last_seen)):
        last_seen[lane] = NONE
    for rank in range(s.count - 1, -1, -1):
        k, car = order[rank], cars[order[rank]]
        acceleration = behind(w, cars, k, last_seen[car.lane], car.lane)
        if last_seen[car.lane] == NONE:
            acceleration = min(acceleration, _beyond_the_joins(s, w, car))
        if car.other_lane != car.lane:
            acceleration = min(acceleration, behind(w, cars, k, last_seen[car.other_lane], car.other_lane))
        car.acceleration = clip(acceleration, -HARDEST, HARDEST)
        last_seen[car.lane] = last_seen[car.other_lane] = k


@rule
def neighbour(s: Traffic, rank: int, lane: int, way: int) -> int:
    """The nearest car in a lane that is ahead of the car of this rank (way 1), or behind it (way −1)."""
    cars, order = s.cars, s.order
    for other in range(rank + way, s.count if way > 0 else -1, way):
        car = cars[order[other]]
        if abs(car.along - cars[order[rank]].along) > _MIRRORS:
            break
        if car.lane == lane or car.other_lane == lane:
            return order[other]
    return NONE


@rule
def mobil(s: Traffic, w: Changing, rank: int, lane: int, least_gain: float) -> float:
    """What a change to this lane would gain, or −∞ if it is unsafe or not worth while."""
    cars, k, own = s.cars, s.order[rank], s.cars[s.order[rank]].lane
    new_leader = neighbour(s, rank, lane, 1)
    mine = behind(w, cars, k, new_leader, lane)
    gain = mine - cars[k].acceleration
    if mine < -w.safe_braking or (gain <= least_gain and not w.politeness):
        return -math.inf
    new_follower = neighbour(s, rank, lane, -1)
    forced = behind(w, cars, new_follower, k, lane)
    if w.politeness:  # The two followers' gains count too.
        leader, follower = neighbour(s, rank, own, 1), neighbour(s, rank, own, -1)
        gain += w.politeness * (forced - behind(w, cars, new_follower, new_leader, lane))
        gain += w.politeness * (behind(w, cars, follower, leader, own) - behind(w, cars, follower, k, own))
    return gain if forced >= -w.safe_braking and gain > least_gain else -math.inf


@rule
def change_lanes(s: Traffic, w: Changing) -> None:
    """A car is in its new lane too from the moment that it decides, so no two can take the same gap."""
    cars, order, road = s.cars, s.order, w.road
    for rank in range(s.count):
        car = cars[order[rank]]
        car.wait -= w.substep
        if car.wait > 0 or order[rank] == OURS or car.other_lane != car.lane:
            continue
        # A car leaves a ramp as soon as it is safe to, and none joins one.
        car.wait, best, most = _THINKS_EVERY - 1e-9, NONE, -math.inf if is_ramp(road, car.lane) else w.least_gain
        for to_the_left in (True, False):
            lane = beside(road, car.lane, to_the_left, car.along)
            gain = -math.inf if lane == NONE or is_ramp(road, lane) else mobil(s, w, rank, lane, most)
            if gain > most:
                best, most = lane, gain
        if best != NONE:
            change_to(road, car, best)
