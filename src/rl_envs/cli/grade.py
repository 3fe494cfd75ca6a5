"""`rl-envs grade`: a CSV with a row for each submitted policy."""

import collections
import contextlib
import csv
import itertools
import math
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from rl_envs.cli.choices import Choice, make
from rl_envs.engine.threads import cores
from rl_envs.grading.grades import Grade, grades
from rl_envs.grading.submission import Limits
from rl_envs.spec.checks import COUNT, POSITIVE, Number
from rl_envs.yardstick import score_of_expert

NOT_A_SANDBOX = "This is not a sandbox: each file runs as a program, with your access to files and the network."
_LONGEST_TEXT = 1000


def as_text(text: object) -> str:
    """On one line, with nothing that a terminal would obey, and so that a spreadsheet never takes it for a formula."""
    line = "".join(mark if mark.isprintable() else " " for mark in str(text)[:_LONGEST_TEXT])
    return "'" + line if line.lstrip().startswith(tuple("=+-@＝＋－＠")) else line


def _number(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else f"{value:z.6g}"


def _row(grade: Grade, expert_mean: float | None, averaged: tuple[str, ...]) -> dict[str, str]:
    result = grade.result
    return {
        "file": as_text(grade.file),
        "status": grade.status,
        **{name: _number(getattr(result, name, None)) for name in ("mean", "standard_error", "success_rate")},
        **{f"mean_{name}": _number(result.means[name] if result else None) for name in averaged},
        "expert_mean": _number(expert_mean),
        "seconds": f"{grade.seconds:.2f}",
        "error": as_text(grade.message),
    }


def _sheet_for(out: Path | None, files: list[Path]) -> Path:
    """The CSV file to write. By default it is a new one, so that no earlier grades are lost."""
    if out is None:
        names = itertools.chain(["grades.csv"], (f"grades-{number}.csv" for number in itertools.count(2)))
        return next(path for path in map(Path, names) if not path.exists())
    if out.suffix.lower() == ".py" or out.expanduser().resolve() in {file.resolve() for file in files}:
        raise ValueError(f"--out {out} would overwrite a submission; name a CSV file")
    return out.expanduser()


@contextlib.contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """Python's usual answer to SIGTERM runs no clean-up, and would leave the submissions running."""
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def grade(
    entry: Choice,
    files: list[Path],
    options: dict[str, Any],
    out: Path | None,
    episodes: int,
    seed: int,
    limits: Limits,
    jobs: int | None,
) -> None:
    console, out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True), _sheet_for(out, files)
    limits = Limits(POSITIVE("--seconds", limits.seconds), POSITIVE("--memory", limits.megabytes))
    jobs = Number(1, 1024, whole=True)("--jobs", cores() if jobs is None else jobs)
    with make(entry, options) as env:
        expert_mean = score_of_expert(env, COUNT("--episodes", episodes), Number(0, 2**63, True)("--seed", seed))
        averaged = env.unwrapped.world.averaged
    console.print(NOT_A_SANDBOX)
    out.parent.mkdir(parents=True, exist_ok=True)
    graded = grades(files, lambda: make(entry, options), episodes, seed, limits, jobs)
    counts: collections.Counter[str] = collections.Counter()
    # The mark at the start of the file tells Excel that it is UTF-8.
    with (
        out.open("w", newline="", encoding="utf-8-sig") as sheet,
        _unwinding_when_terminated(),
        contextlib.closing(graded),
    ):
        writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
        for each in track(graded, "Grading", len(files), console=console, transient=True):
            row = _row(each, expert_mean, averaged)
            writer.writerows([row.values()] if counts else [row.keys(), row.values()])
            sheet.flush()
            counts[each.status] += 1
            console.print(f"{row['file']}: {each.result or each.status + ': ' + row['error']}")
    if expert_mean is not None:
        console.print(f"The expert gets {expert_mean:z.2f}.")
    console.print(f"Saved {out.resolve()}: {', '.join(f'{count} {status}' for status, count in counts.most_common())}")
