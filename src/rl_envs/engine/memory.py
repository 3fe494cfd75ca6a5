"""How much memory this process can still take before the system ends it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil

MEMBERSHIPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# For each version of Linux's control groups: where they are, a group's limit and use, and the part that can be freed.
_VERSIONS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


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
