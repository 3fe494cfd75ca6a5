"""An agent that is paid only for the fall in its drive learns to keep two needs met. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

import rl_envs
from rl_envs.tabular import linear, q_learning

EPISODES = 200 if "--small" in sys.argv else 100_000

env = gymnasium.make("rl_envs/Homeostasis-v0")
(learned,) = q_learning(env, EPISODES, alpha=1, gamma=0.99, epsilon=linear(0.5, 0, EPISODES), runs=1, seed=0)
print("learned:", rl_envs.evaluate(env, learned.act, episodes=1))
print("at random:", rl_envs.evaluate(env, np.full_like(learned.q, 0.2)))

observations, over = [env.reset()[0]], False
while not over:
    observation, _, terminated, truncated, _ = env.step(learned.act(observations[-1]))
    observations, over = [*observations, observation], terminated or truncated
animals = list(map(env.unwrapped.state_name, observations[:80]))

figure, (lives, needs) = plt.subplots(1, 2, figsize=(13, 4.5), layout="constrained", width_ratios=(1, 2))
lives.plot(np.linspace(0, EPISODES, 100), learned.lengths.reshape(100, -1).mean(axis=1))
lives.set(xlabel="episode", ylabel="steps survived, of 200")
needs.plot([animal.food for animal in animals], "C1", label="food")
needs.plot([animal.water for animal in animals], "C0", label="water")
needs.axhline(env.unwrapped.set_point, color="grey", linestyle="--", label="set point")
needs.set(xlabel="step", ylabel="level; either limit is death", ylim=(0, 2 * env.unwrapped.set_point))
needs.legend()

Path("out").mkdir(exist_ok=True)
figure.savefig("out/homeostasis.png")
