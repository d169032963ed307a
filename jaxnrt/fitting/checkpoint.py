"""When the processes of a run save their work, and how they find it again."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jaxnrt.corpus.notices import UnsavedWorkWarning, warn_at_caller
from jaxnrt.utils.archive import Arrays, under, within, without


@dataclass(frozen=True)
class Hosts:
    """By default, this process alone. All of them must make the same calls."""

    rank: int = 0
    # Every process's small array, along a first axis.
    gather: Callable[[ArrayLike], np.ndarray] = lambda values: np.asarray(values)[None]

    @contextmanager
    def failing_together(self) -> Iterator[None]:
        """An error in one process stops the others, which would otherwise wait for it."""
        try:
            yield
        except Exception:
            self.gather(True)
            raise
        if (failed := self.gather(False)).any():
            raise RuntimeError(f"process {failed.argmax()} stopped with an error; see its output")


# A run saves this often, unless writing would take more than the given share of its time.
SECONDS_BETWEEN_SAVES, SHARE_FOR_SAVING = 15.0, 0.05


class Checkpoint:
    """The results of finished stages, and the latest state of the stage that is running.

    Each is some arrays under a name. Without `write`, nothing is kept. The `hosts` save together,
    since each holds a part of the arrays.
    """

    def __init__(
        self,
        write: Callable[[Arrays], None] | None = None,
        saved: Mapping[str, np.ndarray] | None = None,
        hosts: Hosts | None = None,
    ) -> None:
        self.hosts = hosts or Hosts()
        self._write = write
        self._kept = dict(saved or {})
        self._due = time.monotonic() + SECONDS_BETWEEN_SAVES
        self._is_interrupted = self._has_unsaved = False

    def take(self, name: str) -> Arrays:
        """The saved arrays of a stage, if any. They are not kept any longer."""
        arrays = within(name, self._kept)
        self.drop(name)
        return arrays

    def has(self, name: str) -> bool:
        return bool(within(name, self._kept))

    def once(self, name: str, compute: Callable[[], Mapping[str, Any]]) -> Arrays:
        """`compute()`, unless an earlier run got that far. Ctrl-C saves the earlier results."""
        if saved := within(name, self._kept):
            return saved
        try:
            arrays = under(name, compute())
        except KeyboardInterrupt:
            if self._has_unsaved:
                self._save({})
            raise
        if self._write:
            self._kept, self._has_unsaved = self._kept | arrays, True
            self.offer(name, dict)
        return within(name, arrays)

    def drop(self, name: str) -> None:
        """Leave a finished stage out of later saves."""
        self._kept = without(name, self._kept)

    def offer(self, name: str, snapshot: Callable[[], Arrays], *, at_once: bool = False) -> None:
        """Call it between chunks of work. It saves if that is due, or if Ctrl-C is waiting."""
        if not self._write:
            return
        wishes = self._is_interrupted, at_once or time.monotonic() >= self._due
        is_interrupted, is_due = map(any, self.hosts.gather(wishes).T)
        if is_interrupted or is_due:
            self._save(under(name, snapshot()))
        if is_interrupted:
            raise KeyboardInterrupt

    @contextmanager
    def holding_interrupts(self) -> Iterator[None]:
        """Make a first Ctrl-C wait for `offer` or the block's end, when the state is whole."""

        def hold(*_: object) -> None:
            if self._is_interrupted:
                raise KeyboardInterrupt
            self._is_interrupted = True
            with suppress(RuntimeError):  # the signal may have come in the middle of a print
                print("\nSaving before it stops; Ctrl-C again stops at once.", file=sys.stderr)

        is_ours = threading.current_thread() is threading.main_thread()
        is_ours &= signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if not (self._write and is_ours):
            yield
            return
        signal.signal(signal.SIGINT, hold)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self._is_interrupted:
            raise KeyboardInterrupt

    def _save(self, running: Arrays) -> None:
        assert self._write
        start, self._has_unsaved = time.monotonic(), False
        try:
            with self.holding_interrupts():
                self._write(self._kept | running)
        except OSError as error:
            warn_at_caller(f"{error}; the earlier checkpoint stays as it was", UnsavedWorkWarning)
        now = time.monotonic()
        self._due = now + max(SECONDS_BETWEEN_SAVES, (now - start) / SHARE_FOR_SAVING)
