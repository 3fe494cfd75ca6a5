"""Flies an expert for a few seconds before it is handed over, since no formula says which options it can cope with."""

import warnings
from collections.abc import Callable

import numpy as np

from rl_envs.compiler.jit import COMPILING
from rl_envs.engine.vector import VectorEnv
from rl_envs.experts import NoExpert
from rl_envs.spec.settings import Settings
from rl_envs.spec.world import Policy, World

_FLIGHTS, _SECONDS, _MOST_STEPS = 128, 8.0, 1000
_WORTH_A_WARNING, _HOPELESS = 0.02, 0.5  # Shares of the flights that are lost.


def tried(world: World, dt: float, new_expert: Callable[[], Policy]) -> Policy:
    """A new expert, after trial flights. It warns if a few of them are lost, and raises ValueError if most are."""
    if not COMPILING:  # The flights would take minutes, and stop at the user's breakpoints.
        return new_expert()
    twin = Settings(world, {}, {}, 1).as_usually_observed().world.changed({})
    vars(twin)["physics"] = lambda: None  # The compiled integrator flies as PyBullet does, and far faster.
    batch, policy = VectorEnv(Settings(twin, {}, {}, _FLIGHTS), _FLIGHTS, num_threads=1), new_expert()
    observations, lost = batch.reset(seed=0)[0], np.zeros(_FLIGHTS, bool)
    for _ in range(min(round(_SECONDS / dt), _MOST_STEPS)):
        observations, _, terminated, _, _ = batch.step(policy(observations))
        lost |= terminated
    verdict = f"it crashed or left the bound in {lost.sum()} of {_FLIGHTS} trial flights"
    if lost.mean() > _HOPELESS:
        raise NoExpert(f"the expert cannot fly with these options: {verdict}")
    if lost.mean() > _WORTH_A_WARNING:
        warnings.warn(f"the expert cannot always fly with these options: {verdict}", stacklevel=5)
    return new_expert()
