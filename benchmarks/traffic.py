"""Runs each road's traffic by itself, and counts its crashes and jams. Our car drives as one of the traffic."""

import argparse
import dataclasses

import gymnasium
import numpy as np

import rl_envs
from rl_envs.authoring import rule
from rl_envs.worlds.driving import highway, intersection, merge, overtake
from rl_envs.worlds.driving.car import touched
from rl_envs.worlds.driving.rules import move_traffic, plan_nothing, planning_with
from rl_envs.worlds.driving.traffic import change_lanes

ROADS = {
    "Highway": (highway.Highway, change_lanes),
    "Overtake": (overtake.Overtake, plan_nothing),
    "Merge": (merge.Merge, change_lanes),
    "Intersection": (intersection.Intersection, intersection.give_way),
}
SECONDS = 100  # In each episode. By its end, every car must have left the ramp or the junction, and be moving.


def traffic_alone(name):
    world, habits = ROADS[name]
    plan = planning_with(habits)
    apart_by_order = name in ("Highway", "Merge")  # There, cars that are far apart in the order cannot touch.

    @rule
    def drive(s, w):
        for _ in range(w.substeps):
            plan(s, w)
            move_traffic(s, w, 0)
            for rank in range(s.count):
                for other in range(rank + 1, s.count):
                    a, b = s.cars[s.order[rank]], s.cars[s.order[other]]
                    if apart_by_order and b.along - a.along > 15:
                        break
                    s.crashed = s.crashed or touched(a, b, w.substep)

    class Alone(world):
        def rules(self):
            return dataclasses.replace(super().rules(), judge=(drive,))

    return Alone


def run(name, steps, **options):
    """The episodes in which cars touched, and those that ended in a jam."""
    id, count = f"{name}Alone-v0", min(steps // SECONDS, 1000)
    if id not in gymnasium.registry:
        rl_envs.register(id, traffic_alone(name))
    envs, crashes, jams = gymnasium.make_vec(id, count, **options), 0, 0
    for seed in range(0, steps // SECONDS, count):
        # Our car never changes lanes by itself, so it starts on the highway, where its start is clear.
        envs.reset(seed=seed, options={"start": {"lane": 0}} if name == "Merge" else None)
        for _ in range(SECONDS):
            envs.step(np.ones(count, int))
        cars = envs.state.cars
        has_not_left = {"Merge": cars.lane == merge.RAMP, "Intersection": cars.lane < intersection.FIRST_EXIT}
        crashes += envs.state.crashed.sum()
        jams += ((cars.speed < 3) | has_not_left.get(name, False)).any(axis=1).sum()
    return int(crashes), int(jams)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    steps = parser.parse_args().steps
    for name in ROADS:
        print("{}: {} crashes and {} jams in {:,} steps".format(name, *run(name, steps), steps), flush=True)
