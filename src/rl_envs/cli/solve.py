"""`rl-envs solve`: a finite world's optimal values and policy."""

from pathlib import Path
from typing import Any

import numpy as np

from rl_envs.cli.choices import Choice, make
from rl_envs.compiler.layout import Floats
from rl_envs.finite.process import label_of
from rl_envs.recording import save_picture
from rl_envs.tabular import Solution, value_iteration
from rl_envs.tabular.inputs import read_problem
from rl_envs.tabular.planning import textbook_sweeps

ARROWS = {"up": "^", "right": ">", "down": "v", "left": "<"}
_MOST_PRINTED = 2500
_SAMPLED_STARTS = 10_000
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".pdf")
_FIRST_SWEEPS, _GROWTH = 20, 1.15  # The first sweeps are all shown; after them, ever fewer.
_SETTLED_TO_THE_EYE = 1e-4
_MILLISECONDS, _LAST_MILLISECONDS = 500, 3000


def _print_rows(title: str, cells: Any) -> None:
    width = max(map(len, cells.flat))
    print(title, *(" ".join(cell.rjust(width) for cell in row) for row in cells), "", sep="\n")


def _spelled(values: Floats) -> list[str]:
    """The values as text: with two decimals if that is exact, and else with at least three significant digits."""
    if np.allclose(values, values.round(2), rtol=1e-9, atol=0):
        return [f"{value:z.2f}" for value in values]
    return [f"{value:z.3f}" if value == 0 or abs(value) >= 0.1 else f"{value:#.3g}" for value in values]


def _name_of(env: Any, state: int) -> str:
    return label_of(env.state_name(state)) if hasattr(env, "state_name") else str(state)


def _print_solution(env: Any, solution: Solution) -> None:
    values = np.array(_spelled(solution.values))
    moves = np.array([ARROWS.get(name, name) for name in env.action_names])[solution.policy]
    moves = np.where(env.model.is_over(), ".", moves)
    if (states := env.world.states_by_cell()) is not None:
        _print_rows("Optimal values", np.where(states < 0, "#", values[states]))
        _print_rows("Optimal policy", np.where(states < 0, "#", moves[states]))
    else:
        rows = np.column_stack([[_name_of(env, state) for state in range(len(values))], values, moves])
        _print_rows("Optimal values and policy", np.vstack([["state", "value", "action"], rows]))


def _print_start(env: Any, solution: Solution, gamma: float) -> None:
    chances = env.world.start_chances()
    if chances is None:  # The world does not say, so see where its episodes start.
        firsts = [env.reset(seed=seed)[0] for seed in range(_SAMPLED_STARTS)]
        chances = np.bincount(firsts, minlength=env.model.states) / _SAMPLED_STARTS
    starts, worth = np.flatnonzero(chances), chances @ solution.values
    one, many = f"the start (state {_name_of(env, starts[0])})", f"on average over {len(starts):,} states, the start"
    print(f"With gamma {gamma:.15g}, {one if len(starts) == 1 else many} is worth {worth:z.6g}.")


def _save_sweeps(env: Any, solution: Solution, gamma: float, out: Path) -> None:
    """Value iteration from zero, with one colour for each value throughout."""
    low, high = min(0.0, solution.values.min()), max(0.0, solution.values.max())
    scale, frames, due = (low, high if high > low else low + 1), [], 0.0
    for count, sweep in enumerate(textbook_sweeps(read_problem(env), gamma, 0 * solution.values, 1e-12)):
        is_last = np.abs(sweep.values - solution.values).max() <= _SETTLED_TO_THE_EYE * (high - low)
        if count >= due or is_last:
            policy = solution.policy if is_last else sweep.policy if count else None
            env.overlay(values=sweep.values, policy=policy, scale=scale, caption=f"sweep {count:,}")
            frames.append(env.render())
            due = count + 1 if count < _FIRST_SWEEPS else count * _GROWTH
        if is_last:
            break
    delays = [_MILLISECONDS] * (len(frames) - 1) + [_LAST_MILLISECONDS]
    save_picture(out, frames, extension=".gif", duration=delays if frames[1:] else delays[0], loop=0)


def solve(entry: Choice, options: dict[str, Any], gamma: float, out: Path | None, show_q: bool, sweeps: bool) -> None:
    env = make(entry, options, "rgb_array").unwrapped
    try:
        model = env.model
    except AttributeError as error:
        raise ValueError(str(error)) from None
    if sweeps and show_q:
        raise ValueError("--sweeps shows values, so it cannot be used with --q")
    out, endings = (out or Path("out", f"{entry.name}-sweeps.gif"), (".gif",)) if sweeps else (out, _PICTURES)
    if out and out.suffix.lower() not in ("", *endings):
        raise ValueError(f"--out must end in {'one of ' * (not sweeps)}{', '.join(endings)}, got {out.name!r}")
    solution = value_iteration(model, gamma)

    if model.states > _MOST_PRINTED:
        print(f"{model.states:,} states are too many to print; --out draws them.")
    else:
        _print_solution(env, solution)
    _print_start(env, solution, gamma)
    if out:
        env.reset(seed=0)
        out.parent.mkdir(parents=True, exist_ok=True)
        if sweeps:
            _save_sweeps(env, solution, gamma, out)
        else:
            env.overlay(policy=solution.policy, **{"q": solution.q} if show_q else {"values": solution.values})
            save_picture(out, env.render(), extension=out.suffix.lower() or ".png")
        print(f"Saved {out}")
