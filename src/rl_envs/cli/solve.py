"""`rl-envs solve`: a finite world's optimal values and policy."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from rl_envs.cli.choices import Choice, make
from rl_envs.compiler.layout import Floats
from rl_envs.recording import save_picture
from rl_envs.tabular import value_iteration

ARROWS = {"up": "^", "right": ">", "down": "v", "left": "<"}
_MOST_PRINTED = 2500
_SAMPLED_STARTS = 10_000
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".pdf")


def _print_rows(title: str, cells: Any) -> None:
    width = max(map(len, cells.flat))
    print(title, *(" ".join(cell.rjust(width) for cell in row) for row in cells), "", sep="\n")


def _spelled(values: Floats) -> list[str]:
    """With two decimals if those are all there are, and else with at least three significant digits."""
    if np.allclose(values, values.round(2), rtol=1e-9, atol=0):
        return [f"{value:z.2f}" for value in values]
    return [f"{value:z.3f}" if value == 0 or abs(value) >= 0.1 else f"{value:#.3g}" for value in values]


def solve(entry: Choice, options: dict[str, Any], gamma: float, out: Path | None, show_q: bool) -> None:
    env = make(entry, options, "rgb_array").unwrapped
    try:
        model = env.model
    except AttributeError as error:
        raise ValueError(str(error)) from None
    if out and out.suffix.lower() not in ("", *_PICTURES):
        raise ValueError(f"--out must end in one of {', '.join(_PICTURES)}, got {out.name!r}")
    solution = value_iteration(model, gamma)

    if model.states > _MOST_PRINTED:
        print(f"{model.states:,} states are too many to print; --out draws them.")
    else:
        values = np.array(_spelled(solution.values))
        moves = np.array([ARROWS.get(name, name) for name in env.action_names])[solution.policy]
        over = np.logical_and.reduceat(model.terminated & (model.reward == 0), model.first[: -1 : model.actions])
        moves = np.where(over, ".", moves)
        if shape := getattr(env.world, "grid_shape", None):
            _print_rows("Optimal values", values.reshape(shape))
            _print_rows("Optimal policy", moves.reshape(shape))
        else:
            rows = np.column_stack([np.arange(model.states).astype(str), values, moves])
            _print_rows("Optimal values and policy", np.vstack([["state", "value", "action"], rows]))
    chances = env.world.start_chances()
    if chances is None:  # The world does not say, so see where its episodes start.
        firsts = [env.reset(seed=seed)[0] for seed in range(_SAMPLED_STARTS)]
        chances = np.bincount(firsts, minlength=model.states) / _SAMPLED_STARTS
    starts, worth = np.flatnonzero(chances), chances @ solution.values
    which = (
        f"the start (state {starts[0]})" if len(starts) == 1 else f"on average over {len(starts):,} states, the start"
    )
    print(f"With gamma {gamma:.15g}, {which} is worth {worth:z.6g}.")
    if out:
        env.reset(seed=0)
        env.overlay(policy=solution.policy, **{"q": solution.q} if show_q else {"values": solution.values})
        out.parent.mkdir(parents=True, exist_ok=True)
        save_picture(out, env.render(), extension=out.suffix.lower() or ".png")
        print(f"Saved {out}")
