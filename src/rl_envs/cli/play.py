"""`rl-envs play`: any world by keyboard.

Gymnasium's own `play` looks at which keys are down once a frame, so on a grid it drops taps or repeats them.
"""

import textwrap
from typing import Any

import numpy as np

from rl_envs.cli.choices import Choice, make
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.window import Frame, Window, surface_of

import pygame  # isort: skip  After rl_envs.drawing, which turns its greeting off.

_LINE, _TEXT = 22, 14  # Pixels
_HOLD = 250  # Milliseconds. A shorter press is one step.


def _legend(env: Any) -> str:
    keys = env.world.keys()
    if not env.world.continuous_actions():
        labels = [f"[{key}] {env.action_names[action]}" for key, action in keys.items()]
    else:
        axes = enumerate(env.action_names)
        labels = [f"[{'/'.join(key for key in keys if keys[key][axis])}] {name}" for axis, name in axes]
    return "   ".join(label.replace(" ", "\xa0") for label in [*labels, "[space] restart", "[esc] quit"])


def _with_footer(frame: Frame, legend: str, status: str) -> Frame:
    height, width, _ = frame.shape
    lines = [*textwrap.wrap(legend, max(20, width // 8)), status]
    whole = np.vstack([frame, np.full((_LINE * len(lines) + 8, width, 3), palette.INK, np.uint8)])
    canvas = Canvas(surface_of(whole))
    for row, line in enumerate(lines):
        colour = palette.YELLOW if line is status else palette.WHITE
        canvas.text(line.replace("\xa0", " "), (width / 2, height + 4 + _LINE * (row + 0.5)), _TEXT, colour)
    return whole


def play(entry: Choice, options: dict[str, Any], seed: int | None) -> None:
    with make(entry, options) as plain:
        suited = dict(plain.unwrapped.world.keyboard_options)
    # PyBullet draws in software, and keeps up only at a small size.
    with make(entry, suited | ({"width": 400} if entry.needs_pybullet else {}) | options, "rgb_array") as env:
        rate, continuous = env.metadata["render_fps"], env.unwrapped.world.continuous_actions()
        idle = None if continuous else env.unwrapped.world.idle_action
        window = Window(f"rl-envs: {entry.name}")
        legend, bindings = _legend(env.unwrapped), env.unwrapped.world.keys()
        env.reset(seed=seed)
        held: set[str] = set()
        status, total, steps, over = "press a key to start", 0.0, 0, False
        while True:
            events = window.show(
                _with_footer(env.render(), legend, status), rate if continuous or idle is not None else 60
            )
            if window.closed_by_user:
                break
            pygame.key.set_repeat(_HOLD, 120 if rate < 20 else 50)
            pressed = [pygame.key.name(event.key) for event in events if event.type == pygame.KEYDOWN]
            held |= set(pressed)
            actions = [bindings[key] for key in (held if continuous else pressed) if key in bindings]
            held -= {pygame.key.name(event.key) for event in events if event.type == pygame.KEYUP}
            if continuous and (actions or steps):
                actions = [sum(map(np.array, actions), np.zeros(env.action_space.shape))]
            elif idle is not None and steps and not actions:
                actions = [idle]
            for action in actions:
                if not over:
                    _, reward, terminated, truncated, _ = env.step(action)
                    total, steps, over = total + reward, steps + 1, terminated or truncated
                    status = "the episode is over" if over else f"reward {reward:+z.2f}"
                    if over:
                        print(f"return {total:z.2f} in {steps} steps", flush=True)
            if "space" in pressed:
                env.reset()
                status, total, steps, over = "press a key to start", 0.0, 0, False
