"""Plays each submission on the same seeds, and gives a row of the grade sheet for each."""

import os
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from rl_envs.grading.submission import Failure, Limits, Submission
from rl_envs.yardstick import EndlessEpisode, Evaluation, score


class Grade(NamedTuple):
    file: Path
    status: str  # "ok", or what went wrong: "error", "exit", "timeout", "memory", "bad action" or "missing".
    result: Evaluation | None
    seconds: float
    message: str = ""


def _core_keeper(jobs: int) -> Callable[[], None] | None:
    """Keeps each job and its submissions on one core, where they take turns far quicker and cannot slow the others."""
    if sys.platform != "linux" or jobs != len(cores := os.sched_getaffinity(0)):
        return None
    return lambda: os.sched_setaffinity(0, {cores.pop()})


def grades(
    files: Sequence[Path],
    make_env: Callable[[], gymnasium.Env[Any, Any]],
    episodes: int,
    seed: int,
    limits: Limits,
    jobs: int,
) -> Generator[Grade]:
    """In the order of the files, `jobs` at a time. Closing it ends the submissions that are still running."""
    cancelled, making = threading.Event(), threading.Lock()

    def grade(file: Path) -> Grade:
        with making:
            env = make_env()
        submission = Submission(file, limits, cancelled)
        try:
            with env, submission:
                result = score(env, submission, episodes, seed)
            return Grade(file, "ok", result, submission.seconds)
        except Failure as failure:
            return Grade(file, failure.status, None, submission.seconds, str(failure))
        except EndlessEpisode as error:
            return Grade(file, "timeout", None, submission.seconds, str(error))
        except (ValueError, FloatingPointError) as error:  # The env has refused an action.
            return Grade(file, "bad action", None, submission.seconds, str(error))

    pool = ThreadPoolExecutor(jobs, initializer=_core_keeper(jobs))
    try:
        yield from pool.map(grade, files)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
