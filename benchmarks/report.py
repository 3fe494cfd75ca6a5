"""Writes a benchmark's tables into the docs."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def row(*cells):
    line = f"| {' | '.join(map(str, cells))} |"
    print(line, flush=True)
    return line


def table(headings, rows):
    """`rows` may be lazy; each is printed as it is measured."""
    print()
    return "\n".join([row(*headings), row(*["---"] * len(headings)), *(row(*cells) for cells in rows)])


def machine():
    cpu = re.search(r"model name\s*: (.*)", info.read_text()) if (info := Path("/proc/cpuinfo")).exists() else None
    packages = ", ".join(f"{name} {version(name)}" for name in ("gymnasium", "numpy", "numba"))
    processor = cpu[1] if cpu else platform.processor()
    return f"{os.cpu_count()} cores of {processor}; Python {platform.python_version()}, {packages}."


def write(page, section, text):
    """Replaces what stands between `<!-- section -->` and `<!-- end -->`."""
    path, marks = DOCS / page, rf"(<!-- {section} -->\n).*?(<!-- end -->)"
    path.write_text(
        re.sub(marks, lambda m: f"{m[1]}{text}\n{m[2]}", path.read_text("utf-8"), count=1, flags=re.S),
        "utf-8",
    )
