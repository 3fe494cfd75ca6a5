"""Shares a kernel's work between threads that stay in compiled code, so that none of them waits for the GIL.

They meet at a *board* of words. The caller posts a job there, as runs of blocks for each seat, and takes seat 0.
Each thread does its own seat's runs, whose envs are still in its core's cache, and then any that others have left.
The caller returns only when all are done, so Ctrl-C never finds a helper at work.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rl_envs.compiler.atomics import add_to, exchange, give_way, look_at
from rl_envs.compiler.calls import raise_any, try_kernel
from rl_envs.compiler.jit import COMPILING, address_of, compile_for, rule
from rl_envs.compiler.layout import BLOCK, Array, Ints
from rl_envs.engine.threads import Team, pool

_APART = 16  # Words that different threads write stand this far apart, so that they share no cache line.
_KERNEL, _RECORD, _JOB, _ENVS, _SEATS, _RUNS_EACH, _REFUSED, _ERROR = range(8)
_UNFINISHED, _FIRST_SEAT = _APART, 2 * _APART
# A seat's words: its runs that no one has taken, and whether a helper is there or on its way.
_LEFT, _CALLED = range(2)

_SHORTEST_RUN, _MOST_RUNS_EACH = 4, 32  # The first is in blocks.
_PATIENCE = 1000  # A helper looks for the next job this many times, a fraction of a millisecond, before it sleeps.


@rule
def _seat(number: int) -> int:
    return _FIRST_SEAT + _APART * number


@rule
def _do_run(board: Ints, run: int) -> None:
    envs, runs = board[_ENVS], board[_SEATS] * board[_RUNS_EACH]
    blocks = (envs + BLOCK - 1) // BLOCK
    first, end = run * blocks // runs * BLOCK, min((run + 1) * blocks // runs * BLOCK, envs)
    refused, error = try_kernel(board[_KERNEL], board[_RECORD], board[_JOB], first, end)
    if error:
        exchange(board, _ERROR, error)
    elif refused >= 0:
        exchange(board, _REFUSED, refused)


@rule
def _take_runs(board: Ints, own: int) -> None:
    done = 0
    for other in range(board[_SEATS]):
        seat = (own + other) % board[_SEATS]
        while look_at(board, _seat(seat) + _LEFT) > 0:
            left = add_to(board, _seat(seat) + _LEFT, -1)
            if left > 0:  # If not, another thread was quicker.
                _do_run(board, (seat + 1) * board[_RUNS_EACH] - left)
                done += 1
    add_to(board, _UNFINISHED, -done)


def _lead(board: Ints, job: int) -> int:
    board[_JOB], board[_REFUSED], board[_ERROR] = job, -1, 0
    exchange(board, _UNFINISHED, board[_SEATS] * board[_RUNS_EACH])
    for seat in range(board[_SEATS]):
        exchange(board, _seat(seat) + _LEFT, board[_RUNS_EACH])
    _take_runs(board, 0)
    while look_at(board, _UNFINISHED):
        give_way()
    raise_any(board[_ERROR])
    return int(board[_REFUSED])


def _help(board: Ints, seat: int) -> None:
    looks = 0
    while looks < _PATIENCE:
        looks += 1
        if look_at(board, _seat(seat) + _LEFT) > 0:
            _take_runs(board, seat)
            looks = 0
        else:
            give_way()
    exchange(board, _seat(seat) + _CALLED, 0)


class Crew(Team):
    seconds_worth_a_helper = 80e-6

    def __init__(self, envs: int, threads: int | None) -> None:
        self._envs = envs
        super().__init__(math.ceil(envs / BLOCK), threads if COMPILING else 1)  # Plain Python holds the GIL.

    def _take(self, threads: int) -> None:
        super()._take(threads)
        if self.threads > 1:
            self._board = np.zeros(_seat(self.threads), np.int64)
            runs_each = np.clip(self._pieces // self.threads // _SHORTEST_RUN, 1, _MOST_RUNS_EACH)
            self._board[[_ENVS, _SEATS, _RUNS_EACH]] = self._envs, self.threads, runs_each
            self._called = self._board[_FIRST_SEAT + _CALLED :: _APART].data
            self._lead, self._help = (compile_for(each, Array("int64"), int) for each in (_lead, _help))
            self._kernel: Any = None

    def run(self, kernel: Callable[..., int], record: int, job: int) -> int:
        """As `kernel(record, job, 0, envs)`, but the env that it refuses may not be the first such."""
        if self.threads == 1:
            return kernel(record, job, 0, self._envs)
        if kernel is not self._kernel:
            self._board[[_KERNEL, _RECORD]] = address_of(kernel), record
            self._kernel = kernel
        for seat in range(1, self.threads):
            if self._called[seat] != pool.generation:  # After a fork, the helpers that were called are gone.
                self._called[seat] = pool.generation
                pool.call(functools.partial(self._help, self._board, seat), self.threads - 1)
        return int(self._lead(self._board, job))
