"""Learn to grasp from pixels by the lecture's recipe: imitate the expert first, and then reinforce.

It needs pip install ".[deep]". Pass --small for a quick run, --camera shoulder for the harder view, or --seed N.
"""

import argparse
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch

import rl_envs
from rl_envs import deep
from rl_envs.deep.descent import Descent
from rl_envs.deep.spaces import Seen

parser = argparse.ArgumentParser()
parser.add_argument("--small", action="store_true")
parser.add_argument("--camera", default="wrist")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
ID, OPTIONS = "rl_envs/Grasp-v0", {"camera": args.camera}
ROUNDS, STEPS, UPDATES, REINFORCED, TRIALS = (2, 10, 20, 128, 4) if args.small else (8, 300, 1500, 30_000, 200)

torch.manual_seed(args.seed)
began, random = time.perf_counter(), np.random.default_rng(args.seed)
envs = gymnasium.make_vec(ID, 32, autoreset_mode="SameStep", **OPTIONS)
expert = rl_envs.expert(gymnasium.make(ID, observation="state"))
student = deep.Policy.untrained(envs, width=128)
network, descent = student.network, Descent(student.network.actor)


def report(name, policy):
    unseen = gymnasium.make_vec(ID, TRIALS, shapes="test", **OPTIONS)
    rate = rl_envs.evaluate(unseen, policy, TRIALS, seed=10**6).success_rate
    print(f"{name}: lifts an unseen shape in {rate:.1%} of episodes, after {time.perf_counter() - began:.0f} s")


# 1. DAgger. The expert reads the state and says what to do. It drives at first, and then the student does.
observations, _ = envs.reset(seed=1000 * args.seed)
seen, wanted = [], []
for round in range(ROUNDS):
    for _ in range(STEPS):
        advice = expert(envs.observe("state"))
        seen.append(network.spaces.read(observations))
        wanted.append(torch.from_numpy(advice))
        is_advised = random.random((32, 1)) < max(0.2, 1 - round / 3)
        actions = np.where(is_advised, advice, student(observations))
        observations, *_ = envs.step(actions + random.normal(0, 0.25, actions.shape))
    seen, wanted = [Seen.cat(seen)], [torch.cat(wanted)]
    if round == 0:
        network.inputs.watch(seen[0])
    for update in range(UPDATES):
        rows = torch.randint(len(wanted[0]), (128,))
        errors = network.actor(network.inputs(seen[0].index_select(0, rows))) - wanted[0][rows]
        # Between two objects, the mean of the squares would have it hover. The mean of the sizes has it choose.
        descent.step(errors.abs().mean(), 2e-3 * (1 - (round + update / UPDATES) / ROUNDS))
report("imitation", student)

# 2. PPO goes on from there, with small steps, since its critic starts from nothing.
trained = deep.ppo(ID, options=OPTIONS, start=student, seed=args.seed, steps=REINFORCED, sigma=0.2, learning_rate=1e-4)
report("imitation, then PPO", trained.policy)
Path("out").mkdir(exist_ok=True)
trained.save("out/grasp.npz")
