"""Use the cores for work that holds the interpreter's lock.

Unlike those of multiprocessing, loky's processes neither fork nor run the user's script again.
Each has its own pipe, which closes when either end dies. With the shared pipe of an executor, a
worker that is killed while it answers hangs its parent, and one whose parent is killed lives on.
"""

import gc
import pickle
import secrets
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache, partial
from multiprocessing import Pipe, current_process, resource_tracker
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from jaxnrt.utils.threads import num_cores

Result = TypeVar("Result")


class Workers(ExitStack):
    """Processes that last until the end of a `with` block. If none is started, calls run here.

    Either way, `hash` agrees among the calls that follow `start`.
    """

    _threads: ThreadPoolExecutor | None = None

    def start(self, wanted: int) -> int:
        """Gives the number that it could start."""
        if not wanted or current_process().daemon or num_cores() == 1:  # a daemon may have none
            return 0
        from joblib.externals.loky.backend import get_context
        from joblib.externals.loky.backend.utils import kill_process_tree

        count, seed = min(wanted, num_cores()), {"PYTHONHASHSEED": str(secrets.randbits(32))}
        self._idle = SimpleQueue[Any]()
        self._threads = self.enter_context(ThreadPoolExecutor(count))
        for _ in range(count):
            ours, theirs = Pipe()
            process = get_context("loky").Process(target=_serve, args=[theirs], env=seed)
            with theirs, _holding_interrupts():
                process.start()
                self.callback(kill_process_tree, process)
            self._idle.put(ours)
        self.callback(self._threads.shutdown, wait=False, cancel_futures=True)
        return count

    def shared(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The function's result, as an argument for calls. Each worker makes its own, once."""
        make = partial(function, *arguments)
        return _StandIn(pickle.dumps(make)) if self._threads else make()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        if self._threads:
            return self._threads.submit(self._ask, partial(function, *arguments))
        future = Future[Result]()
        future.set_result(function(*arguments))
        return future

    def _ask(self, call: Callable[[], Any]) -> Any:
        pipe = self._idle.get()
        try:
            pipe.send(call)
            result, error = pipe.recv()
        except (EOFError, OSError):
            raise ChildProcessError(
                "a worker process was stopped, most often for lack of memory; free some, or set "
                "the environment variable LOKY_MAX_CPU_COUNT=1 to work in one process"
            ) from None
        finally:
            self._idle.put(pipe)
        if error:
            raise error
        return result


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent ends it
    gc.disable()
    with suppress(EOFError, OSError):
        while True:
            call = pipe.recv_bytes()
            try:
                answer: Any = pickle.loads(call)(), None
            except Exception as error:
                answer = None, error
            pipe.send(answer)


class _StandIn(NamedTuple):
    make: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _made, (self.make,)


@lru_cache(1)
def _made(make: bytes) -> Any:
    return pickle.loads(make)()


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    """A worker inherits the mask, so Ctrl-C does not reach it even while it starts."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # its start would lift the mask
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)
