"""Compiles a user's rule with checks, so that a mistake gives a short error that names its line.

Our own worlds are tested instead, and run without the checks.
"""

import random
import re
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir, lowering
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.errors import TypingError
from numba.core.typed_passes import NativeLowering

from rl_envs.compiler import errors, records
from rl_envs.compiler.errors import RuleError, place_at
from rl_envs.compiler.layout import UNREADABLE, Array, scalars_of, width

MOST_LAPS = 20_000_000  # For the `while` loops in one call of a rule, since Ctrl-C cannot stop compiled code.

# Numba wraps an inner function's error in pages of text, or tries other types and succeeds. So the error waits here,
# and only its number travels.
_waiting: list[RuleError] = []
_TICKET = re.compile(r"rule error number (\d+)")


def waiting_error(message: str) -> RuleError | None:
    """The user's mistake, if any, that lies behind one of Numba's messages."""
    match = _TICKET.search(message)
    return RuleError(*_waiting[int(match[1])].args) if match else None


class GuardedCompiler(Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [(_Lowering if step is NativeLowering else step, name) for step, name in pipeline.passes]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except RuleError:
            raise
        except Exception as error:
            _waiting.append(waiting_error(str(error)) or _explained(error, function))
            raise TypingError(f"rule error number {len(_waiting) - 1}") from None


def _explained(error: Exception, function: Any) -> RuleError:
    code, message = function.__code__, str(error)
    mentioned = re.search(rf"{re.escape(code.co_filename.rpartition('/')[2])}(?:\", line | \()(\d+)", message)
    location = getattr(error, "loc", None)
    in_the_rule = location and location.filename == code.co_filename
    line = location.line if location and in_the_rule else int(mentioned[1]) if mentioned else code.co_firstlineno
    return RuleError(
        place_at(code.co_filename, line, code.co_name), _field_problem(message) or errors.cause_of(message)
    )


def _field_problem(message: str) -> str | None:
    reading = re.search(r"Unknown attribute '(?P<name>\w+)' of type (?P<owner>\w+)", message)
    match = reading or re.search(r"setattr: \((?P<owner>\w+)\)\.(?P<name>\w+)", message)
    if not match or match["owner"] not in records.BY_NAME:
        return None
    owner, name = records.BY_NAME[match["owner"]], match["name"]
    if name in UNREADABLE[owner.layout.description]:
        return (
            f"a rule cannot read {name}, which is not annotated as a number, a tuple or an array such as Floats; "
            "for text, add a @derived method that returns a bool or an int"
        )
    noun, fields = "the world" if isinstance(owner, records.Parameters) else "the state", owner.layout.kinds
    return f"{noun} has no field {name!r}; {errors.nearest(name, fields)}it has {', '.join(fields)}"


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "guarded_lowering"

    @property
    def lowering_class(self) -> type:
        return _GuardedLower


class _GuardedLower(lowering.Lower):
    def _place(self, line: int | None = None) -> str:
        return place_at(self.loc.filename, line or self.loc.line, self.func_ir.func_id.code.co_name)

    def _raise_if(self, condition: Any, cause: str, line: int | None = None) -> None:
        with self.builder.if_then(condition, likely=False):
            self.call_conv.return_user_exc(self.builder, RuleError, (self._place(line), cause))

    def pre_lower(self) -> None:
        super().pre_lower()
        self._locate_exceptions()
        self._while_lines = {}  # By the first block of each `while` loop.
        for header, loop in compute_cfg_from_blocks(self.blocks).loops().items():
            if not any(self.blocks[header].find_exprs("iternext")):
                self._while_lines[self.blocks[header]] = min(self.blocks[k].terminator.loc.line for k in loop.body)
        self._laps = cgutils.alloca_once_value(self.builder, records.WORD(0))

    def _locate_exceptions(self) -> None:
        """Whatever a statement can raise, such as an IndexError, is given its place."""
        convention = self.call_conv
        plain = convention.return_user_exc

        def located(builder: Any, error: Any, exc_args: Any = None, **where: Any) -> None:
            if builder is self.builder and error is not RuleError and all(type(a) is str for a in exc_args or ()):
                exc_args = (errors.located(self._place(), " ".join(exc_args or ())),)
            plain(builder, error, exc_args, **where)

        convention.return_user_exc = located
        # The context is this function's own copy, but its class would make a new convention on each use.
        self.context.__class__ = type("Context", (type(self.context),), {"call_conv": convention})

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if block in self._while_lines:
            laps = self.builder.add(self.builder.load(self._laps), records.WORD(1))
            self.builder.store(laps, self._laps)
            cause = f"this while loop has gone round {MOST_LAPS:,} times, so it seems to be endless"
            self._raise_if(
                self.builder.icmp_signed(">", laps, records.WORD(MOST_LAPS)), cause, self._while_lines[block]
            )

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.SetAttr) and isinstance(self.typeof(statement.target.name), records.Fields):
            self._assign(statement)
            return
        if isinstance(statement, ir.Assign) and self._is_foreign_chance(statement):
            raise RuleError(self._place(), errors.OUR_CHANCE)
        try:
            super().lower_inst(statement)
        except RuntimeError as error:
            raise RuleError(self._place(), errors.cause_of(str(error))) from None

    def _is_foreign_chance(self, statement: Any) -> bool:
        kind = self.typeof(statement.target.name)
        is_named = isinstance(statement.value, ir.Global | ir.FreeVar)
        source = getattr(statement.value.value, "__self__", None) if is_named else None
        return (
            getattr(kind, "pymod", None) in (random, np.random)
            or isinstance(kind, types.NumPyRandomGeneratorType)
            or isinstance(source, random.Random | np.random.RandomState)
        )

    def _assign(self, statement: Any) -> None:
        """Unlike Numba's own assignment, it takes any tuple of the right numbers, and never truncates one."""
        variables, name = (statement.target.name, statement.value.name), statement.attr
        (owner, given), values = map(self.typeof, variables), list(map(self.loadvar, variables))
        if isinstance(owner, records.Parameters):
            raise RuleError(self._place(), errors.READ_ONLY)
        if isinstance(kind := owner.layout.kinds[name], Array):
            raise RuleError(self._place(), f"assign to the items of {name}, not to the array itself")
        scalars = list(records.take_apart(self.builder, values[1], given))
        if len(scalars) != width(kind) or not all(isinstance(t, types.Number | types.Boolean) for _, t in scalars):
            raise RuleError(
                self._place(), f"{name} is declared as {kind.__name__}, but is given {types.unliteral(given)}"
            )
        for (value, value_type), declared in zip(scalars, scalars_of(kind), strict=True):
            if declared is int and isinstance(value_type, types.Float):
                whole = self.builder.sitofp(self.builder.fptosi(value, records.WORD), value.type)
                cause = f"{name} is declared as an int, but is given a fraction; declare it as a float, or use int()"
                self._raise_if(self.builder.fcmp_unordered("!=", value, whole), cause)
        records.write_field(self.context, self.builder, types.void(owner, given), values, name)
