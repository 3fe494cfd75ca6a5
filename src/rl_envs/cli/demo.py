"""`rl-envs demo`: the experts at work, or a trained policy."""

import itertools
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
from rich.console import Console
from rich.progress import track
from rich.table import Column, Table

import rl_envs
from rl_envs.catalog import CATALOG, Entry
from rl_envs.cli.choices import Choice, make
from rl_envs.drawing.window import has_display
from rl_envs.recording import play_episode, save_gif

TOUR_SECONDS, SECONDS, EPISODES = 2.5, 20.0, 20
TOUR_PROCESSES = min(os.process_cpu_count() or 1, 4)  # Each holds a compiler, which takes some hundreds of MB.

type Scores = tuple[str, str, str]  # An id's name, the player's return and the expert's.

_console = partial(Console, markup=False, highlight=False, emoji=False)


def _folder(out: Path | None) -> Path | None:
    """Where to save GIFs, or None to show a window."""
    return out or (None if has_display() else Path("out"))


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


def _scores(entry: Choice, options: dict[str, Any], seed: int, trained: Any) -> Scores:
    batch = gymnasium.make_vec(entry.id, EPISODES, **options)
    batch.action_space.seed(seed)
    result = rl_envs.evaluate(batch, trained or (lambda _: batch.action_space.sample()), EPISODES, seed)
    batch.close()
    return entry.name, f"{result.mean:z.2f}", "none" if result.expert_mean is None else f"{result.expert_mean:z.2f}"


def _print_scores(rows: list[Scores], player: str) -> None:
    table = Table("id", *(Column(f"{who} return", justify="right") for who in (player, "expert")))
    for row in rows:
        table.add_row(*row)
    _console().print(table)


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


def demo(entry: Choice, options: dict[str, Any], out: Path | None, seed: int, trained: Any = None) -> None:
    out, is_drawn = _folder(out), make(entry, options).unwrapped.world.has_view
    if is_drawn:
        _show(entry, options, out, seed, None, trained)
    _print_scores([_scores(entry, options, seed, trained)], "policy" if trained else "random")
    if not is_drawn:
        _console().print("This world has no view, so there is nothing to watch.")
    elif out:
        _console().print(f"Saved a GIF in {out.resolve()}", soft_wrap=True)


def _end_with_the_tour() -> None:
    """A helper process leaves Ctrl-C to the tour's own process, and stops if that one is killed."""
    tour_process: Any = multiprocessing.parent_process()

    def stop_after_it() -> None:
        tour_process.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=stop_after_it, daemon=True).start()


def _prepare(entries: list[Entry], options: dict[str, Any], out: Path | None, seed: int) -> list[Scores]:
    """The slow part of the tour, which needs no window: compiling, scoring, and saving any GIFs."""
    for entry in entries:
        make(entry, options).close()  # Checks what the user set.
        if out:
            _show(entry, options, out, seed, TOUR_SECONDS, None)
    return [_scores(entry, options, seed, None) for entry in entries]


def tour(options: dict[str, Any], out: Path | None, seed: int) -> None:
    """Other processes compile the coming worlds while this one shows those that are ready."""
    out, entries = _folder(out), [entry for entry in CATALOG if entry.available]
    if len(entries) < len(CATALOG):
        _console().print(
            "PyBullet is not installed, so its ids are passed over; the drones' Fast twins are the same tasks."
        )
    # Worlds in one module often share their machine code, so one process takes them all.
    groups = [list(group) for _, group in itertools.groupby(entries, lambda entry: entry.world.partition(":")[0])]
    pool, rows = ProcessPoolExecutor(TOUR_PROCESSES, initializer=_end_with_the_tour), []
    try:
        ready = itertools.chain.from_iterable(pool.map(partial(_prepare, options=options, out=out, seed=seed), groups))
        note = "Running (a world compiles on first use)"
        for entry, scores in track(zip(entries, ready, strict=True), note, len(entries), console=_console()):
            rows.append(scores)
            if not out and _show(entry, options, None, seed, TOUR_SECONDS, None):
                break
    finally:
        pool.terminate_workers()
    _print_scores(rows, "random")
    if out:
        _console().print(f"Saved the GIFs in {out.resolve()}", soft_wrap=True)
