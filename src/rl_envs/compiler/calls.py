"""Lets compiled code call what it could not call by name: a stand-in for a Python function, or a kernel's address."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from numba import int64
from numba.core import cgutils
from numba.extending import intrinsic, overload

from rl_envs.compiler.jit import FLAGS

F = TypeVar("F", bound=Callable[..., Any])


def when_compiled(stand_in: Callable[..., Any]) -> Callable[[F], F]:
    """Marks a function that only Python can run. Compiled code calls `stand_in` in its place."""

    def mark(function: F) -> F:
        overload(function, jit_options=FLAGS, strict=False)(lambda *arguments: stand_in)
        return function

    return mark


@intrinsic
def call_kernel(typing: Any, address: Any, record: Any, job: Any, first: Any, last: Any) -> Any:
    """Calls machine code that takes four whole numbers and returns one. An error that it raises is passed on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kinds, convention = [int64] * 4, context.call_conv
        kernel = builder.inttoptr(args[0], convention.get_function_type(int64, kinds).as_pointer())
        status, result = convention.call_function(builder, kernel, int64, kinds, args[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return int64(*[int64] * 5), build
