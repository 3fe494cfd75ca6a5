"""Puts a mistake in a user's world into a few words, at the line where it is."""

import contextlib
import difflib
import dis
import functools
import inspect
import itertools
import linecache
import re
from collections.abc import Callable, Iterable
from typing import Any, cast

from gymnasium.error import Error

NO_ARRAYS = "a rule cannot make an array or a list; use a tuple, or an array in the state or from a @derived method"
OUR_CHANCE = "these random numbers would ignore the seed; draw with uniform(s, ...), choice(s, ...) or normals(s)"
READ_ONLY = "a rule cannot change w, which other envs share; keep what changes in the state"

_ADVICE = (
    (
        r"Untyped global name '(\w+)'.*(?:list|dict|set)",
        "a rule cannot read the global list or dict {0}; make it a tuple",
    ),
    (r"NameError: name '(\w+)' is not defined", "the name {0} is not defined"),
    (r"Untyped global name '(\w+)'", "a rule cannot use {0}; it can use numbers, tuples, arrays, math and functions"),
    (r"function clip at", "np.clip needs an array; for a number, use clip from rl_envs.authoring"),
    (r"NRT required|built-in function (?:array|zeros|empty)|Only accept returning of array", NO_ARRAYS),
    (r"ReflectedList|reflected list", "a rule cannot read a global list; make it a tuple"),
    (r"setitem\(readonly array", READ_ONLY),
    (r"Cannot unify (.+) and (.+) for '([A-Za-z_]\w*)", "{2} is {0} on one path and {1} on another"),
    (r">>> (\w+?)(?:_[0-9a-f]{12})?(\(.*\))", "{0} cannot take the arguments {1}"),
)


class RuleError(Error, ValueError):
    """A mistake in the definition of a world."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(place, cause)

    def __str__(self) -> str:
        return located(*self.args)


def briefly[F: Callable[..., Any]](function: F) -> F:
    """Drops the frames below the function from an error that names its own place, since they would only bury it."""

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            return function(*args, **keywords)
        except Exception as error:
            if isinstance(error, RuleError) or str(error).startswith('File "'):
                raise error.with_traceback(None) from None
            raise

    return cast(F, call)


def located(place: str, cause: str) -> str:
    return f"{place}\n{cause}"


def place_at(file: str, line: int, name: str) -> str:
    source = linecache.getline(file, line).strip()
    return f'File "{file}", line {line}, in {name}' + f"\n    {source}" * bool(source)


def place_of(definition: Any, mentioning: str = "") -> str:
    """Where a function or class is defined, or its first line that starts with these words."""
    definition = getattr(definition, "py_func", definition)
    with contextlib.suppress(OSError, TypeError):
        lines, first = inspect.getsourcelines(definition)
        pattern = rf"\s*{mentioning or '(?:def|class)'}\b"
        found = next((k for k, line in enumerate(lines) if re.match(pattern, line)), 0)
        return place_at(inspect.getfile(definition), first + found, definition.__name__)
    if code := getattr(definition, "__code__", None):
        return place_at(code.co_filename, code.co_firstlineno, code.co_name)
    return f"In {definition.__name__}"


def place_of_return(function: Any) -> str:
    """The last line on which a function returns something."""
    code, lines = function.__code__, [function.__code__.co_firstlineno]
    instructions = list(dis.get_instructions(code))
    for before, instruction in itertools.pairwise(instructions):
        last = instruction if instruction.opname == "RETURN_CONST" else before
        if instruction.opname.startswith("RETURN") and not ("CONST" in last.opname and last.argval is None):
            lines.append(getattr(instruction.positions, "lineno", None) or 0)
    return place_at(code.co_filename, max(lines), code.co_name)


def nearest(name: object, valid: Iterable[str], cutoff: float = 0.5) -> str:
    """For an error message: "did you mean ...? " if a valid name is close to this one, or else nothing."""
    close = difflib.get_close_matches(str(name), list(valid), n=1, cutoff=cutoff)
    return f"did you mean {close[0]!r}? " if close else ""


def cause_of(message: str) -> str:
    """The gist of one of Numba's messages."""
    message = re.sub(r"\x1b\[[0-9;]*m", "", message)
    for pattern, advice in _ADVICE:
        if match := re.search(pattern, message):
            return re.sub(r"\b(State|Parameters|Entity)_[0-9a-f]{12}", r"\1", advice.format(*match.groups()))
    lines = [line.strip() for line in message.splitlines() if line.strip() and not line.startswith("Failed in")]
    return f"this cannot be compiled: {lines[0][:200] if lines else 'Numba gives no reason'}"
