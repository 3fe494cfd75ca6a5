"""Learn to grasp from pixels by the lecture's recipe: imitate the expert first, and then reinforce.

It needs pip install ".[deep]". Pass --small for a quick run, --camera shoulder for the harder view, or --seed N.
"""

import argparse
import time
from pathlib import Path

import gymnasium
import torch
from dagger import imitate

import rl_envs
from rl_envs import deep

parser = argparse.ArgumentParser()
parser.add_argument("--small", action="store_true")
parser.add_argument("--camera", default="wrist")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
ID, OPTIONS = "rl_envs/Grasp-v0", {"camera": args.camera}
ROUNDS, STEPS, UPDATES, REINFORCED, TRIALS = (2, 10, 20, 128, 4) if args.small else (8, 300, 1500, 30_000, 200)

torch.manual_seed(args.seed)
began = time.perf_counter()
envs = gymnasium.make_vec(ID, 32, autoreset_mode="SameStep", **OPTIONS)
expert = rl_envs.expert(gymnasium.make(ID, observation="state"))
student = deep.Policy.untrained(envs, width=128)


def report(name, policy):
    unseen = gymnasium.make_vec(ID, TRIALS, shapes="test", **OPTIONS)
    rate = rl_envs.evaluate(unseen, policy, TRIALS, seed=10**6).success_rate
    print(f"{name}: lifts an unseen shape in {rate:.1%} of episodes, after {time.perf_counter() - began:.0f} s")


# 1. Imitate the expert, which reads the state.
imitate(envs, student, expert, args.seed, ROUNDS, STEPS, UPDATES, noise=0.25)
report("imitation", student)

# 2. PPO goes on from there, with small steps, since its critic starts from nothing.
trained = deep.ppo(ID, options=OPTIONS, start=student, seed=args.seed, steps=REINFORCED, sigma=0.2, learning_rate=1e-4)
report("imitation, then PPO", trained.policy)
Path("out").mkdir(exist_ok=True)
trained.save("out/grasp.npz")
