"""A submitted file as a policy, under limits of time and memory. It guards against accidents, and is not a sandbox."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple, Self

import psutil

from rl_envs.grading import player

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LONGEST_REPLY = 100_000  # Bytes.
_BETWEEN_LOOKS = 0.05  # Seconds.


class Limits(NamedTuple):
    seconds: float  # That the grader may wait for a submission, in all. The env's own time does not count.
    megabytes: float  # That its processes may hold.


class Failure(Exception):
    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


class Submission:
    """Inside a `with` block it can be called on an observation. Whatever goes wrong is raised as a `Failure`."""

    def __init__(self, path: Path, limits: Limits, cancelled: threading.Event) -> None:
        self._path, self._limits, self._cancelled = path.absolute(), limits, cancelled
        self._clock: tuple[float, float | None] = 0.0, None  # The time waited, and since when we are waiting again.
        self._broken_limit: Failure | None = None
        self._children: set[Any] = set()
        self._done = threading.Event()

    @property
    def seconds(self) -> float:
        waited, since = self._clock
        return waited if since is None else waited + time.monotonic() - since

    def __enter__(self) -> Self:
        if not os.path.isfile(self._path):
            raise Failure("missing", "there is no such file")
        self._process: Any = psutil.Popen(
            [sys.executable, "-P", player.__file__, self._path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._path.parent,  # So that it finds the weights that were handed in with it.
            env=os.environ | _ONE_THREAD | {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0"},
            start_new_session=True,
        )
        self._observations, self._replies = self._process.stdin, self._process.stdout
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __call__(self, observation: Any) -> Any:
        process = self._process
        self._clock = self._clock[0], time.monotonic()
        with contextlib.suppress(OSError):  # If it has ended, it may still have said why.
            self._observations.write(player.packed(observation))
            self._observations.flush()
        line = self._replies.readline(_LONGEST_REPLY)
        if not line:
            process.wait()
        self._clock = self.seconds, None
        if self._broken_limit:
            raise self._broken_limit
        if not line:
            code = int(process.returncode)
            raise Failure("exit", f"it was ended by signal {-code}" if code < 0 else f"it exited with status {code}")
        try:
            if not line.startswith(b"{"):
                return int(line)
            reply = json.loads(line)  # Never pickle, which would let it run code here.
            if "action" in reply:
                return reply["action"]
            status = next(known for known in ("error", "exit", "memory") if known == reply["status"])
            raise Failure(status, str(reply["message"]))
        except ValueError, TypeError, LookupError, RecursionError, StopIteration:
            raise Failure("bad action", "its answer is too long, or cannot be read") from None

    def _watch(self) -> None:
        seconds, megabytes = self._limits
        while not self._done.wait(_BETWEEN_LOOKS):
            if self._megabytes() > megabytes:
                self._broken_limit = Failure("memory", f"it used more than {megabytes:g} MB")
            elif self.seconds > seconds or self._cancelled.is_set():
                self._broken_limit = Failure("timeout", f"it took more than {seconds:g} s")
            if self._broken_limit:
                self._kill()
                return

    def _megabytes(self) -> float:
        held = 0
        with contextlib.suppress(psutil.Error):
            self._children.update(self._process.children(recursive=True))
        for process in (self._process, *self._children):
            with contextlib.suppress(psutil.Error):
                held += process.memory_info().rss
        return held / 1e6

    def _kill(self) -> None:
        with contextlib.suppress(OSError, AttributeError):  # Windows has no groups of processes.
            os.killpg(self._process.pid, signal.SIGKILL)
        for process in (self._process, *self._children):
            with contextlib.suppress(psutil.Error):
                process.kill()

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._watcher.join()
        self._kill()
        for pipe in (self._observations, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        self._process.wait()
