"""Searches for the best linear policy, action = clip(W × observation + b), by an evolution strategy."""

import gymnasium
import numpy as np
from scipy.stats import rankdata

import rl_envs

PAIRS, EPISODES = 96, 8  # Each generation tries this many pairs of opposite changes, on the same few episodes.


def _experts_steps(id, options):
    """What the expert sees and does. Its actions are shaken, so that it also shows how to recover."""
    envs, rng = gymnasium.make_vec(id, 256, num_threads=1, **options), np.random.default_rng(0)
    observations, expert, seen, done = envs.reset(seed=0)[0], rl_envs.expert(envs), [], []
    for _ in range(150):
        seen.append(observations)
        done.append(expert(observations))
        observations = envs.step(done[-1] + rng.normal(0, 0.1, done[-1].shape))[0]
    return np.concatenate(seen), np.concatenate(done)


def search(id, generations, from_expert, seed=0, **options):
    """It begins with zeros, or with the least-squares fit to the expert. Returns the policy."""
    seen, done = _experts_steps(id, options)
    mean, deviation = seen.mean(axis=0), seen.std(axis=0).clip(1e-3)

    def features(observations):
        return np.concatenate([(observations - mean) / deviation, np.ones_like(observations[..., :1])], axis=-1)

    weights = np.linalg.lstsq(features(seen), done)[0] * from_expert
    envs, rng = gymnasium.make_vec(id, 2 * PAIRS * EPISODES, num_threads=1, **options), np.random.default_rng(seed)
    scale = done.std(axis=0)  # Each axis is searched in proportion to the expert's use of it.
    momentum = np.zeros_like(weights)
    for generation in range(generations):
        changes = rng.normal(size=(PAIRS, *weights.shape))
        changes = np.concatenate([changes, -changes])
        tried = (weights + 0.08 * scale * changes).astype(np.float32)
        observations = envs.reset(seed=rng.integers(10**6, 10**9, EPISODES).tolist() * 2 * PAIRS)[0]
        returns, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
        while playing.any():
            actions = features(observations.reshape(2 * PAIRS, EPISODES, -1)) @ tried
            observations, rewards, terminated, truncated, _ = envs.step(actions.reshape(envs.num_envs, -1))
            returns += rewards * playing
            playing &= ~(terminated | truncated)
        ranks = rankdata(returns.reshape(2 * PAIRS, EPISODES).mean(axis=1)) / (2 * PAIRS) - 0.5
        momentum = 0.8 * momentum + 0.2 * np.tensordot(ranks, changes, 1) / np.linalg.norm(ranks)
        weights = weights + 0.04 * (1.1 - generation / generations) * scale * momentum
    return lambda observations: features(observations) @ weights
