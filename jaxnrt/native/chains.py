"""What the native chains share, and several of them as one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jaxnrt.native.cells import Counts, Text
from jaxnrt.native.threads import Threads
from jaxnrt.native.vectors import aligned_zeros
from jaxnrt.posterior.draws import CHUNK_SWEEPS, Trace, stacked
from jaxnrt.utils.archive import Arrays, under, within

# A large corpus has shorter chunks, so that Ctrl-C and the progress bar wait only for seconds.
CHUNK_TOKENS = 2**27


class OneChain:
    """A model supplies `start`, `sweep`, `add_draw` and `state`."""

    counts: Counts
    sums: Any

    def __init__(self, seed: Sequence[int], text: Text, threads: Threads) -> None:
        self.seed, self.text, self.num_done = seed, text, 0
        self.cells = text.cells(threads.count)
        self.threads = replace(threads, count=self.cells.num_parts)

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        # The stream follows from the number of the sweep, so a checkpoint need not hold it.
        random = np.random.default_rng([*self.seed, self.num_done + 1])
        trace = Trace(np.zeros((1, num_sweeps), np.int32), np.zeros((1, num_sweeps), np.float32))
        self.adapt(random, keep=keep)
        for number in range(num_sweeps):
            trace.log_likelihood[0, number] = self.sweep(random)
            trace.active_topics[0, number] = np.count_nonzero(self.counts.sizes)
            if keep:
                self.add_draw()
            self.num_done += 1
        return trace

    def averages(self, docs: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums, alive = self.sums, self.sums.lifetimes > 0
        return sums.proportions[docs][:, alive], sums.theta[words][:, alive] / sums.lifetimes[alive]

    def _start_sums(self, kind: Any, given: Arrays) -> None:
        """From 0, or from those `given`. The last two of a `kind` are by word and by document."""
        by_word, by_doc = self.counts.by_word, self.counts.by_doc
        by_topic = np.zeros((len(kind._fields) - 2, by_doc.shape[1]))
        self.sums = kind(
            *by_topic, *(aligned_zeros(n.shape, np.float32) for n in (by_word, by_doc))
        )
        for name, table in within("sums", given).items():
            getattr(self.sums, name)[..., : table.shape[-1]] = table

    def _tokens_and_sums(self, num_slots: int) -> Arrays:
        sums = {name: table[..., :num_slots] for name, table in self.sums._asdict().items()}
        return {"topics": self.counts.topics} | under("sums", sums)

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

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        for chain in self.chains:
            chain.num_done = num_done
        self._each(lambda number: self.chains[number].start(states[number]))

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        return stacked(
            self._each(lambda number: self.chains[number].advance(num_sweeps, keep=keep))
        )

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        return [chain.averages(docs, words) for chain in self.chains]

    def states(self) -> list[Arrays]:
        return [chain.state() for chain in self.chains]

    def _each(self, task: Callable[[int], Any]) -> list[Any]:
        size, results = self._num_teams, [None] * len(self.chains)

        def run_team(team: int) -> None:
            results[team::size] = map(task, range(team, len(results), size))

        self._threads.run(run_team, size)
        return results
