"""Compiles rules with Numba, and caches the machine code under a digest of all that went into it."""

import functools
import gc
import hashlib
import inspect
import weakref
from collections.abc import Callable
from importlib import resources
from typing import Any, cast, get_type_hints

import numba
import numpy as np
from numba.extending import register_jitable

from rl_envs.compiler import captures, errors, guards
from rl_envs.compiler.cache import cache_for
from rl_envs.compiler.captures import FLAGS
from rl_envs.compiler.layout import Array, Layout, Packed, describe, kind_of, layout_of
from rl_envs.compiler.pipeline import KernelCompiler
from rl_envs.compiler.records import numba_type

__all__ = ["COMPILING", "FLAGS", "address_of", "compile_for", "compiled", "generated", "rule", "spliced"]


COMPILING = not numba.config.DISABLE_JIT

# These modules shape compiled code through Numba's registries or after it, where `captures` cannot follow them.
_IN_REGISTRIES = (
    "atomics calls captures errors guards instructions intrinsics jit layout libdevice memory packs pipeline ptx "
    "records rows"
)
_COMPILER_SOURCE = hashlib.sha256(
    b"".join(
        resources.files("rl_envs").joinpath(path).read_bytes()
        for path in ("maths/vec2.py", "maths/vec3.py", *(f"compiler/{name}.py" for name in _IN_REGISTRIES.split()))
    )
).hexdigest()


def rule[F: Callable[..., Any]](function: F) -> F:
    """Marks a plain function that compiled code may call. From Python it stays an ordinary function."""
    vars(function)["is_rule"] = True  # Unlike Numba's registry, this goes along to a worker process.
    return cast(F, register_jitable(**FLAGS)(function))


def spliced[F: Callable[..., Any]](function: F) -> F:
    """Engine glue, pasted into its caller before typing so that LLVM optimises the kernel only once."""
    return cast(F, numba.njit(inline="always")(function))


def generated(arguments: str, statements: list[str], **names: Any) -> Callable[..., Any]:
    """A function with a statement for each field or part, since compiled code cannot loop over names."""
    scope = {"__name__": __name__, **names}
    exec("\n    ".join([f"def generated({arguments}):", *statements, "pass"]), scope)
    return scope["generated"]


def compile_for(function: Any, *kinds: Any) -> Callable[..., Any]:
    """Machine code for one signature. It checks no argument: a record is passed as `Packed.address`."""
    if not COMPILING:
        return cast(Callable[..., Any], function)
    return cast(Callable[..., Any], compile_result(function, *kinds).entry_point)


def digest_of(function: Any, *kinds: Any) -> str:
    parts = [_COMPILER_SOURCE, str(numba.config.BOUNDSCHECK), *map(describe, kinds), captures.digest(function)]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def compile_result(function: Any, *kinds: Any) -> Any:
    """All that Numba keeps of the function for this signature."""
    if (digest := digest_of(function, *kinds)) not in _dispatchers:
        _dispatchers.setdefault(digest, _compile(function, tuple(map(numba_type, kinds)), digest))
    (result,) = _dispatchers[digest].overloads.values()
    return result


def address_of(entry_point: Callable[..., Any]) -> int:
    """Where the machine code is, behind what `compile_for` gave."""
    results = (result for dispatcher in _dispatchers.values() for result in dispatcher.overloads.values())
    result = next(result for result in results if result.entry_point is entry_point)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _compile(function: Any, signature: tuple[Any, ...], digest: str) -> Any:
    twin = captures.fresh_copy(function)
    twin.__qualname__ = f"{function.__name__}_{digest[:20]}"  # Each signature has a symbol of its own too.
    dispatcher = numba.njit(nogil=True, pipeline_class=KernelCompiler, **FLAGS | {"forceinline": False})(twin)
    dispatcher._cache = cache_for(function, digest)
    collecting = gc.isenabled()
    gc.disable()  # Compiling makes millions of objects, and scanning them is a tenth of its time.
    try:
        dispatcher.compile(signature)
    except errors.RuleError as error:
        raise error.with_traceback(None) from None
    except numba.NumbaError as error:
        raise guards.waiting_error(str(error)) or error from None
    finally:
        if collecting:
            gc.enable()
    return dispatcher


_dispatchers: dict[str, Any] = {}  # By digest. They own the machine code.
_packed: weakref.WeakKeyDictionary[Any, Packed] = weakref.WeakKeyDictionary()


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compiles a function that Python calls, on first use, for its annotated argument types.

    Arrays are converted to the annotated type, so one that it writes to must already have that type.
    """
    if not COMPILING:
        return function
    entries: dict[tuple[type, ...], tuple[Callable[..., Any], list[Any]]] = {}

    def prepare(args: tuple[Any, ...]) -> tuple[Callable[..., Any], list[Any]]:
        # A record is laid out by its own class, which may have more fields than the annotated one.
        names = inspect.signature(function).parameters
        given = dict(zip(names, args, strict=True))
        records = {name: type(arg) for name, arg in given.items() if hasattr(arg, "__dataclass_fields__")}
        hints = get_type_hints(function, include_extras=True)
        kinds = [kind_of(records.get(name) or hints[name]) for name in names]
        return compile_for(function, *kinds), kinds

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        key = tuple(map(type, args))
        if key not in entries:
            entries[key] = prepare(args)
        entry, kinds = entries[key]
        return entry(*map(_argument, args, kinds, strict=True))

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
