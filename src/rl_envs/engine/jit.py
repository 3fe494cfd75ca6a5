"""Compiles rules with Numba, and caches the machine code under a digest of all that went into it."""

from __future__ import annotations

import contextlib
import functools
import gc
import hashlib
import inspect
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import is_jitted, register_jitable

from rl_envs.engine.layout import Array, Layout, Packed, describe, kind_of, layout_of
from rl_envs.engine.records import numba_type

F = TypeVar("F", bound=Callable[..., Any])

COMPILING = not numba.config.DISABLE_JIT

# No fast-math, so that SIMD lanes, scalar lanes and other machines round alike. No reference counting, as rules
# never allocate. Everything is inlined, because LLVM cannot vectorise across a call.
FLAGS = {"error_model": "numpy", "_nrt": False, "forceinline": True}

_rules: weakref.WeakSet[Any] = weakref.WeakSet()


def rule(function: F) -> F:
    """Marks a plain function that compiled code may call. From Python it stays an ordinary function."""
    _rules.add(function)
    return cast(F, register_jitable(**FLAGS)(function))


def spliced(function: F) -> F:
    """Engine glue, pasted into its caller before typing so that LLVM optimises the kernel only once."""
    return cast(F, numba.njit(inline="always")(function))


def _ingredients(value: Any, seen: set[int]) -> Iterator[str]:
    """Text that changes whenever the code or a constant reachable from `value` does."""
    if is_jitted(value):
        yield from _function_ingredients(value.py_func, seen)
    elif isinstance(value, FunctionType) and value in _rules:
        yield from _function_ingredients(value, seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()}{value.co_names}"
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, frozenset):
        yield str(sorted(map(repr, value)))
    elif isinstance(value, type):
        yield f"{describe(value)}{[getattr(member, 'value', '') for member in vars(value).values()]}"
    else:
        plain = isinstance(value, int | float | complex | str | bytes | np.generic | None)
        yield repr(value) if plain else getattr(value, "__name__", "")


def _function_ingredients(function: Any, seen: set[int]) -> Iterator[str]:
    yield function.__qualname__
    if id(function) in seen:
        return
    seen.add(id(function))
    names = _names(function.__code__)
    used = [cell.cell_contents for cell in function.__closure__ or ()]
    used += [function.__globals__[name] for name in names if name in function.__globals__]
    for value in used:  # Grows as it goes, to follow `package.module.name`.
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in ("numpy", "math"):
            members = [vars(value)[name] for name in names if name in vars(value)]
            used += [member for member in members if not any(member is known for known in used)]
    yield from _ingredients((function.__code__, function.__defaults__, *used), seen)


def _names(code: CodeType) -> list[str]:
    nested = [name for const in code.co_consts if isinstance(const, CodeType) for name in _names(const)]
    return [*code.co_names, *nested]


@functools.cache
def _compiler_source() -> str:
    """The modules that reach compiled code through Numba's registries rather than by name."""
    names = ("jit", "layout", "records", "intrinsics", "maths", "vectors")
    return "".join(Path(__file__).with_name(f"{name}.py").read_text("utf-8") for name in names)


class _DigestCache(FunctionCache):
    """The digest is in the file's name. Numba's own key pickles closures, which differs in each process."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's version first imports all that compiling needs, which takes longer than the rest of start-up.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compile_for(function: Any, *kinds: Any, salt: str = "") -> Callable[..., Any]:
    """Machine code for one signature. It checks no argument: a record is passed as `Packed.address`."""
    if not COMPILING:
        return cast(Callable[..., Any], function)
    parts = [_compiler_source(), salt, str(numba.config.BOUNDSCHECK), *map(describe, kinds)]
    digest = hashlib.sha256("\n".join([*parts, *_function_ingredients(function, set())]).encode())
    twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    twin.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:20]}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **FLAGS | {"forceinline": False})(twin)
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in each process.
        dispatcher._cache = _DigestCache(twin)
    collecting = gc.isenabled()
    gc.disable()  # Compiling makes millions of objects, and scanning them is a tenth of its time.
    try:
        entry = dispatcher.compile(tuple(map(numba_type, kinds)))
    finally:
        if collecting:
            gc.enable()
    _dispatchers.append(dispatcher)
    return cast(Callable[..., Any], entry)


_dispatchers: list[Any] = []  # They own the machine code.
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
