"""Rewrites LLVM code to call NVIDIA's libdevice where it called the C maths library, which a GPU does not have."""

import re
from collections.abc import Container
from pathlib import Path
from typing import Any

from cuda.pathfinder import find_bitcode_lib
from llvmlite import binding as llvm

_DECLARATION, _CALLEE = re.compile(r"^declare [^@]*@([\w.]+)\(.*", re.M), re.compile(r"@([\w.]+)\(")
# LLVM has instructions for square roots, rounding and the like. These it expects to find in a library.
_FROM_A_LIBRARY = re.compile(r"llvm\.(a?sin|a?cos|a?tan|atan2|sinh|cosh|tanh|exp(?:2|10)?|log(?:2|10)?|pow)\.f(32|64)")
_REMAINDER = re.compile(r"frem (?:\w+ )*?(double|float) ([^,]+), ([^,\s]+)")
_FMOD = {"double": "fmod", "float": "fmodf"}


def libdevice() -> Any:
    return llvm.parse_bitcode(Path(find_bitcode_lib("device")).read_bytes())


def calling_libdevice(code: str, offered: Container[str]) -> str:
    """`offered` holds the names of libdevice's functions."""
    # A GPU's own remainder is rounded, and C's is exact.
    code = _REMAINDER.sub(lambda m: f"call {m[1]} @{_FMOD[m[1]]}({m[1]} {m[2]}, {m[1]} {m[3]})", code)
    code += "".join(f"declare {kind} @{name}({kind}, {kind})\n" for kind, name in _FMOD.items())
    renamed = {name: _stand_in(name, offered) for name in _DECLARATION.findall(code)}
    code = _CALLEE.sub(lambda m: f"@{renamed.get(m[1], m[1])}(", code)
    # Two names may now be one, and a function may be declared only once.
    declarations = {m[1]: m[0] for m in _DECLARATION.finditer(code)}
    return "\n".join([_DECLARATION.sub("", code), *declarations.values()])


def _stand_in(name: str, offered: Container[str]) -> str:
    match = _FROM_A_LIBRARY.fullmatch(name)
    in_c = match[1] + "f" * (match[2] == "32") if match else name.removeprefix("numba_")
    if in_c in ("sqrt", "sqrtf"):
        return "llvm.sqrt.f64" if in_c == "sqrt" else "llvm.sqrt.f32"
    return f"__nv_{in_c}" if f"__nv_{in_c}" in offered else name
