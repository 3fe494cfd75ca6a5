"""Finds the step limit that the user meant an env to have, so that a policy and the expert play under the same one."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import gymnasium
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv
from gymnasium.wrappers import TimeLimit

from rl_envs.experts import AnyEnv


@contextlib.contextmanager
def users_step_limit(env: AnyEnv) -> Iterator[int | None]:
    """None means no limit. Inside this block, the id's own limit gives way to a `TimeLimit` around it."""
    base = env.unwrapped
    with contextlib.ExitStack() as stack:
        if isinstance(base, AsyncVectorEnv):
            # The id's limit is in other processes, out of reach, so the shorter of the two holds for both players.
            given = base.spec.kwargs.get("max_episode_steps") if base.spec else None
            outermost = getattr(base.get_attr("spec")[0], "max_episode_steps", None)
            limits = [outermost, given or _registered_limit(base.spec)]
        elif isinstance(base, SyncVectorEnv):
            limits = [_limit_of_one(each, stack) for each in base.envs]
        elif isinstance(base, VectorEnv):
            limits = [getattr(base, "max_episode_steps", None)]
        else:
            limits = [_limit_of_one(env, stack)]
        yield min((limit for limit in limits if limit not in (None, -1)), default=None)


def _registered_limit(spec: Any) -> int | None:
    return gymnasium.spec(spec.id).max_episode_steps if spec and spec.id in gymnasium.registry else None


def _limit_of_one(env: Any, stack: contextlib.ExitStack) -> int | None:
    spec = env.spec
    limiters: list[Any] = []
    while isinstance(env, gymnasium.Wrapper):
        limiters += [env] * isinstance(env, TimeLimit)
        env = env.env
    registered = _registered_limit(spec)
    if not limiters:
        # An env that has `make`'s other wrappers was made with no limit. One that was unwrapped should still stop.
        return None if spec and spec.order_enforce else registered
    if len(limiters) > 1 and limiters[-1]._max_episode_steps == registered:
        stack.callback(setattr, limiters[-1], "_max_episode_steps", registered)
        limiters[-1]._max_episode_steps = sys.maxsize
    return min(limiter._max_episode_steps for limiter in limiters)
