"""Trains PPO on our Highway with the settings of `highway-fast-v0`, and runs it unchanged in highway-env itself.

Our expert drives there too. Every player gets the seeds 0 to 199.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor

import gymnasium
import numpy as np
import report

import rl_envs
from rl_envs import deep

ID, EPISODES = "rl_envs/Highway-v0", 200
FAST = {"lanes": 3, "cars": 20, "substeps": 5, "max_episode_steps": 30}
STEPS = 1_700_000


def row(seed):
    """For a policy trained from this seed, or for the expert if it is None."""
    ours, began = gymnasium.make_vec(ID, EPISODES, **FAST), time.perf_counter()
    policy = rl_envs.expert(ours) if seed is None else deep.ppo(ID, seed=seed, options=FAST, steps=STEPS).policy
    player = "our expert" if seed is None else f"PPO, seed {seed}, {time.perf_counter() - began:.0f} s on one core"
    here, there = (
        rl_envs.evaluate(env, policy, EPISODES) for env in (ours, gymnasium.make("highway_env:highway-fast-v0"))
    )
    return (
        player,
        *(f"{r.mean:.2f} ± {r.standard_error:.2f}" for r in (here, there)),
        f"{np.mean(there.lengths < 30):.1%}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; each uses one core")
    with ProcessPoolExecutor(parser.parse_args().jobs) as pool:
        rows = pool.map(row, (0, 1, 2, None))
        text = report.table(("driver", "return here", "in highway-env", "crashes there"), rows)
    report.write("worlds/driving.md", "carry-over", f"{report.machine()}\n\n{text}")
