"""Sutton and Barto's figure 6.3: three methods on the cliff, by step size. Pass --small for a quick run.

The book has 50,000 runs of 100 episodes and 10 of 100,000. This has as many as fit in a minute.
"""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

from rl_envs.tabular import expected_sarsa, q_learning, sarsa

SPANS = {100: 2, 300: 1} if "--small" in sys.argv else {100: 1000, 100_000: 1}  # Episodes, and how many runs.
ALPHAS = np.linspace(0.1, 1, 10)

env = gymnasium.make("rl_envs/Cliff-v0", max_episode_steps=10_000)  # The book's episodes have no limit.
figure, panel = plt.subplots(figsize=(9, 6), layout="constrained")
for colour, learn in (("C0", sarsa), ("C3", expected_sarsa), ("k", q_learning)):
    for style, (episodes, runs) in zip((":", "-"), SPANS.items(), strict=True):
        name = f"{learn.__name__}, {episodes:,} episodes"
        means = [
            learn(env, episodes, alpha=alpha, gamma=1, epsilon=0.1, runs=runs, seed=0).returns.mean()
            for alpha in track(ALPHAS, name, transient=True)
        ]
        panel.plot(ALPHAS, means, style, color=colour, marker=".", label=name)
        print(f"{name}: {means[0]:.1f} at α 0.1, {means[4]:.1f} at 0.5, {means[-1]:.1f} at 1")
panel.set(xlabel="α", ylabel="return, mean over episodes and runs", ylim=(-160, 0))
panel.legend()

Path("out").mkdir(exist_ok=True)
figure.savefig("out/cliff_step_sizes.png")
