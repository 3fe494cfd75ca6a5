"""DQN on the sonar robot, with each part of Rainbow alone and with all of them. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

import rl_envs
from rl_envs import deep

SEEDS, STEPS = (1, 6000) if "--small" in sys.argv else (5, 50_000)
PARTS = {
    "double": {"double": True},
    "dueling": {"dueling": True},
    "prioritised replay": {"prioritised": True},
    "5-step returns": {"n_step": 5},
    "distributional": {"distributional": True},
    "noisy": {"noisy": True},
}
VARIANTS = {"DQN": {}, **PARTS, "Rainbow: all six": {k: v for part in PARTS.values() for k, v in part.items()}}
judge = gymnasium.make_vec("rl_envs/SonarRobot-v0", 50)


def scores(seed, switches):
    """The greedy policy's return after each tenth of the steps. Training returns would also count the exploring."""
    found = []

    def check(so_far):
        while so_far.curve.steps[-1] >= (len(found) + 1) * STEPS / 10:
            found.append(rl_envs.evaluate(judge, so_far.policy, 50).mean)

    deep.dqn("SonarRobot-v0", seed=seed, steps=STEPS, on_progress=check, **switches)
    return found


figure, panels = plt.subplots(2, 4, figsize=(11, 5), sharex=True, sharey=True, layout="constrained")
thousands, means = np.arange(1, 11) * STEPS / 10_000, {}
for (name, switches), panel in zip(VARIANTS.items(), panels.flat, strict=True):
    runs = np.array([scores(seed, switches) for seed in range(SEEDS)])
    means[name] = runs.mean(0)
    print(f"{name}: {runs[:, -1].mean():.1f} at the end, from {runs[:, -1].min():.1f} to {runs[:, -1].max():.1f}")
    panel.plot(thousands, runs.T, color="tab:blue", alpha=0.25, linewidth=1)
    panel.plot(thousands, means["DQN"], color="grey", linestyle="--")
    panel.plot(thousands, means[name], color="tab:blue", linewidth=2.5)
    panel.set(title=name)
    panel.spines[["top", "right"]].set_visible(False)
figure.suptitle(f"The sonar robot: each of {SEEDS} seeds, their mean, and plain DQN's mean (dashed)")
figure.supxlabel("thousand steps")
figure.supylabel("return of the greedy policy")
Path("out").mkdir(exist_ok=True)
figure.savefig("out/rainbow.png", dpi=100)
