"""How much memory this process may use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path


@cache
def memory_size() -> float:
    """Bytes of physical memory, or the limit of a container, batch job or service if that is lower."""
    # Windows has no such call, and itself refuses at once what it cannot give.
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else inf
    return min([size, *cgroup_limits(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def cgroup_limits(membership: Path, mount: Path) -> Iterator[int]:
    """The limits of our Linux control group and of every group above it, in versions 2 and 1."""
    for line in membership.read_text(errors="replace").splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            top, name = mount, "memory.max"
        elif "memory" in controllers.split(","):
            top, name = mount / "memory", "memory.limit_in_bytes"
        else:
            continue
        ours = Path(group.lstrip("/"))
        for folder in ours, *ours.parents:
            with suppress(OSError, ValueError):  # no file, or "max", is no limit
                yield int((top / folder / name).read_bytes())
