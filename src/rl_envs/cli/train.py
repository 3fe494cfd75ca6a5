"""`rl-envs train`: learns a policy with `rl_envs.deep`, scores it, and saves it with its curve and a GIF."""

import contextlib
import itertools
import math
import tempfile
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

import rl_envs
from rl_envs import deep
from rl_envs.cli.choices import Choice, make
from rl_envs.deep import tuned
from rl_envs.deep.settings import SETTINGS
from rl_envs.recording import save_gif
from rl_envs.spec.checks import OneOf, refuse_unknown_keys
from rl_envs.spec.declarations import ENV_KEYWORDS

EPISODES, EPISODES_ON_PYBULLET, GIF_SECONDS = 100, 20, 10.0


def train(
    entry: Choice,
    options: dict[str, Any],
    algorithm: str | None,
    settings: dict[str, Any],
    seed: int,
    start: Path | None,
    out: Path | None,
    device: str | None,
) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    algorithm = OneOf(tuple(SETTINGS))("algorithm", algorithm or tuned.usual_algorithm(entry.id))
    refuse_unknown_keys("--with", settings, SETTINGS[algorithm].declared())
    with make(entry, options) as env:
        has_view = env.unwrapped.world.has_view
    out = _folder_for(entry, out)
    world_options = {name: value for name, value in options.items() if name not in ENV_KEYWORDS}

    columns = TextColumn(algorithm.upper()), BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as progress:
        bar = progress.add_task("starting (a world compiles on first use)", total=None)

        def show(so_far: deep.Trained) -> None:
            returns = so_far.curve.returns[~np.isnan(so_far.curve.returns)]
            text = f"{so_far.curve.steps[-1]:,} steps" + "".join(f", return {last:z.2f}" for last in returns[-1:])
            progress.update(bar, description=text, completed=so_far.curve.steps[-1], total=so_far.settings["steps"])

        learner, first = getattr(deep, algorithm), deep.load(start) if start else None
        trained = learner(
            entry.id, seed=seed, options=world_options, start=first, on_progress=show, device=device, **settings
        )
    out.mkdir(parents=True, exist_ok=True)
    trained.save(out / "policy.npz")
    save_curve(trained, out)
    console.print(f"{algorithm.upper()} took {trained.curve.steps[-1]:,} steps in {trained.curve.seconds[-1]:.1f} s.")

    episodes = EPISODES_ON_PYBULLET if entry.needs_pybullet else EPISODES
    with contextlib.closing(gymnasium.make_vec(entry.id, episodes, **world_options)) as batch:
        console.print(f"On {entry.name}: {rl_envs.evaluate(batch, trained.policy, episodes)}")
    if has_view:  # PyBullet would take longer to draw the film than the policy took to learn.
        with gymnasium.make(tuned.twin_for(entry.id, options), render_mode="rgb_array", **options) as env:
            save_gif(env, trained.policy, out / "policy.gif", seconds=GIF_SECONDS)
    console.print(f"Saved policy.npz, curve.csv, curve.png{', policy.gif' * has_view} in {out.resolve()}")


def _folder_for(entry: Choice, out: Path | None) -> Path:
    """Where to save: by default a new folder, so that no policy is lost. It is made only after training."""
    numbered = (Path("out", f"{entry.name}-{number}") for number in itertools.count(1))
    folder = out.expanduser() if out else next(path for path in numbered if not path.exists())
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(f"cannot save in {folder}: {error.strerror}") from None
    return folder


def save_curve(trained: deep.Trained, folder: Path) -> None:
    from matplotlib.figure import Figure  # It is slow to import, so training does not wait for it.

    points = [point for point in zip(*trained.curve, strict=True) if not math.isnan(point[2])]
    steps, _, returns = (table := np.reshape(points, (-1, 3))).T
    np.savetxt(folder / "curve.csv", table, ("%d", "%.3f", "%.6g"), ",", header="steps,seconds,return", comments="")
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(steps / 1000, returns, marker=".")
    axes.set(xlabel="thousand steps", ylabel="mean return of the training episodes", xlim=(0, None))
    axes.set_title(f"{trained.algorithm.upper()} on {trained.id}", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(folder / "curve.png", dpi=120)
