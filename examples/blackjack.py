"""Sutton and Barto's figure 5.2: Monte Carlo with exploring starts plays blackjack. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

from rl_envs.tabular import monte_carlo, value_iteration

EPISODES = 20_000 if "--small" in sys.argv else 10_000_000
TOTALS, CARDS = range(12, 22), range(1, 11)

env = gymnasium.make("rl_envs/Blackjack-v0")
number = env.unwrapped.state_number
charts = {ace: np.array([[number((t, card, ace, False)) for card in CARDS] for t in TOTALS]) for ace in (True, False)}

# The same game, but each episode begins in any of the 200 states of the charts, and with any action.
starts = dict.fromkeys(np.ravel(list(charts.values())).tolist(), 1 / 200)
exploring = gymnasium.make("rl_envs/FiniteMDP-v0", transitions=env.unwrapped.P, initial=starts)
(learned,) = monte_carlo(exploring, EPISODES, exploring_starts=True, epsilon=0, gamma=1, runs=1, seed=0)
best = value_iteration(env, gamma=1)

figure = plt.figure(figsize=(11, 9), layout="constrained")
for row, (usable_ace, states) in enumerate(charts.items()):
    name, wrong = "usable ace" if usable_ace else "no usable ace", learned.policy[states] != best.policy[states]
    print(f"{name}: {wrong.sum()} of 100 actions differ from the optimal ones")
    axes = {"xlabel": "dealer showing", "ylabel": "player's sum", "xticks": CARDS, "xticklabels": ["A", *CARDS[1:]]}

    chart = figure.add_subplot(2, 2, 2 * row + 1, title=f"policy, {name}: stick (light) or hit (dark)", **axes)
    chart.pcolormesh(CARDS, TOTALS, learned.policy[states], cmap="Blues", vmin=-0.2, vmax=1.4)
    chart.plot(wrong.nonzero()[1] + CARDS[0], wrong.nonzero()[0] + TOTALS[0], "rx")  # Where it is not optimal yet.
    surface = figure.add_subplot(2, 2, 2 * row + 2, projection="3d", title=f"values, {name}", zlim=(-1, 1), **axes)
    surface.plot_surface(*np.meshgrid(CARDS, TOTALS), learned.values[states], cmap="viridis", vmin=-1, vmax=1)

Path("out").mkdir(exist_ok=True)
figure.savefig("out/blackjack.png")
