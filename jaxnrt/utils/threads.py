"""Use the cores for work that NumPy, SciPy or Arrow does without the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# Part of the work holds the lock, so more would mostly wait, each with a batch in memory.
_MOST_CORES = 4


def num_cores() -> int:
    """How many of those that the process may use are worth using."""
    from joblib import cpu_count

    return int(min(cpu_count(), _MOST_CORES))


def gather(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """All results of `in_threads`, copied: memory that a thread has held stays set aside for it."""
    return list(map(deepcopy, in_threads(function, items)))


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`. Few items are taken ahead, which bounds the memory and the wait after Ctrl-C."""
    items = iter(items)
    if len(first := list(islice(items, 2))) < 2:
        yield from map(function, first)
        return
    with ThreadPoolExecutor(count := num_cores()) as pool:
        pending: deque[Future[Result]] = deque()
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
