"""The lecture's 3×3 exercise: five greedy Q-learning steps, with the table after each."""

from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt

from rl_envs.tabular import q_learning

# Rows are states 0 to 8; columns are right, left, up, down.
TABLE = [
    [0.4, 0.2, 0.2, 0.3], [0.4, 0.2, 0.1, 0.2], [0.2, 0.1, 0.2, 0.3],
    [0.2, 0.1, 0.5, 0.1], [0.3, 0.4, 0.1, 0.2], [0.2, 0.5, 0.1, 0.2],
    [0.4, 0.2, 0.4, 0.2], [0.1, 0.2, 0.3, 0.2], [0.2, 0.2, 0.3, 0.1],
]  # fmt: skip

env = gymnasium.make("rl_envs/RewardGrid-v0", render_mode="rgb_array")
figure, panels = plt.subplots(2, 3, figsize=(13, 9.5), layout="constrained")
for steps, panel in enumerate(panels.flat):
    env.reset()
    q, title = TABLE, "the starting table"
    if steps:
        learned = q_learning(env, initial=TABLE, alpha=0.5, gamma=1, epsilon=0, max_steps=steps, record=True)
        q, update = learned.q, learned.updates[-1]
        move = env.unwrapped.action_names[update.action]
        formula = f"{update.before:g} + 0.5 × ({update.target:g} − {update.before:g})"
        title = f"Q({update.state}, {move}) ← {formula} = {update.after:g}"
    print(f"step {steps}: {title}")
    env.unwrapped.overlay(q=q)
    panel.imshow(env.render())
    panel.set_title(title)
    panel.axis("off")

Path("out").mkdir(exist_ok=True)
figure.savefig("out/reward_grid_by_hand.png")
