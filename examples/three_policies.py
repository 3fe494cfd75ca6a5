"""Three policies on the lecture's graph: the one with the best first reward has the worst return."""

from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt

from rl_envs.tabular import evaluate_policy

POLICIES = {
    "0 → 1 → 3 → 5": [0, 0, 0, 0, 0, 0],
    "0 → 1 → 4 → 5": [0, 1, 0, 0, 0, 0],
    "0 → 2 → 4 → 5": [1, 0, 0, 0, 0, 0],
}

env = gymnasium.make("rl_envs/ThreePolicies-v0", render_mode="rgb_array")
figure, panels = plt.subplots(1, 3, figsize=(18, 4.3), layout="constrained")
for (route, policy), panel in zip(POLICIES.items(), panels, strict=True):
    values = evaluate_policy(env, policy, gamma=1)
    print(f"{route} returns {values[0]:g}")
    state, over = env.reset()[0], False
    while not over:
        state, _, over, _, _ = env.step(policy[state])
    env.unwrapped.overlay(values=values, policy=policy)
    panel.imshow(env.render())
    panel.set_title(f"{route} returns {values[0]:g}")
    panel.axis("off")

Path("out").mkdir(exist_ok=True)
figure.savefig("out/three_policies.png")
