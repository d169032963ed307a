"""Use the cores for work that holds the interpreter's lock.

Unlike those of multiprocessing, loky's processes neither fork nor run the user's script again.
Each has its own pipe, which closes when either end dies. With the shared pipe of an executor, a
worker that is killed while it answers hangs its parent, and one whose parent is killed lives on.
"""

import gc
import os
import secrets
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import Pipe, current_process, resource_tracker
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from jaxnrt.utils.threads import num_cores

Result = TypeVar("Result")
_STOPPED = (
    "a worker process was stopped, most often for lack of memory; free some, or set the "
    "environment variable LOKY_MAX_CPU_COUNT=1 to work in one process"
)
_ENVIRONMENT = Lock()


class Workers(ExitStack):
    """Processes that last until the end of a `with` block. If none is started, calls run here.

    Either way, `hash` agrees among the calls.
    """

    count = 0
    _state: Any = None

    def start(self, wanted: int, make_state: Callable[[], Any]) -> None:
        """On the cores that this process leaves free. Each makes a state of its own."""
        self._make_state, self._seed = make_state, secrets.randbits(32)
        self._calls = SimpleQueue[Any]()
        if wanted and not current_process().daemon:  # which may have no children
            for _ in range(min(wanted, num_cores() - 1)):
                self.add()
        if not self.count:
            self._state = make_state()

    def add(self) -> None:
        """One more, as for the core of this process while it waits."""
        from joblib.externals.loky.backend import get_context
        from joblib.externals.loky.backend.utils import kill_process_tree

        (ours, theirs), seed = Pipe(), {"PYTHONHASHSEED": str(self._seed)}
        process = get_context("loky").Process(target=_serve, args=[theirs], env=seed)
        with theirs, _passing_on_path(), _holding_interrupts():
            process.start()
            self.callback(kill_process_tree, process)
            self.callback(self._calls.put, None)
        Thread(target=self._feed, args=[ours], daemon=True).start()
        self.count += 1

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """The function gets the state before the arguments."""
        future = Future[Result]()
        if self.count:
            self._calls.put((future, (function, arguments)))
        else:
            future.set_result(function(self._state, *arguments))
        return future

    def _feed(self, pipe: Any) -> None:
        with pipe:
            failure, _ = _ask(pipe, self._make_state)
            for future, call in iter(self._calls.get, None):
                error, result = (failure, None) if failure else _ask(pipe, call)
                if error:
                    future.set_exception(error)
                else:
                    future.set_result(result)


def _ask(pipe: Any, message: Any) -> tuple[Exception | None, Any]:
    """An error, or else a result."""
    try:
        pipe.send(message)
        error, result = pipe.recv()
    except (EOFError, OSError):
        return ChildProcessError(_STOPPED), None
    except Exception as failure:
        return failure, None
    return error, result


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent ends it
    gc.disable()
    with suppress(EOFError, OSError):
        try:
            state = pipe.recv()()
            pipe.send((None, None))
            while True:
                function, arguments = pipe.recv()
                pipe.send((None, function(state, *arguments)))
        except Exception as error:
            pipe.send((error, None))


@contextmanager
def _passing_on_path() -> Iterator[None]:
    """Or a new interpreter would run a `random.py` of the current folder in place of Python's.

    Loky's resource trackers start with the first worker, and take only `os.environ`.
    """
    own = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with _ENVIRONMENT:
        usual = {name: os.environ[name] for name in own if name in os.environ}
        try:
            os.environ.update(own)
            yield
        finally:
            for name in own.keys() - usual.keys():
                os.environ.pop(name, None)
            os.environ.update(usual)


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
