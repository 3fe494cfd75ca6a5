"""The lectures' deep methods in plain PyTorch, for any Gymnasium vector env."""

import importlib.util

if importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError('rl_envs.deep needs PyTorch; in a clone, run pip install ".[deep]"', name="torch")

from rl_envs.deep.policy_gradient import a2c, ppo
from rl_envs.deep.q_learning import dqn
from rl_envs.deep.results import Curve, Policy, Trained, load

__all__ = ["Curve", "Policy", "Trained", "a2c", "dqn", "load", "ppo"]
