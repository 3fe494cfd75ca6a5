"""Scores the best linear policy that a search finds, and PPO, on the two hard tasks."""

import argparse
import functools
import time

import gymnasium
import linear_policy
import report

import rl_envs
from rl_envs import deep

GENERATIONS, EPISODES = 400, 500


def row(id, title, learn, is_met):
    began = time.perf_counter()
    policy = learn()
    seconds = time.perf_counter() - began
    result = rl_envs.evaluate(gymnasium.make_vec(id, EPISODES, num_threads=1), policy, EPISODES)
    share = result.mean / result.expert_mean
    return (
        title,
        f"{seconds:.0f} s",
        f"{result.mean:.1f}",
        f"{share:.0%}" + " **missed**" * (not is_met(share, seconds)),
    )


def rows(id):
    for start, from_expert in (("zeros", False), ("a fit to the expert", True)):
        search = functools.partial(linear_policy.search, id, GENERATIONS, from_expert)
        yield row(id, f"linear, searched from {start}", search, lambda share, _: share < 0.6)
    for seed in range(3):

        def train(seed=seed):
            return deep.ppo(id, seed=seed, options={"num_threads": 1}, threads=1).policy

        yield row(id, f"PPO, seed {seed}", train, lambda share, seconds: share >= 0.9 and seconds < 300)


if __name__ == "__main__":
    pages = {"DroneCinemaFast-v0": "drone_cinema", "SonarGoal-v0": "sonar_goal"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=pages)
    task = parser.parse_args().task
    table = report.table(("policy", "time on one core", "return", "of the expert's"), rows(f"rl_envs/{task}"))
    report.write(f"worlds/{pages[task]}.md", "learning", f"{report.machine()}\n\n{table}")
