"""Sutton and Barto's example 6.2: TD(0) against Monte Carlo on the random walk. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

from rl_envs.tabular import monte_carlo, td0

RUNS = 5 if "--small" in sys.argv else 100
TRUE, TOSS = np.arange(1, 6) / 6, [0] * 7  # The values of A to E, and the only policy.
COMMON = {"gamma": 1, "initial": 0.5, "history": True, "seed": 0}

env = gymnasium.make("rl_envs/RandomWalk-v0")
figure, (estimates, errors) = plt.subplots(1, 2, figsize=(13, 5), layout="constrained")

history = td0(env, TOSS, 100, alpha=0.1, **COMMON).history[:, 1:6, 0]
for episodes in (0, 1, 10, 100):
    estimates.plot(list("ABCDE"), history[episodes - 1] if episodes else [0.5] * 5, ".-", label=f"after {episodes}")
estimates.plot(list("ABCDE"), TRUE, "k.--", label="true")
estimates.set(xlabel="state", ylabel="estimated value", title="One run of TD(0), by episodes")

curves = {("TD", alpha): td0(env, TOSS, 100, alpha=alpha, runs=RUNS, **COMMON) for alpha in (0.05, 0.1, 0.15)}
for alpha in (0.01, 0.02, 0.03, 0.04):
    curves["MC", alpha] = monte_carlo(env, 100, policy=TOSS, first_visit=False, alpha=alpha, runs=RUNS, **COMMON)
for (name, alpha), runs in curves.items():
    error = np.sqrt(((runs.history[:, :, 1:6, 0] - TRUE) ** 2).mean(axis=2)).mean(axis=0)
    errors.plot(range(1, 101), error, "-" if name == "TD" else "--", label=f"{name}, α = {alpha}")
    print(f"{name}, α = {alpha}: the error is {error[-1]:.3f} after 100 episodes")
errors.set(xlabel="episodes", ylabel=f"RMS error over the states, mean of {RUNS} runs", ylim=(0, 0.25))
estimates.legend()
errors.legend()

Path("out").mkdir(exist_ok=True)
figure.savefig("out/random_walk.png")
