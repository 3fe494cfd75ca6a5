"""Turns what Numba compiled for one env into PTX, the portable assembly of NVIDIA's GPUs, with a thread for each env.

It needs no GPU. The LLVM inside Numba can emit PTX, and NVIDIA's libdevice stands in for the C maths library.
"""

from __future__ import annotations

import functools
import re
from pathlib import Path
from typing import Any

from cuda.pathfinder import find_bitcode_lib
from llvmlite import binding as llvm

from rl_envs.compiler.cache import kept
from rl_envs.compiler.errors import RuleError, place_of
from rl_envs.compiler.jit import compile_result, digest_of
from rl_envs.compiler.layout import Layout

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

# LLVM has instructions for square roots, rounding and the like. These it expects to find in a library.
_FROM_A_LIBRARY = re.compile(
    r"llvm\.(a?sin|a?cos|a?tan|atan2|sinh|cosh|tanh|exp|exp2|exp10|log|log2|log10|pow)\.f(32|64)"
)
_REMAINDER = re.compile(r"frem (?:\w+ )*?(double|float) ([^,]+), ([^,\s]+)")


def ptx_for(function: Any, record: Layout, ports: Layout, author: type) -> bytes:
    """`function` takes (record, ports, job, env). A call that a GPU cannot make is blamed on `author`."""
    kinds = record, ports, int, int

    def translate() -> bytes:
        compiled = compile_result(function, *kinds)
        entry = _ENTRY_CODE.format(entry=ENTRY, words=ports.size, function=compiled.fndesc.llvm_func_name)
        module = _with_maths(str(compiled.library._get_module_for_linking()) + entry)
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


def _with_maths(code: str) -> Any:
    """The module, with each call of the C maths library turned into one of libdevice."""
    # The GPU's own remainder is rounded, and C's is exact.
    code = _REMAINDER.sub(r"call \1 @exact_remainder.\1(\1 \2, \1 \3)", code)
    code += (
        "declare double @exact_remainder.double(double, double)\ndeclare float @exact_remainder.float(float, float)\n"
    )
    library = _for_the_gpu(llvm.parse_bitcode(Path(find_bitcode_lib("device")).read_bytes()))
    offered = {function.name for function in library.functions}
    renamed, declared = {}, set()
    for name in re.findall(r"^declare [^@]*@([\w.]+)\(", code, re.M):
        if (stand_in := _stand_in(name)) in offered or stand_in.startswith("llvm."):
            renamed[name] = stand_in
    code = re.sub(r"@([\w.]+)\(", lambda call: f"@{renamed.get(call[1], call[1])}(", code)

    def once(declaration: re.Match[str]) -> str:
        is_new = declaration[1] not in declared
        declared.add(declaration[1])
        return declaration[0] * is_new

    module = _for_the_gpu(llvm.parse_assembly(re.sub(r"^declare [^@]*@([\w.]+)\(.*", once, code, flags=re.M)))
    module.link_in(library)
    return module


def _stand_in(name: str) -> str:
    if match := _FROM_A_LIBRARY.fullmatch(name):
        name = match[1] + "f" * (match[2] == "32")
    own = {"exact_remainder.double": "fmod", "exact_remainder.float": "fmodf"}
    name = own.get(name, name.removeprefix("numba_"))
    return {"sqrt": "llvm.sqrt.f64", "sqrtf": "llvm.sqrt.f32"}.get(name, f"__nv_{name}")


def _optimise(module: Any) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY and not value.name.startswith("llvm."):
            value.linkage = "internal"  # So that whatever the entry does not reach is dropped.
    builder = llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options(3))
    builder.getModulePassManager().run(module, builder)
