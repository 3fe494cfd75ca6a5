"""Shares a batch between threads. The kernel releases the GIL, and these threads, unlike OpenMP's, survive fork.

Ctrl-C can strike between any two lines here. So this uses only queues and locks that are written in C, which it
cannot leave half changed, and not `concurrent.futures`.
"""

from __future__ import annotations

import collections
import math
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable

from rl_envs.compiler.layout import BLOCK

Work = Callable[[int, int], object]
"""Does something to the envs from a first one up to an end."""

_TRIAL_STEPS = 4
_LONGEST_RUN = 64  # Blocks
_SECONDS_WORTH_A_HELPER = 160e-6  # Waking one takes about a third of this.


class _Job:
    """Threads take runs of whole blocks until none is left, so a slow core does less of the work."""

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


class _Pool:
    def __init__(self) -> None:
        self.empty()

    def empty(self) -> None:
        self._calls: queue.SimpleQueue[tuple[_Job, int]] = queue.SimpleQueue()
        self._size = 0

    def call_to(self, job: _Job) -> None:
        for seat in range(len(job.seats)):
            if seat >= self._size:
                threading.Thread(target=self._serve, name="rl-envs", daemon=True).start()
                self._size += 1
            self._calls.put((job, seat))

    def _serve(self) -> None:
        while True:
            _Job.help(*self._calls.get())


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.empty)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Shares:
    """Unless told how many threads to use, it times the first steps and then decides."""

    def __init__(self, envs: int, threads: int | None, block: int = BLOCK) -> None:
        self._envs, self._block = envs, block
        self._trials = _TRIAL_STEPS if threads is None else 0
        self._fastest = math.inf
        self.job: _Job | None = None
        self._divide(threads or 1)

    def _divide(self, threads: int) -> None:
        blocks = math.ceil(self._envs / self._block)
        self._helpers = min(threads, blocks) - 1
        size = min(math.ceil(blocks / threads), _LONGEST_RUN if self._helpers else blocks) * self._block
        self._runs = [(first, min(first + size, self._envs)) for first in range(0, self._envs, size)]
        self.threaded = self._helpers > 0
        self.needed = self.threaded or self._trials > 0

    def share(self, work: Work, memory: object) -> None:
        """`memory` owns all that `work` reads and writes."""
        job = self.job = _Job(work, self._runs, self._helpers, memory)
        try:
            _pool.call_to(job)
            job.take_runs()
        finally:
            self.settle()
        if job.errors:
            raise job.errors[0]

    def settle(self) -> None:
        """Waits for the helpers. Ctrl-C can cut the wait short, so call it again before touching their memory."""
        if self.job:
            self.job.stop()
            self.job = None

    def step(self, work: Work, memory: object) -> None:
        began = time.perf_counter()
        self.share(work, memory)
        if self._trials:
            self._trials -= 1
            self._fastest = min(self._fastest, time.perf_counter() - began)
            if not self._trials:
                self._divide(min(cores(), 1 + int(self._fastest / _SECONDS_WORTH_A_HELPER)))
