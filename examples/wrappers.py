"""Change the robot's reward and give it a compass, by wrappers that read its state by name."""

from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

import rl_envs


class KeepYourDistance(gymnasium.Wrapper):
    """Charges for being within half a metre of a wall on the right."""

    def step(self, action):
        readings, reward, *rest = self.env.step(action)
        return readings, reward - max(0.0, 0.5 - float(readings[4])), *rest


class Compass(gymnasium.ObservationWrapper):
    """Adds the sine and the cosine of the heading."""

    def __init__(self, env):
        super().__init__(env)
        low, high = env.observation_space.low, env.observation_space.high
        self.observation_space = gymnasium.spaces.Box(np.float32([*low, -1, -1]), np.float32([*high, 1, 1]))

    def observation(self, readings):
        heading = self.unwrapped.state.heading
        return np.float32([*readings, np.sin(heading), np.cos(heading)])


env = Compass(KeepYourDistance(gymnasium.make("rl_envs/SonarRobot-v0")))
expert = rl_envs.expert(env)  # It knows only the world's own six readings.
observation, _ = env.reset(seed=0)
log = []
for _ in range(200):
    observation, reward, *_ = env.step(expert(observation[:6]))
    log.append((reward, *observation[6:]))
print(f"200 steps with the new reward return {sum(row[0] for row in log):.2f}")

plt.plot(log, label=["reward", "sin(heading)", "cos(heading)"])
plt.xlabel("step")
plt.legend()
Path("out").mkdir(exist_ok=True)
plt.savefig("out/wrappers.png")
