"""`rl-envs solve`: a finite world's optimal values and policy."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import imageio.v3 as imageio
import numpy as np

from rl_envs.catalog import Entry
from rl_envs.cli.choices import make
from rl_envs.tabular import value_iteration

ARROWS = {"up": "^", "right": ">", "down": "v", "left": "<"}
_MOST_PRINTED = 2500


def _print_rows(title: str, cells: Any) -> None:
    width = max(map(len, cells.flat))
    print(title, *(" ".join(cell.rjust(width) for cell in row) for row in cells), "", sep="\n")


def solve(entry: Entry, options: dict[str, Any], gamma: float, out: Path | None, show_q: bool) -> None:
    env = make(entry, options, "rgb_array").unwrapped
    try:
        model = env.model
    except AttributeError as error:
        raise ValueError(str(error)) from None
    solution = value_iteration(model, gamma)
    start, _ = env.reset(seed=0)

    if model.states > _MOST_PRINTED:
        print(f"{model.states:,} states are too many to print; --out draws them.")
    else:
        values = np.array([f"{value:z.2f}" for value in solution.values])
        moves = np.array([ARROWS.get(name, name) for name in env.action_names])[solution.policy]
        over = np.logical_and.reduceat(model.terminated & (model.reward == 0), model.first[: -1 : model.actions])
        moves = np.where(over, ".", moves)
        if shape := getattr(env.world, "grid_shape", None):
            _print_rows("Optimal values", values.reshape(shape))
            _print_rows("Optimal policy", moves.reshape(shape))
        else:
            rows = np.column_stack([np.arange(model.states).astype(str), values, moves])
            _print_rows("Optimal values and policy", np.vstack([["state", "value", "action"], rows]))
    print(f"With gamma {gamma:g}, the start (state {start}) is worth {solution.values[start]:z.6g}.")
    if out:
        env.overlay(policy=solution.policy, **{"q": solution.q} if show_q else {"values": solution.values})
        out.parent.mkdir(parents=True, exist_ok=True)
        imageio.imwrite(out, env.render(), extension=out.suffix or ".png")
        print(f"Saved {out}")
