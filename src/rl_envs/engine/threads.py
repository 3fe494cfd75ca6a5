"""Shares a batch between threads. The kernel releases the GIL, and these threads, unlike OpenMP's, survive fork."""

from __future__ import annotations

import functools
import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from rl_envs.engine.layout import BLOCK

_TRIAL_STEPS = 4
_LONGEST_RUN = 64  # Blocks
_SECONDS_WORTH_A_THREAD = 150e-6  # Waking one takes about a third of this.


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="rl-envs")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Shares:
    """Threads take runs of whole blocks until none is left, so a slow core does less of the work.

    Unless told how many threads to use, it times the first steps and then decides.
    """

    def __init__(self, lanes: int, threads: int | None) -> None:
        self._lanes = lanes
        self._trials = _TRIAL_STEPS if threads is None else 0
        self._fastest = math.inf
        self._divide(threads or 1)

    def _divide(self, threads: int) -> None:
        blocks = math.ceil(self._lanes / BLOCK)
        self._helpers = min(threads, blocks) - 1
        size = min(math.ceil(blocks / threads), _LONGEST_RUN if self._helpers else blocks) * BLOCK
        self._runs = [(first, min(first + size, self._lanes)) for first in range(0, self._lanes, size)]
        self.threaded = self._helpers > 0
        self.needed = self.threaded or self._trials > 0

    def share(self, work: Callable[[int, int], object]) -> None:
        runs = iter(self._runs)

        def take_runs() -> None:
            for first, end in runs:
                work(first, end)

        helpers = [_pool().submit(take_runs) for _ in range(self._helpers)]
        try:
            take_runs()
        finally:  # Even on Ctrl-C: they write to arrays that the caller is about to drop.
            for helper in helpers:
                if not helper.cancel():
                    helper.result()

    def step(self, work: Callable[[int, int], object]) -> None:
        began = time.perf_counter()
        self.share(work)
        if self._trials:
            self._trials -= 1
            self._fastest = min(self._fastest, time.perf_counter() - began)
            if not self._trials:
                self._divide(max(1, min(_cores(), int(self._fastest / _SECONDS_WORTH_A_THREAD))))
