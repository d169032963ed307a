"""Threads for kernels, which run without the interpreter's lock."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


@dataclass(frozen=True)
class Threads:
    """A share of a fit's threads, the caller's own included."""

    count: int = 1
    pool: ThreadPoolExecutor | None = None

    def run(self, task: Callable[[int], Result], num_tasks: int) -> list[Result]:
        """`task(0)`, `task(1)`, ... at once, or in turn if there is no pool."""
        if self.pool is None:
            return list(map(task, range(num_tasks)))
        others = [self.pool.submit(task, number) for number in range(1, num_tasks)]
        return [task(0), *(other.result() for other in others)]


@contextmanager
def start_threads(count: int | None) -> Iterator[Threads]:
    """By default, as many as the process's affinity and its container's quota allow.

    No thread outlives the block, so a process may fork between fits.
    """
    count = joblib.cpu_count() if count is None else int(count)
    # Idle BLAS threads spin on the cores that the kernels need.
    with ThreadPoolExecutor(max(count - 1, 1)) as pool, threadpool_limits(1, "blas"):
        yield Threads(count, pool)
