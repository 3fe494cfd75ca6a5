"""What compiled threads need to work together. Each of these acts on one item of an array, as a single step."""

import os
from typing import Any

from llvmlite import ir
from numba import int32, int64
from numba.core import cgutils
from numba.extending import intrinsic


def _atomic(operation: str) -> Any:
    def change(typing: Any, words: Any, index: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            word = builder.gep(context.make_array(words)(context, builder, args[0]).data, [args[1]])
            return builder.atomic_rmw(operation, word, args[2], "seq_cst")

        return int64(words, int64, int64), build

    change.__name__ = f"atomic_{operation}"
    return intrinsic(change)


# For `(words, index, value)`. Each gives what the word was before.
add_to, exchange = _atomic("add"), _atomic("xchg")


@intrinsic
def look_at(typing: Any, words: Any, index: Any) -> Any:
    """Reads the word anew each time, and with it all that its last writer had written before."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = builder.gep(context.make_array(words)(context, builder, args[0]).data, [args[1]])
        return builder.load_atomic(word, "acquire", 8)

    return int64(words, int64), build


@intrinsic
def give_way(typing: Any) -> Any:
    """Lets any other thread that is waiting for this core have it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = "SwitchToThread" if os.name == "nt" else "sched_yield"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), name), []
        )

    return int32(), build
