"""Refuses a batch that needs more memory than this process can take before the system ends it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from rl_envs.compiler.layout import width
from rl_envs.engine.storage import array_shapes
from rl_envs.spec.settings import Settings
from rl_envs.spec.state import state_layout

_WORTH_CHECKING = 50e6  # Bytes.
MEMBERSHIPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# For each version of Linux's control groups: where they are, a group's limit and use, and the part that can be freed.
_VERSIONS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def refuse_if_too_large(settings: Settings, trail_length: int) -> None:
    world = settings.world
    state = state_layout(world.rules().state)
    words = state.size + trail_length * sum(width(state.kinds[name]) for name in world.trail)
    words += 2 * world.record_layout().own_size * bool(settings.all_spreads)
    arrays = array_shapes(state, world.array_sizes()).values()
    each = sum(np.prod(shape, dtype=float) * np.dtype(dtype).itemsize for shape, dtype in arrays)
    # Two steps' observations, a final one, and the batched spaces' bounds.
    each += 5 * settings.structure[1].bytes_each
    each += 8 * words + 18 * len(world.actions())
    require_memory(settings.count * float(each), f"a batch of {settings.count:,} envs")


def require_memory(needed: float, what: str) -> None:
    if needed > _WORTH_CHECKING and needed > (free := free_bytes()):
        raise MemoryError(f"{what} needs {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free")


def free_bytes() -> int:
    """psutil sees the whole machine, but a container or a cluster job may be allowed much less."""
    return min([psutil.virtual_memory().available, *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    for membership in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else ():
        _, controller, path = membership.split(":", 2)
        if controller not in _VERSIONS:
            continue
        root, limit, usage, freeable = _VERSIONS[controller]
        own = Path(path.lstrip("/"))
        for group in (GROUPS / root / name for name in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # The group is hidden from us, or its limit is "max".
                statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                used = int((group / usage).read_text()) - int(statistics.get(freeable, 0))
                yield int((group / limit).read_text()) - used
