"""REINFORCE on cart-pole in NumPy, with and without a baseline. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

RUNS, UPDATES = (2, 5) if "--small" in sys.argv else (10, 120)
EPISODES, GAMMA, RATE = 8, 0.99, 0.01  # Episodes for each update.
SCALE = np.array([1.0, 1.0, 10.0, 1.0])  # Brings the four numbers to a like size.

env = gymnasium.make_vec("rl_envs:rl_envs/CartPole-v0", EPISODES)


def play(weights, rng):
    """One episode in each env: by step, the gradient of log π(action), and the reward."""
    observations, _ = env.reset(seed=int(rng.integers(2**31)))
    gradients, rewards, playing = [], [], np.ones(EPISODES, bool)
    while playing.any():
        features = observations * SCALE
        right = 1 / (1 + np.exp(-features @ weights))
        actions = rng.random(EPISODES) < right
        observations, reward, terminated, truncated, _ = env.step(actions)
        gradients.append(((actions - right) * playing)[:, None] * features)
        rewards.append(reward * playing)
        playing &= ~(terminated | truncated)
    return np.array(gradients), np.array(rewards)


def train(with_baseline, seed):
    weights, rng, curve = np.zeros(4), np.random.default_rng(seed), []
    for _ in range(UPDATES):
        gradients, rewards = play(weights, rng)
        to_go = rewards.copy()
        for step in reversed(range(len(rewards) - 1)):
            to_go[step] += GAMMA * to_go[step + 1]
        if with_baseline:  # What the other episodes earned from the same step on.
            to_go -= (to_go.sum(axis=1, keepdims=True) - to_go) / (EPISODES - 1)
        weights += RATE * (to_go[..., None] * gradients).sum(axis=0).mean(axis=0)
        curve.append(rewards.sum(axis=0).mean())
    return curve


for name, with_baseline in {"with a baseline": True, "without": False}.items():
    curves = np.array([train(with_baseline, seed) for seed in track(range(RUNS), name)])
    print(f"{name}: the last ten updates return {curves[:, -10:].mean():.0f}")
    plt.plot(curves.mean(axis=0), label=name)
    plt.fill_between(range(UPDATES), *np.percentile(curves, [25, 75], axis=0), alpha=0.2)
plt.gca().set(xlabel="update", ylabel=f"return: mean and quartiles of {RUNS} runs", title="REINFORCE")
plt.legend()
Path("out").mkdir(exist_ok=True)
plt.savefig("out/reinforce.png")
