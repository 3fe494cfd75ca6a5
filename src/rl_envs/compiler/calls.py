"""Lets compiled code call what it could not call by name: a stand-in for a Python function, or a kernel's address."""

from collections.abc import Callable
from typing import Any

from numba import int64, types
from numba.core import callconv, cgutils
from numba.extending import intrinsic, overload

from rl_envs.compiler.jit import FLAGS, rule
from rl_envs.compiler.records import WORD


def when_compiled[F: Callable[..., Any]](stand_in: Callable[..., Any]) -> Callable[[F], F]:
    """Marks a function that only Python can run. Compiled code calls `stand_in` in its place."""

    def mark(function: F) -> F:
        overload(function, jit_options=FLAGS, strict=False)(lambda *arguments: stand_in)
        return function

    return mark


@intrinsic
def try_kernel(typing: Any, address: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Calls machine code that takes four whole numbers. It gives the result, and the address of an error or 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kinds, convention = [int64] * 4, context.call_conv
        kernel = builder.inttoptr(args[0], convention.get_function_type(int64, kinds).as_pointer())
        status, result = convention.call_function(builder, kernel, int64, kinds, args[1:])
        error = builder.select(status.is_error, builder.ptrtoint(status.excinfoptr, WORD), WORD(0))
        return context.make_tuple(builder, signature.return_type, [result, error])

    return types.UniTuple(int64, 2)(*[int64] * 5), build


@intrinsic
def raise_any(typing: Any, error: Any) -> Any:
    """Raises the error that `try_kernel` gave, if it gave one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, args[0])):
            description = builder.inttoptr(args[0], callconv.excinfo_ptr_t)
            status = context.call_conv._get_return_status(builder, callconv.RETCODE_USEREXC, description)
            context.call_conv.return_status_propagate(builder, status)

    return types.void(int64), build


@rule
def call_kernel(address: int, a: int, b: int, c: int, d: int) -> int:
    result, error = try_kernel(address, a, b, c, d)
    raise_any(error)
    return result
