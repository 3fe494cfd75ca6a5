"""Learn to film in the forest from pixels: PPO learns from the state, and a student with a camera imitates it.

It needs pip install ".[deep]". Pass --small for a quick run, or --seed N.
"""

import argparse
import time

import gymnasium
import torch
from dagger import imitate

import rl_envs
from rl_envs import deep

parser = argparse.ArgumentParser()
parser.add_argument("--small", action="store_true")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
ID, CAMERA = "rl_envs/DroneCinemaFast-v0", {"observation": ["pixels", "proprioception"], "resolution": (32, 32)}
REINFORCED, ROUNDS, UPDATES, TRIALS = (20_000, 2, 20, 4) if args.small else (10_000_000, 30, 2000, 500)

torch.manual_seed(args.seed)
torch.set_num_threads(1)
began = time.perf_counter()


def report(name, policy, **options):
    seconds, envs = time.perf_counter() - began, gymnasium.make_vec(ID, TRIALS, num_threads=1, **options)
    result = rl_envs.evaluate(envs, policy, TRIALS, seed=10**6)
    print(f"{name}: {result.mean / result.expert_mean:.1%} of the expert's return, after {seconds:.0f} s", flush=True)


teacher = deep.ppo(ID, seed=args.seed, options={"num_threads": 1}, steps=REINFORCED).policy
report("PPO, from the state", teacher)

envs = gymnasium.make_vec(ID, 128, autoreset_mode="SameStep", num_threads=1, **CAMERA)
student = deep.Policy.untrained(envs, width=192)
imitate(envs, student, teacher, args.seed, ROUNDS, 10 if args.small else 250, UPDATES, noise=0.05, remembered=6)
report("its student, from pixels", student, **CAMERA)
