"""Connections to PyBullet that print nothing and harm no other connection."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
import weakref
from collections.abc import Iterator
from typing import Any

from gymnasium.error import DependencyNotInstalled


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """PyBullet prints from C, so only the file descriptors can quieten it."""
    with contextlib.ExitStack() as stack, open(os.devnull, "w") as nowhere:
        _c_library().fflush(None)
        for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
            if stream is not None:
                stream.flush()
                saved = os.dup(descriptor)
                stack.callback(os.close, saved)
                stack.callback(os.dup2, saved, descriptor)
                os.dup2(nowhere.fileno(), descriptor)
        stack.callback(_c_library().fflush, None)
        yield


@functools.cache
def _c_library() -> Any:
    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def load_pybullet(alternative: str) -> Any:
    try:
        with contextlib.nullcontext() if "pybullet" in sys.modules else silenced():
            import pybullet
    except ImportError as error:
        raise DependencyNotInstalled(
            f'this id needs PyBullet: run `pip install ".[bullet]"` in the rl-envs folder, or `pip install '
            f"pybullet`. {alternative} is the same task without it."
        ) from error
    return pybullet


class Client:
    """One connection. Its attributes are PyBullet's functions, bound to it."""

    def __init__(self, pybullet: Any, window: str | None = None) -> None:
        """`window` holds the command-line options of a GUI."""
        self.module = pybullet
        self.id = (
            pybullet.connect(pybullet.DIRECT) if window is None else pybullet.connect(pybullet.GUI, options=window)
        )
        if self.id < 0:
            raise RuntimeError("PyBullet has no connection left; close some envs, or use make_vec")
        # Ids are reused, so disconnect exactly once.
        self.close = weakref.finalize(self, _disconnect, pybullet, self.id, window is not None)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.module, name)
        return functools.partial(member, physicsClientId=self.id) if callable(member) else member

    def load_urdf(self, path: str, position: Any, attitude: Any) -> Any:
        try:
            with silenced():
                return self.loadURDF(path, position, attitude, useFixedBase=True)
        except self.module.error:
            raise ValueError(f"PyBullet cannot read the URDF file {path!r}") from None


def _disconnect(pybullet: Any, client: int, noisy: bool) -> None:
    with silenced() if noisy else contextlib.nullcontext(), contextlib.suppress(pybullet.error):
        pybullet.disconnect(client)
