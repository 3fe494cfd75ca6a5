"""Motion planning: a tree search over snapshots drives the highway, with no learning.

It is optimistic planning (Hren and Munos, 2008): always expand the leaf whose future could still be the best.
"""

import heapq
import itertools
import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt

import rl_envs

GAMMA, EXPANSIONS = 0.8, 40
EPISODES = 2 if "--small" in sys.argv else 20

env = gymnasium.make("rl_envs/Highway-v0")
imagined = gymnasium.make("rl_envs/Highway-v0").unwrapped  # The search steps this one, so the real one stays put.


def search(observation):
    order = itertools.count()  # It settles ties, since snapshots cannot be compared.
    leaves = [(0.0, next(order), 0.0, 0, None, env.unwrapped.get_state())]
    best = (-1.0, 0)
    for _ in range(EXPANSIONS):
        if not leaves:
            break
        _, _, so_far, depth, first_action, snapshot = heapq.heappop(leaves)
        for action in range(imagined.action_space.n):
            imagined.set_state(snapshot)
            _, reward, crashed, _, _ = imagined.step(action)
            value, first = so_far + GAMMA**depth * reward, action if depth == 0 else first_action
            if not crashed:
                best = max(best, (value, first))
                hope = value + GAMMA ** (depth + 1) / (1 - GAMMA)  # No step pays more than 1.
                heapq.heappush(leaves, (-hope, next(order), value, depth + 1, first, imagined.get_state()))
    return best[1]


searched = rl_envs.evaluate(env, search, EPISODES)
braking = rl_envs.evaluate(env, lambda observation: 4, EPISODES)
print(f"tree search: {searched}\nalways braking: {braking}")

plt.bar(["always braking", "the expert", "tree search"], [braking.mean, searched.expert_mean, searched.mean])
plt.ylabel("return, of at most 40")
Path("out").mkdir(exist_ok=True)
plt.savefig("out/tree_search.png")
