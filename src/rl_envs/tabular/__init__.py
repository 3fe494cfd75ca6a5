"""Planning and learning with tables, for any Gymnasium env with discrete spaces."""

from rl_envs.tabular.chains import DivergenceError
from rl_envs.tabular.learning import double_q_learning, dyna_q, expected_sarsa, monte_carlo, q_learning, sarsa, td0
from rl_envs.tabular.planning import Solution, Sweep, evaluate_policy, policy_iteration, value_iteration
from rl_envs.tabular.results import Learned, Runs, Update
from rl_envs.tabular.settings import exponential, linear

__all__ = [
    "DivergenceError", "Learned", "Runs", "Solution", "Sweep", "Update", "double_q_learning", "dyna_q",
    "evaluate_policy", "expected_sarsa", "exponential", "linear", "monte_carlo", "policy_iteration", "q_learning",
    "sarsa", "td0", "value_iteration",
]  # fmt: skip
