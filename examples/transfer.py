"""Learn to fly a heavier, slower quadrotor: from scratch, and from the usual one's policy. --small is a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

import rl_envs
from rl_envs import deep

ID, OTHER = "rl_envs/QuadrotorFast-v0", {"vehicle": {"mass": 0.65, "arm": 0.08}, "motor_lag": 0.05}
SEEDS, STEPS = (1, 100_000) if "--small" in sys.argv else (3, 400_000)
judge = gymnasium.make_vec(ID, 100, **OTHER)


def curve(seed, start):
    """The steps so far, and the return on the other vehicle, after each rollout."""
    points = []

    def check(so_far):
        points.append((so_far.curve.steps[-1] / 1000, rl_envs.evaluate(judge, so_far.policy).mean))

    deep.ppo(ID, options=OTHER, start=start, seed=seed, steps=STEPS, on_progress=check)
    return np.transpose(points)


usual = [deep.ppo(ID, seed=seed) for seed in range(SEEDS)]
unchanged = [rl_envs.evaluate(judge, trained.policy) for trained in usual]
print(f"the usual vehicle's policy as it is: {np.mean([result.mean for result in unchanged]):.0f}")

figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
for name, starts, colour in (("transferred", usual, "tab:blue"), ("from scratch", [None] * SEEDS, "tab:orange")):
    thousands, returns = np.stack([curve(seed, start) for seed, start in enumerate(starts)], axis=-1)
    means = returns.mean(axis=1)
    print(f"{name}: {np.interp(100, thousands[:, 0], means):.0f} after 100,000 steps, and {means[-1]:.0f} at the end")
    axes.plot(thousands, returns, color=colour, alpha=0.25, linewidth=1)
    axes.plot(thousands[:, 0], means, color=colour, linewidth=2.5, label=name)
axes.axhline(unchanged[0].expert_mean, color="grey", linestyle="--", label="expert")
axes.set(xlabel="thousand steps on the other vehicle", ylabel="mean return", title=f"Transfer, {SEEDS} seeds")
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False)
Path("out").mkdir(exist_ok=True)
figure.savefig("out/transfer.png", dpi=100)
