"""Follows all that a function captures: its helpers, their helpers, and the constants that any of them reads.

Numba freezes a global into a helper's machine code the first time that it compiles the helper, and never looks again.
So we name machine code by a `digest` of what is captured now, and compile it from a `fresh_copy`.
"""

import collections
import functools
import hashlib
import operator
from collections.abc import Iterator, Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.typing.templates import builtin_registry
from numba.extending import is_jitted, overload, register_jitable
from numba.np.ufunc.dufunc import DUFunc

from rl_envs.compiler.guards import GuardedCompiler
from rl_envs.compiler.layout import describe
from rl_envs.compiler.pipeline import HelperCompiler

# No fast-math, so that SIMD code, scalar code and other machines round alike. No reference counting, as rules
# never allocate. Everything is inlined, because LLVM cannot vectorise across a call. No C code calls a
# rule, so no time is spent on compiling a wrapper for that.
FLAGS = {"error_model": "numpy", "_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
_FOR_OURS, _FOR_USERS = {"pipeline_class": HelperCompiler}, {"pipeline_class": GuardedCompiler, "boundscheck": True}

_LIBRARIES = (
    "cmath",
    "llvmlite",
    "math",
    "numba",
    "numpy",
    "operator",
    "random",
    "scipy",
)  # Numba knows these by itself.

# By the original's identity and digest, so that kernels share the helpers that they have in common.
_copies: dict[tuple[int, str], tuple[Any, Any]] = {}
# A walk takes ten times as long as the rest of `make`, so its result is kept until something that it met has changed.
_digests: dict[Any, tuple[str, _Walk]] = {}


def digest(function: Any) -> str:
    """Changes whenever the code or a constant that `function` can reach does."""
    if isinstance(function, FunctionType) and function in _digests and _digests[function][1].still_holds():
        return _digests[function][0]
    walk = _Walk()
    result = walk.digest(function)
    if isinstance(function, FunctionType):
        vars(walk).pop("_templates", None)  # It is large, and only a walk in progress needs it.
        _digests[function] = result, walk
    return result


def fresh_copy(function: Any) -> Any:
    """The same function, with copies of its helpers that were never compiled with other constants."""
    walk = _Walk()
    copy = walk.copy(function)
    _copies.update(walk.copies)
    return copy


@functools.cache
def names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that a function's code mentions, inner functions included."""
    inner = [name for const in code.co_consts if isinstance(const, CodeType) for name in names_in(const)]
    return tuple(dict.fromkeys([*code.co_names, *inner]))


def _mentioned(scope: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: scope[name] for name in names if name in scope}


def _held_by(holder: FunctionType | ModuleType, names: tuple[str, ...]) -> list[Any]:
    if isinstance(holder, ModuleType):
        return list(map(vars(holder).get, names))
    cells = [cell.cell_contents for cell in holder.__closure__ or ()]
    return [holder.__code__, holder.__defaults__, *cells, *map(holder.__globals__.get, names)]


def is_ours(function: Any) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("rl_envs.")


def _is_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


class _Walk:
    def __init__(self) -> None:
        self.copies: dict[tuple[int, str], tuple[Any, Any]] = {}
        self._holders: list[tuple[Any, tuple[str, ...], list[Any]]] = []  # With the names read, and what they held.
        self._mutables: list[tuple[Any, str]] = []  # With the text that stood for each.
        self._registered = len(builtin_registry.globals)  # A new overload could change what a function means.

    def still_holds(self) -> bool:
        """Whether a new walk would meet the same things."""
        return (
            self._registered == len(builtin_registry.globals)
            and all(
                all(map(operator.is_, _held_by(holder, names), held, strict=True))
                for holder, names, held in self._holders
            )
            and all(_constant(value) == text for value, text in self._mutables)
        )

    @functools.cached_property
    def _templates(self) -> dict[int, list[Any]]:
        """What Numba has been told about each function, by `register_jitable` or `overload`."""
        templates: dict[int, list[Any]] = collections.defaultdict(list)
        for function, kind in builtin_registry.globals:
            templates[id(function)] += getattr(kind, "templates", ())
        return templates

    def _overloads(self, function: Any) -> list[Any]:
        return [] if hasattr(function, "is_rule") else self._templates[id(function)]

    def _is_helper(self, value: Any) -> bool:
        """Whether Numba would compile this from Python code that can change."""
        return (
            isinstance(value, FunctionType)
            and not _is_library(value.__module__)
            and all(hasattr(template, "_overload_func") for template in self._overloads(value))
        )

    def digest(self, value: Any) -> str:
        return hashlib.sha256("\n".join(self._ingredients(value, (), {})).encode()).hexdigest()

    def _ingredients(self, value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Iterator[str]:
        """`names` are those mentioned by the function that captures `value`; they say which of a module's are used."""
        parts: Any = ()
        identity = (id(value), names if isinstance(value, ModuleType) else ())
        if identity in seen:
            yield f"again {seen[identity]}"
        elif isinstance(value, ModuleType) and not _is_library(value.__name__):
            seen[identity] = len(seen)
            parts = _mentioned(vars(value), names).items()
            self._holders.append((value, names, _held_by(value, names)))
        elif self._is_helper(value):
            seen[identity] = len(seen)
            names = names_in(value.__code__)
            self._holders.append((value, names, _held_by(value, names)))
            code = value.__code__  # A user's errors are compiled with their places.
            yield value.__qualname__ + ("" if is_ours(value) else f"{code.co_filename}{list(code.co_lines())}")
            parts = [value.__code__, value.__defaults__, *_mentioned(value.__globals__, names).items()]
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
            for template in self._overloads(value):
                parts += [str(template._jit_options), template._overload_func.__code__]
                parts += [template._overload_func] * self._is_helper(template._overload_func)
        elif is_jitted(value) or isinstance(value, DUFunc):
            function, decorator = _unwrapped(value)
            yield f"{decorator.func.__name__}{decorator.args}{decorator.keywords}"
            parts = [function]
        elif isinstance(value, CodeType):
            yield f"{value.co_code.hex()}{value.co_names}{value.co_varnames}"
            parts = value.co_consts
        elif isinstance(value, tuple):
            yield f"{len(value)}{getattr(value, '_fields', '')}"
            parts = value
        else:
            yield (text := _constant(value))
            if not isinstance(value, int | float | str | type | FunctionType | ModuleType | None):
                self._mutables.append((value, text))
        for part in parts:
            yield from self._ingredients(part, names, seen)

    def copy(self, value: Any, names: tuple[str, ...] = (), within: tuple[ModuleType, ...] = ()) -> Any:
        if isinstance(value, ModuleType) and not _is_library(value.__name__) and value not in within:
            module = ModuleType(value.__name__)
            for name, member in _mentioned(vars(value), names).items():
                setattr(module, name, self.copy(member, names, (*within, value)))
            return module
        if type(value) is tuple:
            return tuple(self.copy(item, names) for item in value)
        if not (self._is_helper(value) or is_jitted(value) or isinstance(value, DUFunc)):
            return value
        key = (id(value), self.digest(value))
        if known := self.copies.get(key) or _copies.get(key):
            return known[1]
        if isinstance(value, FunctionType):
            return self._copy_function(value, key)
        function, decorator = _unwrapped(value)
        self.copies[key] = value, decorator()(self.copy(function))
        return self.copies[key][1]

    def _copy_function(self, function: Any, key: tuple[int, str]) -> Any:
        names, scope = names_in(function.__code__), dict(function.__globals__)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
        # The name becomes a symbol in the machine code, and must not be mistaken for one loaded from the cache.
        copy.__qualname__ = f"{function.__name__}_{key[1][:12]}"
        self.copies[key] = function, copy  # Before its helpers, which may call it back.
        scope |= {name: self.copy(value, names) for name, value in _mentioned(scope, names).items()}
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self.copy(original.cell_contents, names)
        if not self._overloads(function):  # A rule, whether or not it is marked as one.
            register_jitable(**FLAGS, **(_FOR_OURS if is_ours(function) else _FOR_USERS))(copy)
        for template in self._overloads(function):
            if self._is_helper(template._overload_func):
                overload(copy, template._jit_options, template._strict)(self.copy(template._overload_func))
            else:  # Numba's own, so it came from `register_jitable`.
                register_jitable(**template._jit_options)(copy)
        return copy


def _unwrapped(helper: Any) -> tuple[Any, functools.partial[Any]]:
    """The Python function inside an `njit` or `vectorize` helper, and the call that made its decorator."""
    if isinstance(helper, DUFunc):
        inner = helper._dispatcher
        signatures = [[done.signature for done in inner.overloads.values()]] if helper._frozen else []
        return inner.py_func, functools.partial(numba.vectorize, *signatures, **inner.targetoptions)
    signatures = [] if helper._can_compile else [helper.nopython_signatures]
    return helper.py_func, functools.partial(numba.jit, *signatures, locals=helper.locals, **helper.targetoptions)


def _constant(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, frozenset):
        return str(sorted(map(repr, value)))
    if isinstance(value, type):  # A named tuple's fields, or an enum's members.
        return f"{describe(value)}{getattr(value, '_field_defaults', '')}{getattr(value, '__members__', '')}"
    if isinstance(value, FunctionType | ModuleType):
        return f"{getattr(value, '__module__', '')}.{value.__name__}"
    return repr(value)
