"""The test of Barros and Colombini (2020): a still target, from 216 fixed starts."""

import itertools
from typing import Any

import gymnasium
import numpy as np

from rl_envs.authoring import Flags, Floats, Policy

STARTS = [
    {"position": start[:3], "rpy": start[3:]}
    for start in itertools.product((-1.5, 1.5), (-1.5, 1.5), (-0.5, 0.5), *[(-0.78, 0.0, 0.78)] * 3)
]


def fly_the_starts(id: str, policy: Policy, **options: Any) -> tuple[Floats, Flags]:
    """Each start's return over 250 steps, and whether it survived. The policy gets a batch."""
    env = gymnasium.make_vec(id, len(STARTS), path="still", distance_weight=1.25, **options)
    observations, _ = env.reset(seed=0, options={"start": {"each": STARTS}})
    returns, alive = np.zeros(len(STARTS)), np.ones(len(STARTS), bool)
    for _ in range(250):
        observations, rewards, terminated, _, _ = env.step(policy(observations))
        returns += rewards * alive
        alive &= ~terminated
    env.close()
    return returns, alive
