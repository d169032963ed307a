"""When a run saves its work, and how it finds that work again."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array
from jax.sharding import Mesh
from jax.typing import ArrayLike

from jaxnrt.corpus.notices import UnsavedWorkWarning, warn_at_caller
from jaxnrt.samplers.placement import from_each_host, to_host

Tree = TypeVar("Tree")
Arrays = dict[str, np.ndarray]
# A run saves this often, unless writing would take more than the given share of its time.
SECONDS_BETWEEN_SAVES, SHARE_FOR_SAVING = 15.0, 0.05
# Stands for an array in a tree that only gives a structure.
LEAF: Any = 0


class Checkpoint:
    """The results of finished stages, and the latest state of the stage that is running.

    Each is a tree of arrays and numbers under a name. Without `write`, nothing is kept. The
    processes of `mesh` save together, since each holds a part of the arrays.
    """

    def __init__(
        self,
        write: Callable[[Arrays], None] | None = None,
        saved: Mapping[str, np.ndarray] | None = None,
        mesh: Mesh | None = None,
    ) -> None:
        self._mesh = mesh
        self._write = write
        self._kept = dict(saved or {})
        self._due = time.monotonic() + SECONDS_BETWEEN_SAVES
        self._is_interrupted = False

    def take(self, name: str, like: Tree) -> Tree | None:
        """The saved tree with the structure of `like`, if any. It is not kept any longer."""
        arrays = self._remove(name)
        if not arrays:
            return None
        return jax.tree.map_with_path(lambda path, _: _as_leaf(arrays[_name(name, path)]), like)

    def once(self, name: str, like: Tree, compute: Callable[[], Tree]) -> Tree:
        """`compute()`, unless an earlier run got that far."""
        saved = self.take(name, like)
        tree = compute() if saved is None else saved
        if self._write:
            self._kept |= _as_arrays(name, tree)
            if saved is None:
                self._save({})
        return tree

    def drop(self, *kinds: str) -> None:
        """Leave out of later saves the finished stages whose names start with these."""
        self._kept = {name: own for name, own in self._kept.items() if not name.startswith(kinds)}

    def save(self, name: str, tree: Any) -> None:
        if self._write:
            self._save(_as_arrays(name, tree))

    def offer(self, name: str, snapshot: Callable[[], Any]) -> None:
        """Call it between chunks of work. It saves if that is due, or if Ctrl-C is waiting."""
        if not self._write:
            return
        wishes = self._is_interrupted, time.monotonic() >= self._due
        is_interrupted, is_due = map(any, from_each_host(wishes, self._mesh).T)
        if is_interrupted or is_due:
            self.save(name, snapshot())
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

    def _remove(self, name: str) -> Arrays:
        names = [own for own in self._kept if own.split("/")[0] == name]
        return {own: self._kept.pop(own) for own in names}

    def _save(self, running: Arrays) -> None:
        assert self._write
        start = time.monotonic()
        try:
            with self.holding_interrupts():
                self._write(self._kept | running)
        except OSError as error:
            warn_at_caller(f"{error}; the earlier checkpoint stays as it was", UnsavedWorkWarning)
        now = time.monotonic()
        self._due = now + max(SECONDS_BETWEEN_SAVES, (now - start) / SHARE_FOR_SAVING)


def as_key(words: ArrayLike) -> Array:
    return jax.random.wrap_key_data(jax.numpy.asarray(words), impl="threefry2x32")


def _name(name: str, path: Any) -> str:
    return f"{name}/{jax.tree_util.keystr(path, simple=True, separator='/')}"


def _as_arrays(name: str, tree: Any) -> Arrays:
    return {_name(name, path): to_host(leaf) for path, leaf in jax.tree.leaves_with_path(tree)}


def _as_leaf(array: np.ndarray) -> Any:
    """Python's numbers come back as Python's, so that the same programs are compiled."""
    return array.item() if array.ndim == 0 and array.dtype.itemsize > 4 else array
