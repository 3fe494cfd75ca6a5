"""Learn the maze from random starts, then run it from the lecture's two. Pass --small for a quick run."""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
from rich.progress import Progress

from rl_envs.recording import play_episode
from rl_envs.tabular import q_learning

EPISODES = 20 if "--small" in sys.argv else 3000

env = gymnasium.make("rl_envs/RatMaze-v0", observation="position", random_start=True)
with Progress() as progress:
    bar = progress.add_task("Q-learning", total=EPISODES)
    learned = q_learning(env, EPISODES, alpha=0.2, gamma=0.95, seed=0, on_episode=lambda: progress.advance(bar))

figure, panels = plt.subplots(1, 2, figsize=(11, 6.2), layout="constrained")
for start, panel in zip([(0, 0), (2, 4)], panels, strict=True):
    maze = gymnasium.make("rl_envs/RatMaze-v0", observation="position", start=start, render_mode="rgb_array")
    total = play_episode(maze, learned.policy.__getitem__)
    title = f"from {start}: {maze.unwrapped.state.steps} moves, return {total:z.2f}"
    print(title)
    maze.unwrapped.overlay(values=learned.values, policy=learned.policy)
    panel.imshow(maze.render())
    panel.set_title(title)
    panel.axis("off")

Path("out").mkdir(exist_ok=True)
figure.savefig("out/maze_policy.png")
