"""Checks for the mistakes that compile. Each error ends with the rule's file, its line and the cause."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from rl_envs.compiler.errors import located, place_of, place_of_return
from rl_envs.compiler.intrinsics import flat
from rl_envs.spec.observations import Part
from rl_envs.testing.tools import random_actions

_MOSTLY = 0.02  # A larger share of clipped observations is no accident.


def _moments(id: str, **options: Any) -> Iterator[Any]:
    """The env after each reset and step of some random play."""
    env: Any = gymnasium.make(id, **options)
    env.reset(seed=0)
    for action in random_actions(env, 200):
        yield env.unwrapped
        if any(env.step(action)[2:4]):
            env.reset()


def _unclipped(env: Any, part: Part) -> Any:
    """What the part's rule gives as plain Python, with NaN wherever it leaves an array unfilled."""
    s, w = env._simulation.states[0], env._simulation.tables[0]
    if not part.is_filled:
        return np.array(flat(part.write(s, w)), float)
    part.write(s, w, out := np.full(part.shape, np.nan))
    return out.ravel()


def _place(part: Part) -> str:
    return place_of(part.write) if part.is_filled else place_of_return(getattr(part.write, "part_of", part.write))


def check_observations_fit_their_space(id: str, **options: Any) -> None:
    seen: dict[Part, list[Any]] = {}
    for env in _moments(id, **options):
        for part in env.settings.structure[1].written:
            before = env.get_state()
            seen.setdefault(part, []).append(_unclipped(env, part))
            assert env.get_state() == before, located(place_of(part.write), "observing must not change the state")
    for part, rows in seen.items():
        values, slack = np.array(rows), 1e-6 * (part.high - part.low)
        columns = [column for column in part.columns for _ in range(column.size)]
        names = [f"the column {c.name!r}" for c in columns] or [f"number {k}" for k in range(values.shape[1])]
        unset = np.isnan(values).any(axis=0)
        assert not unset.any(), located(_place(part), f"{names[unset.argmax()]} is NaN, or is never written")
        outside = ((values < part.low - slack) | (values > part.high + slack)).mean(axis=0)
        outside[[k for k, column in enumerate(columns) if column.saturates]] = 0
        k = int(outside.argmax())
        assert outside[k] <= _MOSTLY, located(
            _place(part),
            f"{names[k]} is outside its bounds in {outside[k]:.0%} of steps, where it is clipped: it ranges from "
            f"{values[:, k].min():.3g} to {values[:, k].max():.3g}. Are the numbers in the declared order? "
            "If it is meant to be clipped, give its Column saturates=True",
        )


def check_the_state_stays_finite(id: str, **options: Any) -> None:
    for env in _moments(id, **options):
        for name, value in vars(env.state).items():
            if isinstance(value, float) or (isinstance(value, tuple) and hasattr(value, "_fields")):
                rules = env.world.rules()
                culprit = rules.act if env.state.steps else rules.reset
                assert np.isfinite(flat(value)).all(), located(place_of(culprit), f"after it, s.{name} is {value}")
