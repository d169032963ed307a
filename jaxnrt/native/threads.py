"""Threads for kernels, which run without the interpreter's lock."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


@dataclass(frozen=True)
class Threads:
    """A share of a fit's threads, the caller's own included.

    A sweep of a small corpus hands out tasks every half millisecond. The futures of a thread pool
    would take a tenth of that, and so they go through plain queues.
    """

    count: int = 1
    # Where its own tasks go, and then where those of its teams go.
    queues: tuple[SimpleQueue[Any], ...] = ()

    def team(self, count: int) -> "Threads":
        """For use inside a task."""
        return Threads(count, self.queues[1:])

    def run(self, task: Callable[[int], Result], num_tasks: int) -> list[Result]:
        """`task(0)`, `task(1)`, ... at once, or in turn if no thread was started."""
        if not self.queues:
            return list(map(task, range(num_tasks)))
        replies: SimpleQueue[Any] = SimpleQueue()
        for number in range(1, num_tasks):
            self.queues[0].put((task, number, replies))
        results = [task(0)] * num_tasks
        for _ in range(1, num_tasks):
            number, result, error = replies.get()
            if error:
                raise error
            results[number] = result
        return results

    def map(self, task: Callable[[int], Result], num_tasks: int) -> list[Result]:
        """As `run`, for more tasks than threads."""
        size = min(self.count, num_tasks)
        parts = self.run(lambda first: list(map(task, range(first, num_tasks, size))), size)
        return [parts[number % size][number // size] for number in range(num_tasks)]


@contextmanager
def start_threads(count: int | None) -> Iterator[Threads]:
    """By default, as many as the process's affinity and its container's quota allow.

    No thread outlives the block, so a process may fork between fits.
    """
    count = joblib.cpu_count() if count is None else int(count)
    with ExitStack() as stack:
        # Those that lead teams stop first, so that after an error none waits for a thread that
        # has gone.
        inner, outer = (stack.enter_context(_workers(count - 1)) for _ in range(2))
        # Idle BLAS threads spin on the cores that the kernels need.
        stack.enter_context(threadpool_limits(1, "blas"))
        yield Threads(count, (outer, inner) if count > 1 else ())


@contextmanager
def _workers(count: int) -> Iterator[SimpleQueue[Any]]:
    tasks: SimpleQueue[Any] = SimpleQueue()
    workers = [Thread(target=_work, args=(tasks,), daemon=True) for _ in range(count)]
    try:
        for worker in workers:
            worker.start()
        yield tasks
    finally:
        for _ in workers:
            tasks.put(None)
        for worker in filter(Thread.is_alive, workers):
            worker.join()


def _work(tasks: SimpleQueue[Any]) -> None:
    for task, number, replies in iter(tasks.get, None):
        try:
            replies.put((number, task(number), None))
        except BaseException as error:  # the caller raises it
            replies.put((number, None, error))
        del task  # it may hold a chain's tables
