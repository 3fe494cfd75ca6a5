"""Trains each driving task's tuned learner from three seeds, and scores it beside the expert."""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor

import gymnasium
import report

import rl_envs
from rl_envs import deep

CAMERA = {"observation": ["pixels", "proprioception"]}
TASKS = [
    ("LaneKeep", CAMERA),
    *((n, {}) for n in ("Highway", "Overtake", "Merge", "Intersection", "LaneKeep", "Parking")),
]
SEEDS = (0, 1, 2)


def learn(name, options, seed):
    id, episodes = f"rl_envs/{name}-v0", 100 if options else 500
    envs, began = gymnasium.make_vec(id, episodes, num_threads=1, **options), time.perf_counter()
    policy = deep.ppo(id, seed=seed, options=options | {"num_threads": 1}, threads=1).policy
    return time.perf_counter() - began, rl_envs.evaluate(envs, policy, episodes)


def row(name, options, runs):
    (seconds, results), most = zip(*runs, strict=True), 600 if options else 120
    shares = [result.mean / result.expert_mean for result in results]
    return (
        name + ", from its camera" * bool(options),
        f"{min(seconds):.0f} to {max(seconds):.0f} s" + " **missed**" * (max(seconds) > most),
        ", ".join(f"{share:.0%}" for share in shares) + " **missed**" * (min(shares) < 0.9),
        ", ".join(f"{result.success_rate:.0%}" for result in results),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; each uses one core")
    with ProcessPoolExecutor(parser.parse_args().jobs) as pool:
        runs = [[pool.submit(learn, *task, seed) for seed in SEEDS] for task in TASKS]
        rows = (row(*task, [run.result() for run in each]) for task, each in zip(TASKS, runs, strict=True))
        text = report.table(("task", "time on one core", "return, of the expert's", "successes"), rows)
    report.write("worlds/driving.md", "learning", f"{report.machine()}\n\n{text}")
