"""SARSA learns a safe route; Q-learning learns the shortest, and falls off it. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

from rl_envs.recording import play_episode
from rl_envs.tabular import q_learning, sarsa

RUNS = 2 if "--small" in sys.argv else 100

env = gymnasium.make("rl_envs/Cliff-v0")
shown = gymnasium.make("rl_envs/Cliff-v0", render_mode="rgb_array", max_episode_steps=50)
figure, panels = plt.subplot_mosaic(
    [["curves", "SARSA"], ["curves", "Q-learning"]], figsize=(13, 6), layout="constrained"
)
for name, learn in {"SARSA": sarsa, "Q-learning": q_learning}.items():
    runs = [learn(env, 500, alpha=0.5, gamma=1, epsilon=0.1, seed=seed) for seed in track(range(RUNS), name)]
    curve = np.mean([run.returns for run in runs], axis=0)
    print(f"{name}: episodes 401 to 500 return {curve[400:].mean():.1f}")
    panels["curves"].plot(curve, label=name)

    # At α 0.5 one run's table is noisy, so follow the mean of them all.
    policy = np.mean([run.q for run in runs], axis=0).argmax(axis=1)
    total = play_episode(shown, policy.__getitem__)
    panels[name].imshow(shown.render())
    panels[name].set_title(f"{name}'s greedy route returns {total:g}")
    panels[name].axis("off")
panels["curves"].set(xlabel="episode", ylabel=f"return, mean of {RUNS} runs", ylim=(-100, 0))
panels["curves"].legend()

Path("out").mkdir(exist_ok=True)
figure.savefig("out/cliff_sarsa_vs_q.png")
