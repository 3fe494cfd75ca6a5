"""Each world's expert, and the score of any policy beside it."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray

if TYPE_CHECKING:
    from rl_envs.engine.world import Policy, World

AnyEnv = gymnasium.Env[Any, Any] | VectorEnv


def _attribute(env: AnyEnv, name: str) -> Any:
    """From our own env, or a tuple from the lanes of one of Gymnasium's vector envs."""
    base = env.unwrapped
    return base.get_attr(name) if hasattr(base, "get_attr") else getattr(base, name, None)


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) else value


def _world_of(env: AnyEnv) -> World:
    world: World | None = _first(_attribute(env, "world"))
    if not hasattr(world, "expert") or world is None:
        raise TypeError(f"{env} is not one of rl_envs' worlds")
    return world


def expert(env: AnyEnv) -> Policy:
    """A policy for this env and its options, from one of the world's own observations or a batch of them.

    It is optimal for gamma 0.99 where the optimum can be computed, and a good controller elsewhere.
    """
    world = _world_of(env)
    act: Any = world.expert()
    shape = world.observation_space().shape

    def policy(observation: Any) -> Any:
        observations = np.asarray(observation)
        single = observations.shape == shape
        if not single and observations.shape[1:] != shape:
            raise ValueError(f"the expert takes observations of shape {shape}, got {observations.shape}")
        if callable(act):
            actions = act(observations[None] if single else observations)
        else:
            states = _attribute(env, "state")
            actions = act.act(states if isinstance(states, tuple) else [states])
        return actions if not single else actions[0] if actions.ndim > 1 else int(actions[0])

    return policy


@dataclasses.dataclass(frozen=True)
class Evaluation:
    returns: NDArray[np.float64]
    mean: float
    standard_error: float  # NaN for a single episode.
    success_rate: float | None  # None for a world with no goal.
    expert_mean: float | None  # On the same seeds, without the env's wrappers. None if there is no expert.
    lengths: NDArray[np.int64]

    def __str__(self) -> str:
        text = f"return {self.mean:z.2f} ± {self.standard_error:.2f} over {len(self.returns)} episodes"
        text += "" if self.success_rate is None else f", success {self.success_rate:.0%}"
        return text + ("" if self.expert_mean is None else f"; the expert gets {self.expert_mean:z.2f}")


Episode = tuple[float, int, Any]
"""Return, length, and success or None."""


def _play_one(env: gymnasium.Env[Any, Any], policy: Policy, seed: int, limit: float) -> Episode:
    observation, info = env.reset(seed=seed)
    total, steps, over = 0.0, 0, False
    while not over and steps < limit:
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        total, steps, over = total + float(reward), steps + 1, terminated or truncated
    return total, steps, info.get("is_success")


def _play_lanes(env: Any, policy: Policy, seed: int, wanted: int, limit: float) -> list[Episode]:
    """The first episode of the first `wanted` lanes. Taking the first to finish would favour short ones."""
    mode = env.metadata["autoreset_mode"]
    observations, _ = env.reset(seed=seed)
    totals, lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, int)
    successes = np.full(env.num_envs, None)
    playing = np.arange(env.num_envs) < wanted
    while playing.any():
        observations, rewards, terminated, truncated, info = env.step(policy(observations))
        totals[playing] += rewards[playing]
        lengths += playing
        ended = terminated | truncated
        if "is_success" in info:
            final = info.get("final_info", info).get("is_success", info["is_success"])
            successes[playing] = np.where(ended, final, info["is_success"])[playing].tolist()
        playing &= ~ended & (lengths < limit)
        if mode is AutoresetMode.DISABLED and ended.any():
            observations, _ = env.reset(options={"reset_mask": ended})
    return list(zip(totals.tolist(), lengths.tolist(), successes, strict=True))[:wanted]


def _play(env: AnyEnv, policy: Policy, episodes: int, seed: int, limit: int | None) -> list[Episode]:
    if not isinstance(env, VectorEnv):
        return [_play_one(env, policy, seed + k, limit or math.inf) for k in range(episodes)]
    rounds = range(0, episodes, env.num_envs)
    return [e for k in rounds for e in _play_lanes(env, policy, seed + k, episodes - k, limit or math.inf)]


def _step_limit(env: AnyEnv) -> int | None:
    """The env's own limit or, so that an unwrapped env still stops, the one registered for its id."""
    spec = _first(_attribute(env, "spec")) if isinstance(env, VectorEnv) else env.spec
    registered = gymnasium.registry.get(spec.id) if spec else None
    holders = (env.unwrapped, spec, registered)
    return next(filter(None, (getattr(holder, "max_episode_steps", None) for holder in holders)), None)


def _expert_mean(world: World, episodes: int, seed: int, limit: int | None) -> float | None:
    from rl_envs.engine.vector import VectorEnv as Batch  # Here, so that importing rl_envs stays light.

    lanes = min(episodes, max(1, 2**22 // math.prod(world.observation_space().shape or ())))
    batch = Batch(world, lanes, max_episode_steps=limit)
    try:
        return float(np.mean([total for total, _, _ in _play(batch, expert(batch), episodes, seed, limit)]))
    except NotImplementedError:
        return None
    finally:
        batch.close()


def evaluate(env: AnyEnv, policy: Callable[[Any], Any], episodes: int = 100, seed: int = 0) -> Evaluation:
    """Plays `policy` from seeds `seed`, `seed + 1`, ..., so a single env and a batch play the same episodes."""
    if not isinstance(episodes, int | np.integer) or episodes < 1:
        raise ValueError(f"episodes must be a whole number, 1 or more, got {episodes!r}")
    world, limit = _world_of(env), _step_limit(env)
    totals, lengths, successes = zip(*_play(env, policy, episodes, seed, limit), strict=True)
    returns = np.array(totals)
    return Evaluation(
        returns=returns,
        mean=float(returns.mean()),
        standard_error=float(returns.std(ddof=1) / math.sqrt(episodes)) if episodes > 1 else math.nan,
        success_rate=None if None in successes else float(np.mean(successes)),
        expert_mean=_expert_mean(world, episodes, seed, limit),
        lengths=np.array(lengths),
    )
