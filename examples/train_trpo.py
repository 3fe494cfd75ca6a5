"""TRPO on our cart-pole batch, from sb3-contrib. Pass --small for a quick run."""

import sys

import gymnasium
import torch
from sb3_contrib import TRPO

import rl_envs
from rl_envs.sb3 import make_vec_env

torch.set_num_threads(1)
env = make_vec_env("CartPole-v0", 64, seed=0)
model = TRPO("MlpPolicy", env, n_steps=64, batch_size=2048, learning_rate=0.02, gamma=0.98, seed=0, device="cpu")
model.learn(30_000 if "--small" in sys.argv else 120_000)

judge = gymnasium.make_vec("rl_envs/CartPole-v0", 50)
print(rl_envs.evaluate(judge, lambda observations: model.predict(observations, deterministic=True)[0], 50))
