"""What the native chains share, and several of them as one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jaxnrt.chain.interface import CHUNK_SWEEPS, Arrays, Stretch, stacked, under, within
from jaxnrt.native.cells import Counts, Text
from jaxnrt.native.threads import Threads

# A large corpus has shorter chunks, so that Ctrl-C and the progress bar wait only for seconds.
CHUNK_TOKENS = 2**27


class OneChain:
    """A model supplies `start`, `sweep`, `add_draw`, `averages`, `result` and its state."""

    counts: Counts

    def __init__(self, seed: Sequence[int], text: Text, threads: Threads) -> None:
        self.seed, self.text, self.num_done = seed, text, 0
        self.cells = text.cells(threads.count)
        self.threads = replace(threads, count=self.cells.num_parts)

    def advance(self, num_sweeps: int, *, keep: bool) -> Stretch:
        # The stream follows from the number of the sweep, so a checkpoint need not hold it.
        random = np.random.default_rng([*self.seed, self.num_done + 1])
        trace = Stretch(np.zeros((1, num_sweeps), np.int32), np.zeros((1, num_sweeps), np.float32))
        self.adapt(random, keep=keep)
        for number in range(num_sweeps):
            trace.log_likelihood[0, number] = self.sweep(random)
            trace.active_topics[0, number] = np.count_nonzero(self.counts.sizes)
            if keep:
                self.add_draw()
            self.num_done += 1
        return trace

    def adapt(self, random: np.random.Generator, *, keep: bool) -> None:
        """Before each chunk, for changes that belong in warm-up."""

    def sweep(self, random: np.random.Generator) -> float:
        """Draw every variable, and give the log-likelihood."""
        raise NotImplementedError

    def add_draw(self) -> None:
        raise NotImplementedError


class SideBySide:
    """The `Chain` of the native back end.

    Chains exchange nothing, so the threads are spread over them first, in equal teams.
    """

    def __init__(
        self, make: Callable[[int, Threads], Any], num_chains: int, threads: Threads
    ) -> None:
        self._threads, self._num_teams = threads, min(threads.count, num_chains)
        team = threads.team(threads.count // self._num_teams)
        self.chains = [make(number, team) for number in range(num_chains)]
        team_tokens = len(self.chains[0].text.words) * math.ceil(num_chains / self._num_teams)
        lengths = [size for size in range(2, CHUNK_SWEEPS + 1) if CHUNK_SWEEPS % size == 0]
        self.chunk_sweeps = max([1, *(n for n in lengths if n * team_tokens <= CHUNK_TOKENS)])

    def start(self, starts: Sequence[Any]) -> None:
        self._each(lambda number: self.chains[number].start(starts[number]))

    def advance(self, num_sweeps: int, *, keep: bool) -> Stretch:
        return stacked(
            self._each(lambda number: self.chains[number].advance(num_sweeps, keep=keep))
        )

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        return [chain.averages(docs, words) for chain in self.chains]

    def state(self) -> Arrays:
        arrays: Arrays = {}
        for number, chain in enumerate(self.chains):
            arrays |= under(number, chain.state() | {"num_done": chain.num_done})
        return arrays

    def restore(self, state: Arrays) -> None:
        for number, chain in enumerate(self.chains):
            own = within(number, state)
            chain.num_done = int(own.pop("num_done"))
            chain.restore(own)

    def results(self) -> list[Any]:
        return [chain.result() for chain in self.chains]

    def _each(self, task: Callable[[int], Any]) -> list[Any]:
        size, results = self._num_teams, [None] * len(self.chains)

        def run_team(team: int) -> None:
            results[team::size] = map(task, range(team, len(results), size))

        self._threads.run(run_team, size)
        return results
