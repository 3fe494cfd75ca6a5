"""Sutton and Barto's figures 2.2 and 2.4: ε-greedy and UCB on the ten-armed testbed. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt

from rl_envs.tabular import q_learning

RUNS = 20 if "--small" in sys.argv else 2000
WAYS = {"ε = 0.1": {"epsilon": 0.1}, "ε = 0.01": {"epsilon": 0.01}, "greedy": {"epsilon": 0}, "UCB, c = 2": {"ucb": 2}}

# Run k has the seed k, and so does env k of a batch. That tells us each run's best arm.
bandits = gymnasium.make_vec("rl_envs/Bandit-v0", RUNS)
bandits.reset(seed=0)
best = bandits.unwrapped.state.best

env = gymnasium.make("rl_envs/Bandit-v0")
figure, (rewards, optimal, bounds) = plt.subplots(1, 3, figsize=(15, 4.5), layout="constrained")
for colour, (name, exploration) in zip(("C0", "C3", "C2", "C4"), WAYS.items(), strict=True):
    # One episode is one bandit. With γ 0 and α 1/n, Q-learning keeps each arm's mean reward.
    runs = q_learning(env, 1, alpha="1/n", gamma=0, runs=RUNS, seed=0, history=True, **exploration)
    curve, shares = runs.rewards.mean(axis=0), 100 * (runs.actions == best[:, None]).mean(axis=0)
    print(f"{name}: the last 100 steps earn {curve[-100:].mean():.2f}, with {shares[-100:].mean():.0f}% optimal")
    if "epsilon" in exploration:
        rewards.plot(curve, colour, label=name, linewidth=0.8)
        optimal.plot(shares, colour, label=name, linewidth=0.8)
    if name in ("ε = 0.1", "UCB, c = 2"):
        bounds.plot(curve, colour, label=name, linewidth=0.8)
rewards.set(title="Figure 2.2", ylabel=f"reward, mean of {RUNS} runs")
optimal.set(title="Figure 2.2", ylabel="% optimal action", ylim=(0, 100))
bounds.set(title="Figure 2.4", ylabel="reward")
for panel in figure.axes:
    panel.set_xlabel("step")
    panel.legend(loc="lower right")

Path("out").mkdir(exist_ok=True)
figure.savefig("out/bandits.png")
