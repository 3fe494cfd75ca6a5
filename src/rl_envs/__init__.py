"""The worlds that RL courses teach with. Importing this registers their Gymnasium ids."""

from rl_envs.catalog import CATALOG, register, register_catalog
from rl_envs.experts import expert
from rl_envs.yardstick import Evaluation, evaluate

__all__ = ["CATALOG", "Evaluation", "evaluate", "expert", "register"]

register_catalog()
