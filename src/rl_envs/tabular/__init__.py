"""Planning and temporal-difference learning for any Gymnasium env with discrete spaces."""

from rl_envs.tabular.chains import DivergenceError
from rl_envs.tabular.learning import double_q_learning, q_learning, sarsa, td0
from rl_envs.tabular.planning import Solution, evaluate_policy, policy_iteration, value_iteration
from rl_envs.tabular.training import Learned, Update, exponential, linear

__all__ = [
    "DivergenceError",
    "Learned",
    "Solution",
    "Update",
    "double_q_learning",
    "evaluate_policy",
    "exponential",
    "linear",
    "policy_iteration",
    "q_learning",
    "sarsa",
    "td0",
    "value_iteration",
]
