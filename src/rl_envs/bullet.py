"""Connections to PyBullet that print nothing and harm no other connection."""

import contextlib
import ctypes
import functools
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gymnasium.error import DependencyNotInstalled

_silencing = threading.RLock()  # Two threads that did it at once could leave the process silent for good.


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """PyBullet prints from C, so only the file descriptors can quieten it."""
    with _silencing, contextlib.ExitStack() as stack, open(os.devnull, "w") as nowhere:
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


def load_pybullet(alternative: str | None = None) -> Any:
    try:
        with contextlib.nullcontext() if "pybullet" in sys.modules else silenced():
            import pybullet
    except ImportError as error:
        raise DependencyNotInstalled(
            'this id needs PyBullet: run `pip install ".[bullet]"` in the rl-envs folder, which needs a compiler. '
            "That build fails on current macOS, so there use `conda install -c conda-forge pybullet`."
            + (f" {alternative} is the same task without it." if alternative else "")
        ) from error
    return pybullet


class Client:
    """One connection. Its attributes are PyBullet's functions, bound to it."""

    def __init__(self, pybullet: Any) -> None:
        self.module, self.id = pybullet, pybullet.connect(pybullet.DIRECT)
        if self.id == 0:  # A call that names no connection goes to this one, so it is left to the user.
            self.id = pybullet.connect(pybullet.DIRECT)
            pybullet.disconnect(0)
        if self.id < 0:
            raise RuntimeError("PyBullet has no connection left; close some envs, or use make_vec")
        # Ids are reused, so disconnect exactly once.
        self.close: weakref.finalize[..., Any] = weakref.finalize(self, _disconnect, pybullet, self.id)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.module, name)
        return functools.partial(member, physicsClientId=self.id) if callable(member) else member

    def load_urdf(self, path: str, position: Any, attitude: Any, text: str | None = None) -> Any:
        """`text` takes the place of what the file holds."""
        with tempfile.TemporaryDirectory() as folder, silenced():
            if text is not None:
                Path(folder, "edited.urdf").write_text(text, "utf-8")
            try:
                source = path if text is None else os.path.join(folder, "edited.urdf")
                return self.loadURDF(source, position, attitude, useFixedBase=True)
            except self.module.error:
                raise ValueError(f"PyBullet cannot read the URDF file {path!r}, or a mesh that it names") from None


def _disconnect(pybullet: Any, client: int) -> None:
    with contextlib.suppress(pybullet.error):
        pybullet.disconnect(client)
