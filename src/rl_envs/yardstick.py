"""The score of any policy, beside the expert's."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from numpy.typing import NDArray

from rl_envs.experts import AnyEnv, NoExpert, expert, settings_of
from rl_envs.policies import as_function
from rl_envs.step_limits import users_step_limit

if TYPE_CHECKING:
    from rl_envs.spec.settings import Settings
    from rl_envs.spec.world import Policy

# With no step limit, an episode is taken to be endless after this many steps, or 20 for each state if that is more.
_ENDLESS = 100_000


class EndlessEpisode(ValueError):
    def __init__(self, steps: int) -> None:
        super().__init__(f"an episode has not ended after {steps:,} steps; make the env with max_episode_steps")


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """What `evaluate` gives. Printing it gives a line with the mean, the success rate and the expert's mean."""

    returns: NDArray[np.float64]
    mean: float
    standard_error: float  # NaN for a single episode.
    success_rate: float | None  # None for a world with no goal.
    expert_mean: float | None  # On the same seeds, without the env's wrappers. None if there is no expert.
    lengths: NDArray[np.int64]
    means: dict[str, float]  # Over all steps, of the keys of `info` that the world is also scored by.

    def __str__(self) -> str:
        text = f"return {self.mean:z.2f} ± {self.standard_error:.2f} over {len(self.returns)} episodes"
        text += "" if self.success_rate is None else f", success {self.success_rate:.0%}"
        text += "".join(f", mean {name} {mean:z.2f}" for name, mean in self.means.items())
        return text + ("" if self.expert_mean is None else f"; the expert gets {self.expert_mean:z.2f}")


Episode = tuple[float, int, Any, Any]
"""Return, length, success or None, and the sum of each averaged key of `info`."""


def _play_one(env: gymnasium.Env[Any, Any], policy: Policy, seed: int, limit: float, keys: Sequence[str]) -> Episode:
    observation, info = env.reset(seed=seed)
    total, steps, over, sums = 0.0, 0, False, np.zeros(len(keys))
    while not over and steps < limit:
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        total, steps, over = total + float(reward), steps + 1, terminated or truncated
        if keys:
            sums += [info.get(key, np.nan) for key in keys]
    return total, steps, info.get("is_success"), sums


def _of_this_step(info: dict[str, Any], key: str, ended: Any) -> Any:
    """In same-step mode, `info` is already of the next episode where one has ended."""
    now = info.get(key, np.nan)
    return np.where(ended, info.get("final_info", info).get(key, now), now)


def _play_batch(env: Any, policy: Policy, seed: int, wanted: int, limit: float, keys: Sequence[str]) -> list[Episode]:
    """The first episode of the first `wanted` envs. Taking the first to finish would favour short ones."""
    mode = env.metadata["autoreset_mode"]
    observations, _ = env.reset(seed=seed)
    totals, lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, int)
    successes, sums = np.full(env.num_envs, None), np.zeros((env.num_envs, len(keys)))
    playing = np.arange(env.num_envs) < wanted
    while playing.any():
        observations, rewards, terminated, truncated, info = env.step(policy(observations))
        totals[playing] += rewards[playing]
        lengths += playing
        ended = terminated | truncated
        if "is_success" in info:
            successes[playing] = _of_this_step(info, "is_success", ended)[playing].tolist()
        for k, key in enumerate(keys):
            sums[playing, k] += _of_this_step(info, key, ended)[playing]
        playing &= ~ended & (lengths < limit)
        if mode is AutoresetMode.DISABLED and ended.any():
            observations, _ = env.reset(options={"reset_mask": ended})
    return list(zip(totals.tolist(), lengths.tolist(), successes, sums, strict=True))[:wanted]


def _play(
    env: AnyEnv, policy: Policy, episodes: int, seed: int, limit: int | None, keys: Sequence[str] = ()
) -> list[Episode]:
    space: Any = env.single_observation_space if isinstance(env, VectorEnv) else env.observation_space
    most = limit or max(_ENDLESS, 20 * int(np.prod(getattr(space, "n", space.shape or ())))) + 1
    played: list[Episode] = []
    while (done := len(played)) < episodes:
        if isinstance(env, VectorEnv):
            played += _play_batch(env, policy, seed + done, episodes - done, most, keys)
        else:
            played.append(_play_one(env, policy, seed + done, most, keys))
        if limit is None and any(length == most for _, length, *_ in played[done:]):
            raise EndlessEpisode(most - 1)
    return played


def _expert_mean(each: tuple[Settings, ...], episodes: int, seed: int, limit: int | None) -> float | None:
    from rl_envs.engine.env import Env  # Here, so that importing rl_envs stays light.
    from rl_envs.engine.vector import VectorEnv as Batch

    each = tuple(settings.as_usually_observed() for settings in each)  # The expert has no use for pictures.
    settings = each[0]
    size = sum(math.prod(part.shape) for part in settings.structure[1].parts)
    differ = any(not spread.is_drawn for spread in settings.spreads.values())
    batch: Any = (
        SyncVectorEnv([functools.partial(Env, own) for own in each])
        if len(each) > 1
        else Batch(
            settings, settings.count if differ else min(episodes, max(1, 2**22 // size)), max_episode_steps=limit
        )
    )
    try:
        return float(np.mean([total for total, *_ in _play(batch, expert(batch), episodes, seed, limit)]))
    except NotImplementedError:
        return None
    except (NoExpert, EndlessEpisode) as error:
        warnings.warn(f"the expert has no score: {error}", stacklevel=4)
        return None
    finally:
        batch.close()


def evaluate(env: AnyEnv, policy: Any, episodes: int = 100, seed: int = 0) -> Evaluation:
    """Plays `policy` from seeds `seed`, `seed + 1`, ..., so a single env and a batch play the same episodes.

    The policy is a function of the observation or, for discrete spaces, a table of actions or of chances.
    """
    return dataclasses.replace(score(env, policy, episodes, seed), expert_mean=score_of_expert(env, episodes, seed))


def score_of_expert(env: AnyEnv, episodes: int, seed: int) -> float | None:
    with users_step_limit(env) as limit:
        return _expert_mean(each, episodes, seed, limit) if (each := settings_of(env)) else None


def score(env: AnyEnv, policy: Any, episodes: int, seed: int) -> Evaluation:
    """`evaluate`, without playing the expert."""
    if not isinstance(episodes, int | np.integer) or episodes < 1:
        raise ValueError(f"episodes must be a whole number, 1 or more, got {episodes!r}")
    if getattr(env.unwrapped, "device", None) is not None and settings_of(env):
        raise ValueError("scores are worked out in NumPy, so make the batch without device=; the episodes are the same")
    keys = each[0].world.averaged if (each := settings_of(env)) else ()
    with users_step_limit(env) as limit:
        played = _play(env, as_function(policy, env, seed), episodes, seed, limit, keys)
    totals, lengths, successes, sums = zip(*played, strict=True)
    returns = np.array(totals)
    return Evaluation(
        returns=returns,
        mean=float(returns.mean()),
        standard_error=float(returns.std(ddof=1) / math.sqrt(episodes)) if episodes > 1 else math.nan,
        success_rate=None if None in successes else float(np.mean(successes)),
        expert_mean=None,
        lengths=np.array(lengths),
        means=dict(zip(keys, (np.sum(sums, axis=0) / sum(lengths)).tolist(), strict=True)),
    )
