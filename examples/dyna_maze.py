"""Sutton and Barto's figure 8.2: Dyna-Q learns the maze sooner, the more it plans. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt

from rl_envs.tabular import dyna_q

RUNS = 3 if "--small" in sys.argv else 30

env = gymnasium.make("rl_envs/DynaMaze-v0", max_episode_steps=100_000)  # A first episode can take thousands of steps.
figure, panel = plt.subplots(figsize=(8, 5), layout="constrained")
for steps in (0, 5, 50):
    runs = dyna_q(env, 50, planning_steps=steps, alpha=0.1, gamma=0.95, epsilon=0.1, runs=RUNS, seed=0)
    lengths = runs.lengths.mean(axis=0)
    panel.plot(range(2, 51), lengths[1:], label=f"{steps} planning steps")  # The first episode is alike for all.
    print(f"{steps} planning steps: episode {(lengths < 25).argmax() + 1} is the first to take under 25 steps")
panel.axhline(14, color="grey", linestyle="--", label="the shortest way")
panel.set(xlabel="episode", ylabel=f"steps, mean of {RUNS} runs", ylim=(0, None))
panel.legend()

Path("out").mkdir(exist_ok=True)
figure.savefig("out/dyna_maze.png")
