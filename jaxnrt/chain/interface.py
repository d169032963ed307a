"""What the driver asks of a chain."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

Arrays = dict[str, np.ndarray]
# The most sweeps between two looks at the progress bar, Ctrl-C and the checkpoint.
CHUNK_SWEEPS = 25


class Stretch(NamedTuple):
    """Traces of shape (chains, sweeps)."""

    active_topics: np.ndarray
    log_likelihood: np.ndarray

    @property
    def num_sweeps(self) -> int:
        return self.active_topics.shape[1]


class Chain(Protocol):
    """One chain of one model on one back end, or several that advance together."""

    chunk_sweeps: int
    """The most that `advance` is asked for at once. It divides CHUNK_SWEEPS."""

    def start(self, starts: Any) -> None:
        """From a start for each chain."""

    def advance(self, num_sweeps: int, *, keep: bool) -> Stretch:
        """Sweep, and add each draw to the averages if `keep`."""

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each chain, those rows of its summed proportions and of its mean topics."""

    def state(self) -> Arrays:
        """All that `restore` needs. It holds until the next sweep, which may reuse the arrays."""

    def restore(self, state: Arrays) -> None:
        """In place of `start`."""

    def results(self) -> list[Any]:
        """Each chain's sums over its kept draws, with documents in the order of the corpus."""


def joined(stretches: Iterable[Stretch]) -> Stretch:
    """One after another."""
    return Stretch(*map(np.hstack, zip(*stretches, strict=True)))


def stacked(stretches: Iterable[Stretch]) -> Stretch:
    """Of different chains."""
    return Stretch(*map(np.vstack, zip(*stretches, strict=True)))


def under(folder: object, arrays: Mapping[str, Any]) -> Arrays:
    """With `folder/` before each name."""
    return {f"{folder}/{name}": np.asarray(table) for name, table in arrays.items()}


def within(folder: object, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The inverse of `under`."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
