"""Cart-pole with both speeds hidden, which takes a memory: sb3-contrib's LSTM policy against one that has none.

Pass --small for a quick run.
"""

import sys

import gymnasium
import torch
from gymnasium.wrappers import TransformObservation
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

STEPS = 12_000 if "--small" in sys.argv else 150_000
torch.set_num_threads(1)


def make():
    env = gymnasium.make("rl_envs:rl_envs/CartPole-v0")
    # The position and the angle, each as a share of its bound, and scaled up so that a small change shows.
    bounds = env.observation_space.high[::2]
    return TransformObservation(env, lambda seen: 10 * seen[::2] / bounds, gymnasium.spaces.Box(-10, 10, (2,)))


settings = {"n_steps": 16, "batch_size": 512, "n_epochs": 8, "gamma": 0.98, "seed": 0, "device": "cpu"}
settings["learning_rate"] = lambda left: 0.01 * left
memory = {"lstm_hidden_size": 32, "net_arch": [32]}
for name, model in (
    ("without a memory", PPO("MlpPolicy", make_vec_env(make, 128), **settings)),
    ("with an LSTM", RecurrentPPO("MlpLstmPolicy", make_vec_env(make, 128), policy_kwargs=memory, **settings)),
):
    # This function carries the LSTM's state from step to step, and clears it when an episode ends.
    mean, deviation = evaluate_policy(model.learn(STEPS), make_vec_env(make, 20, seed=1000), 20)
    print(f"{name}: return {mean:.0f} ± {deviation:.0f}")
