"""Sutton and Barto's figure 4.2: policy iteration on Jack's car rental. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

from rl_envs.tabular import policy_iteration

env = gymnasium.make("rl_envs/CarRental-v0", capacity=8 if "--small" in sys.argv else 20)
moves, side = np.array(env.unwrapped.action_names, int), env.unwrapped.capacity + 1
move_none = np.full(side * side, moves.tolist().index(0))
history = policy_iteration(env, gamma=0.9, initial=move_none).history

figure, panels = plt.subplots(2, 3, figsize=(13, 8), layout="constrained", sharex=True, sharey=True)
for k, (panel, (values, policy)) in enumerate(zip(panels.flat[:5], history, strict=False)):
    print(f"policy {k}: the values run from {values.min():.0f} to {values.max():.0f}")
    picture = panel.imshow(moves[policy].reshape(side, side), cmap=plt.get_cmap("RdBu_r", 11), vmin=-5.5, vmax=5.5)
    panel.set_title(rf"$\pi_{k}$")
figure.colorbar(picture, ax=panels[0], ticks=moves, label="cars moved from the first place to the second")
last = panels.flat[-1]
figure.colorbar(last.imshow(history[-1].values.reshape(side, side), origin="lower"), ax=panels[1], label="value")
last.set(title=rf"$v_{{\pi_{len(history) - 1}}}$", xticks=range(0, side, 5), yticks=range(0, side, 5))
figure.supxlabel("cars at the second place")
figure.supylabel("cars at the first place")

Path("out").mkdir(exist_ok=True)
figure.savefig("out/car_rental.png")
