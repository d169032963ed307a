"""How much memory the machine has, and the refusal of a fit that needs more."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from jaxnrt.utils.wording import counted

# Linux's control groups: the process's own, and where each version keeps a group's limit.
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def host_bytes() -> int:
    """All of it, whatever else is using it."""
    machine = psutil.virtual_memory().total
    with suppress(OSError, RuntimeError):  # on Windows, if performance counters are off
        machine += psutil.swap_memory().total
    return min([machine, *_group_limits()])


def _group_limits() -> Iterator[int]:
    """Of the process's group and of all that hold it, as in a container or a cluster's job."""
    for line in _read(OWN_GROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        for controller in LIMIT_FILES.keys() & controllers.split(","):
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                limit = _read(GROUPS / controller / folder / LIMIT_FILES[controller]).strip()
                if limit.isdigit():
                    yield int(limit)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""


def check_memory(
    needed: int,
    total: int,
    num_chains: int,
    capacity: int,
    more_remedies: Iterable[str] = (),
    kind: str = "memory",
) -> None:
    if needed > total:
        remedies = ["fewer topics (num_topics, max_topics, or a lower detail)"]
        remedies += ["fewer words or documents", *more_remedies]
        if num_chains > 1:
            remedies.append("fewer chains")
        raise MemoryError(
            f"{counted(num_chains, 'chain')} with {capacity:,} topic slots would need about "
            f"{in_gigabytes(needed)} of {kind}, and there are {in_gigabytes(total)}; "
            f"use {', or '.join(remedies)}"
        )


def in_gigabytes(num_bytes: int) -> str:
    return f"{max(num_bytes / 1e9, 0.1):,.1f} GB"
