"""Runs cases in other processes, each peer in a virtual environment of its own, and times them in turns."""

import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cases

# Three of them need a PyBullet or a Procgen wheel, and the last Python that has those is 3.11.
PEERS = {
    "pyflyt": ("3.11", "PyFlyt==0.29.0"),
    "crazyflow": ("3.14", "crazyflow==0.4.0"),
    "irsim": ("3.14", "ir-sim==2.12.2"),
    "envpool": ("3.14", "envpool==1.2.7"),
    "panda": ("3.11", "panda-gym==3.0.7"),
    "procgen": ("3.11", "procgen2==0.10.7"),
    "gymnax": ("3.14", "gymnax==1.1.0"),
    "crazyflow-gpu": ("3.14", "crazyflow==0.4.0 jax[cuda13]"),
    "gymnax-gpu": ("3.14", "gymnax==1.1.0 jax[cuda13]"),
}
SLICE, TURNS = 0.12, 7


class Side(NamedTuple):
    name: str
    case: str
    arguments: dict
    peer: str | None = None  # Whose virtual environment it needs.


def python_of(peer):
    if peer is None:
        return sys.executable
    folder = Path(__file__).parent.parent / ".venv-peers" / peer
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        version, requirements = PEERS[peer]
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--allow-existing", "--python", version, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, *requirements.split()], check=True)
        (folder / "ready").touch()
    return python


class Worker:
    def __init__(self, peer):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._folder = tempfile.TemporaryDirectory()  # Some peers write logs where they run.
        self.process = subprocess.Popen([python_of(peer), "-W", "ignore", __file__], cwd=self._folder.name, **pipes)

    def ask(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline() or sys.exit(f"a worker failed on {request}"))


@functools.cache
def _worker(peer, seat):
    return Worker(peer)


def rates(sides, turns=TURNS):
    """Each side's median rate. They take short turns, so that a slow spell of the machine falls on all alike."""
    workers = [_worker(side.peer, 0 if side.peer else seat) for seat, side in enumerate(sides)]
    for worker, side in zip(workers, sides, strict=True):
        worker.ask("prepare", side.case, side.arguments)
    taken = [[worker.ask("time") for worker in workers] for _ in range(turns)]
    return [statistics.median(column) for column in zip(*taken, strict=True)]


def figures(case, **arguments):
    worker = Worker(None)
    answer = worker.ask("once", case, arguments)
    worker.process.communicate()
    return answer


def _rate(work, units, seconds):
    began, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < seconds:
        repeats = 1 + calls // 8  # Reads the clock seldom enough not to count.
        for _ in range(repeats):
            work()
        calls += repeats
    return calls * units / elapsed


def serve():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Some peers print.
    for line in sys.stdin:
        verb, *request = json.loads(line)
        if verb == "once":
            answer = getattr(cases, request[0])(**request[1])
        elif verb == "prepare":
            work, units = getattr(cases, request[0])(**request[1])
            for _ in range(6):
                answer = _rate(work, units, 0.02)
        else:
            answer = _rate(work, units, SLICE)
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    serve()
