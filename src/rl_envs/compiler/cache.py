"""Keeps machine code in the folder that Numba would use. A file that is missing or damaged is compiled again."""

import contextlib
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, NullCache

_VERSIONS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = 32


def cache_for(function: Any, digest: str) -> NullCache:
    try:
        return _Cache(function, digest)
    except RuntimeError, OSError, ValueError:  # There is nowhere to write, so each process compiles.
        return NullCache()


def kept(function: Any, digest: str, target: str, make: Callable[[], bytes]) -> bytes:
    """Code for another machine than this one. It is made only if it is not in the cache."""
    if not isinstance(cache := cache_for(function, digest), _Cache):
        return make()
    if not (code := cache.read(target)):
        cache.write(target, code := make())
    return code


class _Cache(NullCache):
    """One file for each digest and target, which starts with a checksum of the rest."""

    def __init__(self, function: Any, digest: str) -> None:
        self._codec = CompileResultCacheImpl(cache_for)  # Any function of ours would do to find the folder.
        self._folder = Path(self._codec.locator.get_cache_path())
        self._name, self._digest = function.__name__, digest

    def _path(self, target: object) -> Path:
        key = hashlib.sha256(repr((self._digest, _VERSIONS, target)).encode())
        return self._folder / f"{self._name}-{key.hexdigest()[:32]}.nbc"

    def read(self, target: object) -> bytes | None:
        try:
            stored = self._path(target).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return code if hashlib.sha256(code).digest() == checksum else None

    def write(self, target: object, code: bytes) -> None:
        # Another process may be reading, so the file appears whole or not at all.
        path = self._path(target)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(hashlib.sha256(code).digest() + code)
                os.replace(draft, path)
            finally:
                draft.unlink(missing_ok=True)

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self.read(context.codegen().magic_tuple())
        return self._codec.rebuild(context, pickle.loads(code)) if code else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Those hold addresses that only this process can use.
            self.write(compiled.codegen.magic_tuple(), serialize.dumps(self._codec.reduce(compiled)))
