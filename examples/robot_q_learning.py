"""The lecture's robot exercise: sort the readings into bands and learn a table. Pass --small for a quick run.

One run lowers α and ε, and converges. The other keeps them high, so its table and its returns never settle.
"""

import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
from gymnasium.wrappers import TransformObservation
from rich.progress import Progress

import rl_envs
from rl_envs.recording import play_episode
from rl_envs.tabular import exponential, q_learning

EPISODES = 30 if "--small" in sys.argv else 1500
NEAR, FAR = 0.3, 0.7  # m: each reading is near, middling or far.
RUNS = {
    "α and ε fall": {"alpha": exponential(0.2, 0.997, floor=0.005), "epsilon": exponential(0.5, 0.997)},
    "α stays 1, ε stays 0.3": {"alpha": 1.0, "epsilon": 0.3},
}


def bands(readings):
    state = 0
    for reading in readings[:5].tolist():  # The rear sonar is no help in going forward.
        state = 3 * state + (reading > NEAR) + (reading > FAR)
    return state


def robot(**options):
    return TransformObservation(
        gymnasium.make("rl_envs/SonarRobot-v0", **options), bands, gymnasium.spaces.Discrete(3**5)
    )


figure, (curves, *rooms) = plt.subplots(1, 3, figsize=(16, 4.6), layout="constrained")
for (name, schedules), room in zip(RUNS.items(), rooms, strict=True):
    with Progress() as progress:
        bar = progress.add_task(name, total=EPISODES)
        learned = q_learning(
            robot(),
            EPISODES,
            **schedules,
            gamma=0.9,
            seed=0,
            on_episode=lambda bar=bar, progress=progress: progress.advance(bar),
        )
    print(f"{name}: the last 100 episodes return {learned.returns[-100:].mean():.1f}")
    print("  its greedy policy:", rl_envs.evaluate(robot(), learned.policy.__getitem__, episodes=50))
    curves.plot(np.convolve(learned.returns, np.ones(25) / 25, "valid"), label=name)
    play_episode(shown := robot(render_mode="rgb_array"), learned.policy.__getitem__, seed=0)
    room.imshow(shown.render())
    room.set_title(name)
    room.axis("off")
curves.set(xlabel="episode", ylabel="return, mean of 25 episodes")
curves.legend()

Path("out").mkdir(exist_ok=True)
figure.savefig("out/robot_q_learning.png")
