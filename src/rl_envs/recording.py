"""Plays episodes, and saves them as GIFs."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

import gymnasium
import imageio.v3 as imageio

Env = gymnasium.Env[Any, Any]


def play_episode(
    env: Env,
    policy: Callable[[Any], Any],
    seed: int | None = None,
    after: Callable[[int], object] | None = None,
) -> float:
    """Returns the total reward. `after(step)` follows the reset and each step, and a true result stops play."""
    observation, _ = env.reset(seed=seed)
    total, steps, over = 0.0, 0, False
    while not ((after and after(steps)) or over or env.get_wrapper_attr("window_closed")):
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, steps, over = total + float(reward), steps + 1, terminated or truncated
    return total


def save_gif(
    env: Env,
    policy: Callable[[Any], Any],
    path: str | os.PathLike[str],
    seed: int | None = 0,
    seconds: float = 20.0,
    most_frames_per_second: float = 10.0,
) -> None:
    """Films the start of an episode in real time. The env needs `render_mode="rgb_array"`."""
    if env.render_mode != "rgb_array":
        raise ValueError(f"a GIF needs render_mode='rgb_array', got {env.render_mode!r}")
    rate = env.metadata["render_fps"]
    every = math.ceil(rate / most_frames_per_second)
    frames: list[Any] = []

    def film(step: int) -> bool:
        if step % every == 0:
            frames.append(env.render())
        return bool(step >= seconds * rate)

    play_episode(env, policy, seed, film)
    milliseconds = [1000 * every / rate] * len(frames) + [1000]
    frames.append(env.render())
    imageio.imwrite(os.fspath(path), frames, extension=".gif", duration=milliseconds, loop=0)
