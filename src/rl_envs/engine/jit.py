"""Compiles rules with Numba, and caches the machine code under a digest of all that went into it."""

from __future__ import annotations

import functools
import gc
import hashlib
import inspect
import weakref
from collections.abc import Callable
from importlib import resources
from typing import Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba.extending import register_jitable

from rl_envs.engine import captures
from rl_envs.engine.cache import cache_for
from rl_envs.engine.layout import Array, Layout, Packed, describe, kind_of, layout_of
from rl_envs.engine.records import numba_type

F = TypeVar("F", bound=Callable[..., Any])

COMPILING = not numba.config.DISABLE_JIT

# No fast-math, so that SIMD lanes, scalar lanes and other machines round alike. No reference counting, as rules
# never allocate. Everything is inlined, because LLVM cannot vectorise across a call.
FLAGS = {"error_model": "numpy", "_nrt": False, "forceinline": True}

# These modules reach compiled code through Numba's registries, where `captures` cannot follow them.
_COMPILER_SOURCE = hashlib.sha256(
    b"".join(
        resources.files(__package__).joinpath(f"{name}.py").read_bytes()
        for name in ("jit", "captures", "layout", "records", "intrinsics", "maths", "vectors")
    )
).hexdigest()


def rule(function: F) -> F:
    """Marks a plain function that compiled code may call. From Python it stays an ordinary function."""
    vars(function)["jit_options"] = FLAGS  # Unlike Numba's registry, this goes along to a worker process.
    return cast(F, register_jitable(**FLAGS)(function))


def spliced(function: F) -> F:
    """Engine glue, pasted into its caller before typing so that LLVM optimises the kernel only once."""
    return cast(F, numba.njit(inline="always")(function))


def compile_for(function: Any, *kinds: Any, salt: str = "") -> Callable[..., Any]:
    """Machine code for one signature. It checks no argument: a record is passed as `Packed.address`."""
    if not COMPILING:
        return cast(Callable[..., Any], function)
    parts = [_COMPILER_SOURCE, salt, str(numba.config.BOUNDSCHECK), *map(describe, kinds), captures.digest(function)]
    digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()
    if digest not in _dispatchers:
        _dispatchers.setdefault(digest, _compile(function, tuple(map(numba_type, kinds)), digest))
    (result,) = _dispatchers[digest].overloads.values()
    return cast(Callable[..., Any], result.entry_point)


def _compile(function: Any, signature: tuple[Any, ...], digest: str) -> Any:
    twin = captures.fresh_copy(function)
    twin.__qualname__ = f"{function.__name__}_{digest[:20]}"  # Each signature has a symbol of its own too.
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **FLAGS | {"forceinline": False})(twin)
    dispatcher._cache = cache_for(function, digest)
    collecting = gc.isenabled()
    gc.disable()  # Compiling makes millions of objects, and scanning them is a tenth of its time.
    try:
        dispatcher.compile(signature)
    finally:
        if collecting:
            gc.enable()
    return dispatcher


_dispatchers: dict[str, Any] = {}  # By digest. They own the machine code.
_packed: weakref.WeakKeyDictionary[Any, Packed] = weakref.WeakKeyDictionary()


def compiled(function: F) -> F:
    """Compiles a function that Python calls, on first use, for its annotated argument types.

    Arrays are converted to the annotated type, so one that it writes to must already have that type.
    """
    if not COMPILING:
        return function
    entries: dict[tuple[type, ...], tuple[Callable[..., Any], list[Any]]] = {}

    def prepare(args: tuple[Any, ...]) -> tuple[Callable[..., Any], list[Any]]:
        # A record's annotation is not evaluated: it is often imported for the type checker alone.
        names = inspect.signature(function).parameters
        given = dict(zip(names, args, strict=True))
        records = {name: type(arg) for name, arg in given.items() if hasattr(arg, "__dataclass_fields__")}
        scope = {str(function.__annotations__[name]): cls for name, cls in records.items()}
        hints = get_type_hints(function, localns=scope, include_extras=True)
        kinds = [kind_of(records.get(name) or hints[name]) for name in names]
        return compile_for(function, *kinds), kinds

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        key = tuple(map(type, args))
        if key not in entries:
            entries[key] = prepare(args)
        entry, kinds = entries[key]
        return entry(*map(_argument, args, kinds))

    return cast(F, call)


def _argument(value: Any, kind: Any) -> Any:
    if isinstance(kind, Array):
        array = np.ascontiguousarray(value, kind.dtype)
        if array.ndim != kind.ndim:
            raise ValueError(f"expected an array with {kind.ndim} axes, got shape {array.shape}")
        return array
    if isinstance(kind, Layout):
        if value not in _packed:
            _packed[value] = Packed(value, layout_of(type(value)))
        return _packed[value].address
    return value
