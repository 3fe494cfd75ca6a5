"""The helper threads, and how many of them a batch should use. Unlike OpenMP's, they survive fork.

Ctrl-C can strike between any two lines here. So this uses only queues and locks that are written in C, which it
cannot leave half changed, and not `concurrent.futures`.
"""

import collections
import functools
import math
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable

Work = Callable[[int, int], object]
"""Does something to the envs from a first one up to an end."""

_TRIAL_STEPS = 4


class _Pool:
    def __init__(self) -> None:
        self.generation = 0
        self.empty()

    def empty(self) -> None:
        self._calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._size = 0
        self.generation += 1

    def call(self, task: Callable[[], object], helpers: int) -> None:
        """Has a helper do the task, and sees that there are at least this many."""
        while self._size < helpers:
            threading.Thread(target=self._serve, name="rl-envs", daemon=True).start()
            self._size += 1
        self._calls.put(task)

    def _serve(self) -> None:
        while True:
            self._calls.get()()


pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.empty)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Team:
    """Unless told how many threads to use, it times the first steps on one, and then decides."""

    seconds_worth_a_helper: float

    def __init__(self, pieces: int, threads: int | None) -> None:
        self._pieces, self._fastest = pieces, math.inf
        self._trials = _TRIAL_STEPS if threads is None and pieces > 1 else 0
        self._take(threads or 1)

    def _take(self, threads: int) -> None:
        self.threads = min(threads, self._pieces)
        self.needed = self.threads > 1 or self._trials > 0

    def timed[T](self, step: Callable[[], T]) -> T:
        began = time.perf_counter()
        result = step()
        if self._trials:
            self._trials -= 1
            self._fastest = min(self._fastest, time.perf_counter() - began)
            if not self._trials:
                self._take(min(cores(), 1 + int(self._fastest / self.seconds_worth_a_helper)))
        return result


class _Job:
    """Threads take runs of envs until none is left, so a slow core does less of the work."""

    def __init__(self, work: Work, runs: Iterable[tuple[int, int]], helpers: int, memory: object) -> None:
        self._work, self._memory = work, memory  # Holding the memory keeps it alive while a helper writes to it.
        self._runs = collections.deque(runs)
        self.seats = [threading.Lock() for _ in range(helpers)]  # A helper holds one while it works.
        self.errors: list[Exception] = []

    def take_runs(self) -> None:
        while True:
            try:
                first, end = self._runs.popleft()
            except IndexError:
                return
            self._work(first, end)

    def help(self, seat: int) -> None:
        with self.seats[seat]:
            try:
                self.take_runs()
            except Exception as error:
                self.errors.append(error)

    def stop(self) -> None:
        """Returns once no helper is working, and none can start."""
        self._runs.clear()
        for seat in self.seats:
            with seat:
                pass


class Shares(Team):
    """Shares out work that is done from Python, and that lets go of the GIL for most of its time."""

    seconds_worth_a_helper = 160e-6  # Waking one takes about a third of this.
    _LONGEST_RUN = 64
    _job: _Job | None = None

    def share(self, work: Work, memory: object) -> None:
        """`memory` owns all that `work` reads and writes."""
        envs, helpers = self._pieces, self.threads - 1
        size = min(math.ceil(envs / self.threads), self._LONGEST_RUN if helpers else envs)
        runs = [(first, min(first + size, envs)) for first in range(0, envs, size)]
        job = self._job = _Job(work, runs, helpers, memory)
        try:
            for seat in range(helpers):
                pool.call(functools.partial(job.help, seat), helpers)
            job.take_runs()
        finally:
            self.settle()
        if job.errors:
            raise job.errors[0]

    def settle(self) -> None:
        """Waits for the helpers. Ctrl-C can cut the wait short, so call it again before touching their memory."""
        if self._job:
            self._job.stop()
            self._job = None
