"""Finds the model in what users hand to a planner."""

import dataclasses
from typing import Any, NamedTuple

from rl_envs.engine.shell import Shell
from rl_envs.spec.model import Model
from rl_envs.spec.tables import read_table
from rl_envs.tabular.chains import per_action, per_outcome

_ONLOOKERS = frozenset({
    "Autoreset", "HumanRendering", "Monitor", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics",
    "RecordVideo", "RenderCollection", "TimeLimit", "VectorWrapper", "Wrapper",
})  # fmt: skip
"""The wrappers of Gymnasium and Stable-Baselines3 whose `step` changes no observation, action or reward."""


class Problem(NamedTuple):
    model: Model  # It numbers states and actions from 0.
    states: range  # As the env numbers them.
    actions: range


def read_problem(source: Any) -> Problem:
    """From an env that has `P`, or from such a table."""
    first_state = first_action = 0
    if not hasattr(source, "unwrapped"):
        model = source if isinstance(source, Model) else read_table(source)
    elif isinstance(env := _holder_of_table(source), Shell):
        model = env.model  # Our own envs have P as arrays already.
    else:
        first_state, first_action = (int(getattr(s, "start", 0)) for s in (env.observation_space, env.action_space))
        model = read_table(env.P, first_state, first_action)
    # Chances typed as 0.3333334 would otherwise make value out of nothing, on every lap of a loop.
    totals = per_outcome(model, per_action(model, model.probability))
    return Problem(
        dataclasses.replace(model, probability=model.probability / totals),
        range(first_state, first_state + model.states),
        range(first_action, first_action + model.actions),
    )


def _holder_of_table(env: Any) -> Any:
    while env is not env.unwrapped and "P" not in dir(env):
        wrapper = type(env)
        if next(cls.__name__ for cls in wrapper.__mro__ if "step" in vars(cls)) not in _ONLOOKERS:
            raise ValueError(
                f"P does not describe this env, because its wrapper {wrapper.__name__} may change what a step does. "
                "Pass env.unwrapped to plan without the wrappers, or give the wrapper a P of its own"
            )
        env = env.env
    return env
