"""The subcommands, and one line for any mistake. Each imports its work when run, so that `list` is quick."""

import codecs
import io
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import gymnasium
import typer
from rich.console import Console
from rich.table import Table

from rl_envs.catalog import CATALOG
from rl_envs.cli.choices import find, make, read_settings
from rl_envs.compiler.errors import RuleError

app = typer.Typer(help="The worlds that RL courses teach with.", add_completion=False, pretty_exceptions_enable=False)

_PLAIN = {"−": "-", "–": "-", "×": "x", "·": ".", "²": "2", "±": "+-", "→": ">", "λ": "r", "ω": "w", "½": "1/2"}
_MISTAKES = ValueError, OSError, MemoryError, FloatingPointError, NotImplementedError, gymnasium.error.Error

Id = Annotated[str, typer.Argument(help="An id from `rl-envs list`, such as Cliff-v0, or module:Id for your own.")]
OptionalId = Annotated[str | None, typer.Argument(help="An id, such as Cliff-v0. Without one: all of them.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An option of the world. Repeatable.")
]


@app.command("list")
def list_worlds(id: OptionalId = None, settings: Settings = None) -> None:
    """List the worlds, or one world's spaces and options."""
    console, options = Console(markup=False, highlight=False, emoji=False), read_settings(settings)
    if id is None:
        if options:
            raise ValueError("--set needs an id")
        table = Table("id", "step limit", "task")
        for entry in CATALOG:
            note = "" if entry.available else " (needs PyBullet)"
            table.add_row(entry.id, str(entry.step_limit or "its own"), entry.summary + note)
    else:
        env = make(find(id), options).unwrapped
        console.print(f"observation: {env.observation_space}\nactions: {', '.join(env.action_names)}")
        table = Table("option", "value", "meaning")
        for name, field in env.world.declared().items():
            table.add_row(name, repr(options.get(name, field.default)), field.metadata["doc"])
    console.print(table)


@app.command()
def demo(
    id: OptionalId = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save GIFs here instead of opening a window.")] = None,
    seed: int = 0,
    policy: Annotated[Path | None, typer.Option(metavar="FILE", help="Watch this trained policy instead.")] = None,
    settings: Settings = None,
) -> None:
    """Watch a world's expert, or tour them all. With no display, save GIFs."""
    from rl_envs.cli import demo

    entry, options = find(id) if id else None, read_settings(settings)
    if policy is not None:
        demo.demo_policy(policy, entry, options, out, seed)
    elif entry is not None:
        demo.demo(entry, options, out, seed)
    else:
        demo.tour(options, out, seed)


@app.command()
def train(
    id: Id,
    algo: Annotated[str | None, typer.Option(help="ppo, a2c or dqn. By default, the one tuned for the world.")] = None,
    seed: int = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, a new folder in out/.")] = None,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from this trained policy.")] = None,
    learning: Annotated[
        list[str] | None, typer.Option("--with", metavar="NAME=VALUE", help="A setting of the learner. Repeatable.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="cuda to train on a GPU.")] = None,
    settings: Settings = None,
) -> None:
    """Train a policy, score it, and save it with its learning curve and a GIF."""
    entry, options, learner_settings = find(id), read_settings(settings), read_settings(learning, "--with")
    from rl_envs.cli import train

    train.train(entry, options, algo, learner_settings, seed, start, out, device)


@app.command()
def solve(
    id: Id,
    gamma: float = 0.99,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the picture here.")] = None,
    q: Annotated[bool, typer.Option("--q", help="Draw Q instead of the values.")] = False,
    sweeps: Annotated[bool, typer.Option("--sweeps", help="Save value iteration's sweeps as a GIF.")] = False,
    settings: Settings = None,
) -> None:
    """Print a finite world's optimal values and policy."""
    from rl_envs.cli import solve

    solve.solve(find(id), read_settings(settings), gamma, out, q, sweeps)


@app.command()
def grade(
    id: Id,
    files: Annotated[list[Path], typer.Argument(help="Python files, each with a function policy(observation).")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, a new grades.csv.")] = None,
    episodes: int = 20,
    seed: int = 0,
    seconds: Annotated[float, typer.Option(help="The time that each file may take, over all episodes.")] = 10,
    memory: Annotated[float, typer.Option(metavar="MB", help="The memory that each file may use.")] = 1000,
    jobs: Annotated[int | None, typer.Option(help="Files at a time. By default, one for each core.")] = None,
    settings: Settings = None,
) -> None:
    """Score submitted policies on the same seeds, and save a CSV. It runs them as programs, and is not a sandbox."""
    from rl_envs.cli import grade
    from rl_envs.grading.submission import Limits

    grade.grade(find(id), files, read_settings(settings), out, episodes, seed, Limits(seconds, memory), jobs)


@app.command()
def play(id: Id, seed: int | None = None, settings: Settings = None) -> None:
    """Play a world by keyboard."""
    from rl_envs.cli import play

    play.play(find(id), read_settings(settings), seed)


def _spell_plainly(error: Any) -> tuple[str, int]:
    """Replaces the characters that an output cannot take if it is not UTF-8, such as a pipe on Windows."""
    return "".join(_PLAIN.get(mark, "?") for mark in error.object[error.start : error.end]), error.end


def main() -> None:
    codecs.register_error("rl-envs", _spell_plainly)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="rl-envs")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print("rl-envs: warning:", message, file=sys.stderr)
            status = app(sys.argv[1:] or ["--help"], prog_name="rl-envs", standalone_mode=False)
        sys.exit(status)
    except Exception as error:
        usage = getattr(error, "format_message", None)  # Typer's own errors.
        lacks_torch = isinstance(error, ModuleNotFoundError) and error.name == "torch"
        if not (usage or lacks_torch or isinstance(error, _MISTAKES)):
            raise
        text = usage() if usage else str(error)
        # A mistake in the user's own world keeps its place and its line of code.
        print("rl-envs:", text if isinstance(error, RuleError) else " ".join(text.split()), file=sys.stderr)
        sys.exit(2)
