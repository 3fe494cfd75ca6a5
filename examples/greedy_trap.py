"""A learner that never explores settles for the small prize. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

from rl_envs.tabular import linear, q_learning

RUNS, EPISODES = 3 if "--small" in sys.argv else 100, 400

env = gymnasium.make("rl_envs/GreedyTrap-v0", render_mode="rgb_array")
figure, panels = plt.subplot_mosaic(
    [["curves", "greedy"], ["curves", "exploring"]], figsize=(12, 6), layout="constrained"
)
for name, epsilon in {"greedy": 0.0, "exploring": linear(1.0, 0.0, 350)}.items():
    runs = [
        q_learning(env, EPISODES, alpha=0.5, gamma=1, epsilon=epsilon, seed=seed) for seed in track(range(RUNS), name)
    ]
    curve = np.mean([run.returns for run in runs], axis=0)
    print(f"{name}: the last episode returns {curve[-1]:.0f}")
    panels["curves"].plot(curve, label=name)
    env.unwrapped.overlay(values=runs[-1].values, policy=runs[-1].policy)
    panels[name].imshow(env.render())
    panels[name].set_title(name)
    panels[name].axis("off")
panels["curves"].set(xlabel="episode", ylabel=f"return, mean of {RUNS} runs")
panels["curves"].legend()

Path("out").mkdir(exist_ok=True)
figure.savefig("out/greedy_trap.png")
