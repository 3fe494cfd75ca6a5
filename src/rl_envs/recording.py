"""Plays episodes, and saves them as GIFs."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import imageio.v3 as imageio
import numpy as np

from rl_envs.policies import as_function
from rl_envs.spec.checks import POSITIVE

Env = gymnasium.Env[Any, Any]

_FASTEST_GIF = 50  # Frames a second. Viewers slow a faster one down.
_PAUSE = 1.0  # Seconds for which the end of an episode stays up, if there is time.


def play_episode(env: Env, policy: Any, seed: int | None = None, after: Callable[[int], object] | None = None) -> float:
    """Returns the total reward. `after(step)` follows the reset and each step, and a true result stops play."""
    act = as_function(policy, env, seed)
    observation, _ = env.reset(seed=seed)
    total, steps, over = 0.0, 0, False
    while not ((after and after(steps)) or over or getattr(env.unwrapped, "window_closed", False)):
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, steps, over = total + float(reward), steps + 1, terminated or truncated
    return total


def save_gif(
    env: Env,
    policy: Any,
    path: str | os.PathLike[str],
    seed: int | None = 0,
    seconds: float = 20.0,
    most_frames_per_second: float = 10.0,
) -> None:
    """Films the start of an episode in real time. The env needs `render_mode="rgb_array"`."""
    if env.render_mode != "rgb_array":
        raise ValueError(f"a GIF needs render_mode='rgb_array', got {env.render_mode!r}")
    rate, seconds = env.metadata["render_fps"], POSITIVE("seconds", min(seconds, POSITIVE.high))
    most = min(POSITIVE("most_frames_per_second", most_frames_per_second), _FASTEST_GIF)
    every, each_step = math.ceil(rate / most), int(most / rate) if _can_glide(env) else 1
    frames: dict[float, Any] = {}  # By the time at which each appears.
    now = 0.0

    def film(step: int) -> bool:
        nonlocal now
        now = step / rate
        if step % every == 0 and now < seconds:
            pictures = env.unwrapped.render_step(each_step) if each_step > 1 else [env.render()]  # type: ignore[attr-defined]
            frames.update({now + (k + 1 - len(pictures)) / len(pictures) / rate: p for k, p in enumerate(pictures)})
        return now >= seconds

    play_episode(env, policy, seed, film)
    if now < seconds and now not in frames:
        frames[now] = env.render()
    # A GIF's delays are whole hundredths. Rounding the times, and not the delays, keeps the errors from adding up.
    hundredths = np.diff(np.rint(100 * np.array([*frames, min(now + _PAUSE, seconds)])))
    delays = (10 * hundredths.clip(100 / _FASTEST_GIF)).tolist()
    save_picture(path, list(frames.values()), extension=".gif", duration=delays, loop=0)


def _can_glide(env: Any) -> bool:
    """Only our own envs can draw within a step, and a wrapper that changes the frames would not see those."""
    while isinstance(env, gymnasium.Wrapper) and type(env).render.__module__.startswith("gymnasium."):
        env = env.env
    return hasattr(env, "render_step")


def save_picture(path: str | os.PathLike[str], pixels: Any, **format: Any) -> None:
    """Encodes it first, so that a failure to write is one plain error."""
    Path(path).expanduser().write_bytes(imageio.imwrite("<bytes>", pixels, plugin="pillow", **format))
