"""How much memory this process may use."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def memory_size() -> int:
    """Bytes of physical memory, or the limit of a container, batch job or service if that is lower."""
    return min([physical_memory(), *cgroup_limits(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def physical_memory() -> int:
    if sys.platform == "win32":
        import ctypes  # only here, since some builds of Python lack it

        # Windows' MEMORYSTATUSEX is eight 64-bit words: its own size, then the physical memory, then others.
        status = (ctypes.c_uint64 * 8)(64)
        if not ctypes.windll.kernel32.GlobalMemoryStatusEx(status):
            raise ctypes.WinError()
        return status[1]
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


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
