"""Cart-pole by Q-learning, with each of the four numbers sorted into buckets. Pass --small for a quick run."""

import bisect
import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
from gymnasium.wrappers import TransformObservation
from rich.progress import Progress

import rl_envs
from rl_envs.tabular import exponential, q_learning

EPISODES = 50 if "--small" in sys.argv else 3000
# Where the buckets meet: for position, velocity, angle and angular speed.
EDGES = ([-1.0, 1.0], [-0.5, 0.5], [-0.1, -0.03, 0.0, 0.03, 0.1], [-0.8, -0.3, 0.0, 0.3, 0.8])


def bucket(observation):
    state = 0
    for value, edges in zip(observation.tolist(), EDGES, strict=True):
        state = state * (len(edges) + 1) + bisect.bisect(edges, value)
    return state


env = TransformObservation(gymnasium.make("rl_envs/CartPole-v0"), bucket, gymnasium.spaces.Discrete(3 * 3 * 6 * 6))
with Progress() as progress:
    bar = progress.add_task("Q-learning", total=EPISODES)
    learned = q_learning(
        env,
        EPISODES,
        alpha=exponential(0.3, 0.999, floor=0.02),
        epsilon=exponential(1.0, 0.997, floor=0.01),
        gamma=0.99,
        initial=100.0,  # The most that a state can be worth, so that what is untried looks good.
        seed=0,
        on_episode=lambda: progress.advance(bar),
    )
print("greedy policy:", rl_envs.evaluate(env, learned.policy.__getitem__, episodes=100))

plt.plot(learned.returns, ".", markersize=2, alpha=0.4)
plt.plot(np.arange(24, EPISODES), np.convolve(learned.returns, np.ones(25) / 25, "valid"))
plt.gca().set(xlabel="episode", ylabel="steps upright", title="Q-learning on 324 buckets")
Path("out").mkdir(exist_ok=True)
plt.savefig("out/cartpole_buckets.png")
