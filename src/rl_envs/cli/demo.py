"""`rl-envs demo`: the experts at work, or a trained policy."""

from pathlib import Path
from typing import Any

import gymnasium
from rich.console import Console
from rich.progress import track
from rich.table import Column, Table

import rl_envs
from rl_envs.catalog import CATALOG
from rl_envs.cli.choices import Choice, make
from rl_envs.drawing.window import has_display
from rl_envs.recording import play_episode, save_gif

TOUR_SECONDS, SECONDS, EPISODES = 5.0, 20.0, 20


def _expert_or_chance(env: Any, seed: int) -> Any:
    try:
        return rl_envs.expert(env)
    except NotImplementedError:
        env.action_space.seed(seed)
        return lambda _: env.action_space.sample()


def _show(
    entry: Choice, options: dict[str, Any], out: Path | None, seed: int, seconds: float | None, trained: Any
) -> bool:
    """Returns whether the user closed the window."""
    with make(entry, options, "rgb_array" if out else "human") as env:
        policy = trained or _expert_or_chance(env, seed)
        if out:
            out.mkdir(parents=True, exist_ok=True)
            save_gif(env, policy, out / f"{entry.name}.gif", seed, seconds or SECONDS)
        else:
            rate = env.metadata["render_fps"]
            play_episode(env, policy, seed, lambda step: seconds is not None and step >= seconds * rate)
        return bool(env.unwrapped.window_closed)


def _scores(entry: Choice, options: dict[str, Any], seed: int, trained: Any) -> tuple[str, str]:
    batch = gymnasium.make_vec(entry.id, EPISODES, **options)
    batch.action_space.seed(seed)
    result = rl_envs.evaluate(batch, trained or (lambda _: batch.action_space.sample()), EPISODES, seed)
    batch.close()
    return f"{result.mean:z.2f}", "none" if result.expert_mean is None else f"{result.expert_mean:z.2f}"


def demo_policy(file: Path, entry: Choice | None, options: dict[str, Any], out: Path | None, seed: int) -> None:
    """On its own world or that world's twin, the policy's own options hold unless others are set."""
    from rl_envs.deep import load, tuned

    trained = load(file)
    # A file must not choose a module to import, so only our own ids are taken from it.
    entry = entry or next((entry for entry in CATALOG if entry.id == trained.id), None)
    if entry is None:
        raise ValueError(f"{file} is for {trained.id!r}, which is not one of ours; name the world, as module:Id")
    if tuned.twin_for(entry.id) == tuned.twin_for(str(trained.id)):
        options = trained.options | options
    with make(entry, options) as env:
        trained.policy.playing(env)
    demo(entry, options, out, seed, trained.policy)


def demo(entry: Choice | None, options: dict[str, Any], out: Path | None, seed: int, trained: Any = None) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    out = out or (None if has_display() else Path("out"))
    is_drawn = entry is None or make(entry, options).unwrapped.world.has_view
    entries: list[Choice] = [entry] if entry else [entry for entry in CATALOG if entry.available]
    if not entry and len(entries) < len(CATALOG):
        console.print(
            "PyBullet is not installed, so its ids are passed over; the drones' Fast twins are the same tasks."
        )
    players = "policy" if trained else "random", "expert"
    table = Table("id", *(Column(f"{player} return", justify="right") for player in players))
    note = "Running (a world compiles on first use)"
    for each in entries if entry else track(entries, note, console=console):
        closed = is_drawn and _show(each, options, out, seed, None if entry else TOUR_SECONDS, trained)
        table.add_row(each.name, *_scores(each, options, seed, trained))
        if closed:
            break
    console.print(table)
    if not is_drawn:
        console.print("This world has no view, so there is nothing to watch.")
    elif out:
        console.print(f"Saved {'a GIF' if entry else 'the GIFs'} in {out.resolve()}", soft_wrap=True)
