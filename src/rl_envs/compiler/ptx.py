"""Turns what Numba compiled for one env into PTX, the portable assembly of NVIDIA's GPUs, with a thread for each env.

It needs no GPU. The LLVM inside Numba can emit PTX by itself.
"""

import functools
from typing import Any

from llvmlite import binding as llvm

from rl_envs.compiler.cache import kept
from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.compiler.jit import compile_result, digest_of
from rl_envs.compiler.layout import Layout
from rl_envs.compiler.libdevice import calling_libdevice, libdevice

ENTRY = "each_env"
_TRIPLE, _OLDEST_CARD = "nvptx64-nvidia-cuda", "sm_70"  # The driver finishes compiling, for whichever card it has.

# Numba's functions return a status, and write their result and any error through their first two arguments.
_ENTRY_CODE = """
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @{entry}(ptr %record, [{words} x i64] %ports, i64 %job, i64 %envs, ptr %error_alarm) {{
  %own = alloca [{words} x i64]
  %result = alloca i64
  %error = alloca ptr
  %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %group_size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %group, %group_size
  %index = add i32 %first, %thread
  %env = zext i32 %index to i64
  %exists = icmp ult i64 %env, %envs
  br i1 %exists, label %run, label %done
run:
  store [{words} x i64] %ports, ptr %own
  %status = call i32 @"{function}"(ptr %result, ptr %error, ptr %record, ptr %own, i64 %job, i64 %env) alwaysinline
  %has_raised = icmp sgt i32 %status, 0
  br i1 %has_raised, label %raised, label %done
raised:
  %description = load ptr, ptr %error
  store ptr %description, ptr %error_alarm
  br label %done
done:
  ret void
}}
"""


def ptx_for(function: Any, record: Layout, ports: Layout, author: type) -> bytes:
    """`function` takes (record, ports, job, env). A call that a GPU cannot make is blamed on `author`."""
    kinds = record, ports, int, int

    def translate() -> bytes:
        compiled = compile_result(function, *kinds)
        entry = _ENTRY_CODE.format(entry=ENTRY, words=ports.size, function=compiled.fndesc.llvm_func_name)
        maths, code = _for_the_gpu(libdevice()), str(compiled.library._get_module_for_linking()) + entry
        module = _for_the_gpu(llvm.parse_assembly(calling_libdevice(code, {f.name for f in maths.functions})))
        module.link_in(maths)
        _optimise(module)
        if missing := [f.name for f in module.functions if f.is_declaration and not f.name.startswith("llvm.")]:
            cause = f"its rules call {', '.join(missing)}, which a GPU does not have; it still runs with device='cpu'"
            raise RuleError(place_of(author), cause)
        return str(_machine().emit_assembly(module)).encode()

    return kept(function, digest_of(function, *kinds), _OLDEST_CARD, translate)


@functools.cache
def _machine() -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(_TRIPLE).create_target_machine(cpu=_OLDEST_CARD, features="+ptx70", opt=3)


def _for_the_gpu(module: Any) -> Any:
    module.triple, module.data_layout = _TRIPLE, str(_machine().target_data)
    return module


def _optimise(module: Any) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY and not value.name.startswith("llvm."):
            value.linkage = "internal"  # So that whatever the entry does not reach is dropped.
    builder = llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options(3))
    builder.getModulePassManager().run(module, builder)
