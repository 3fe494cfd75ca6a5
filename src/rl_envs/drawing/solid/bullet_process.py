"""PyBullet's window, in a process of its own.

PyBullet ends its process when the window is closed, or when it cannot get OpenGL. This way, that is not the user's.
"""

import contextlib
import functools
import pickle
import subprocess
import sys
import weakref
from typing import Any

import numpy as np

from rl_envs.bullet import Client

# It answers each (function, arguments, keywords) with a result or an error's text, until its input is closed.
_SERVER = """
import os, pickle, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
import pybullet
while sys.stdin.buffer.peek():
    name, arguments, keywords = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump((getattr(pybullet, name)(*arguments, **keywords), None), answers)
    except pybullet.error as error:
        pickle.dump((None, str(error)), answers)
    answers.flush()
os._exit(0)
"""


class WindowGone(Exception):
    """The window was closed, or could not be opened."""


class WindowClient(Client):
    def __init__(self, pybullet: Any, options: str) -> None:
        """`options` are those of PyBullet's command line."""
        self.module = pybullet
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process: Any = subprocess.Popen([sys.executable, "-c", _SERVER, *sys.path], **pipes)
        self.close = weakref.finalize(self, _end, self._process)
        if self.connect(pybullet.GUI, options=options) < 0:
            self.close()
            raise WindowGone

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.module, name)
        return functools.partial(self._call, name) if callable(member) else member

    def _call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        request = (name, list(map(_plain, arguments)), {key: _plain(value) for key, value in keywords.items()})
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            result, error = pickle.load(self._process.stdout)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            self.close()
            raise WindowGone from None
        except BaseException:  # After Ctrl-C, questions and answers would be out of step.
            self.close()
            raise
        if error:
            raise self.module.error(error)
        return result


def _plain(value: Any) -> Any:
    """So that the other process need not import our vectors, and Numba with them."""
    return np.asarray(value).tolist() if isinstance(value, tuple | np.ndarray | np.generic) else value


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with contextlib.suppress(OSError), process:  # Leaving the block closes the pipes and waits.
        pass
