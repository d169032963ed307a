"""What the native chains share: the loop of sweeps, the running sums, and several chains as one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jaxnrt.native import vectors
from jaxnrt.native.cells import Counts, Text
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import Weights
from jaxnrt.native.vectors import WIDTH, Vector, aligned_zeros, filled, load, store
from jaxnrt.posterior.chain import CHUNK_SWEEPS, FLOOR
from jaxnrt.posterior.trace import Trace, stacked, trace_of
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
        likelihoods, tallies = np.zeros((1, num_sweeps)), []
        self.adapt(random, keep=keep)
        for number in range(num_sweeps):
            likelihoods[0, number] = self.sweep(random)
            tallies.append(np.array(self.tally()))
            if keep:
                self.add_draw()
            self.num_done += 1
        # The buffer may have grown, so the last is the widest.
        tables = np.zeros((len(tallies[-1]), 1, num_sweeps, tallies[-1].shape[1]))
        for number, tally in enumerate(tallies):
            tables[:, 0, number, : tally.shape[1]] = tally
        return trace_of(likelihoods, *tables)

    def tally(self) -> tuple[np.ndarray, ...]:
        """What `trace_of` takes of each slot."""
        return (self.counts.sizes,)

    def averages(self, docs: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums, alive = self.sums, self.sums.lifetimes > 0
        return sums.proportions[docs][:, alive], sums.theta[words][:, alive] / sums.lifetimes[alive]

    def start_sums(self, kind: Any, given: Arrays) -> None:
        """From 0, or from those `given`. The last two of a `kind` are by word and by document."""
        by_word, by_doc = self.counts.by_word, self.counts.by_doc
        by_topic = np.zeros((len(kind._fields) - 2, by_doc.shape[1]))
        self.sums = kind(
            *by_topic, *(aligned_zeros(n.shape, np.float32) for n in (by_word, by_doc))
        )
        for name, table in within("sums", given).items():
            getattr(self.sums, name)[..., : table.shape[-1]] = table

    def tokens_and_sums(self, num_slots: int) -> Arrays:
        sums = {name: table[..., :num_slots] for name, table in self.sums._asdict().items()}
        return {"topics": self.counts.topics} | under("sums", sums)

    def add_means(self, weights: Weights) -> None:
        """Add the draw's conditional means to the sums. A free slot needs a scale of 0."""
        cells, counts, num_words = self.cells, self.counts, self.text.num_words
        per_token = (1 / (weights.eta.sum(dtype=np.float64) + counts.sizes)).astype(np.float32)
        given = self.sums.proportions, self.sums.theta, counts, weights, per_token

        def add_part(part: int) -> None:
            docs = int(cells.blocks[part]), int(cells.blocks[part + 1])
            words = (num_words * end // cells.num_parts for end in (part, part + 1))
            _add_rows(*given, *docs, *words)

        self.threads.run(add_part, cells.num_parts)

    def adapt(self, random: np.random.Generator, *, keep: bool) -> None:
        """Before each chunk, for changes that are no part of a sweep."""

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
        self._threads, num_teams = threads, min(threads.count, num_chains)
        team = threads.team(threads.count // num_teams)
        self.chains = [make(number, team) for number in range(num_chains)]
        team_tokens = len(self.chains[0].text.words) * math.ceil(num_chains / num_teams)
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
        return self._threads.map(task, len(self.chains))


@kernel
def _add_rows(
    proportions: np.ndarray,
    theta: np.ndarray,
    counts: Counts,
    weights: Weights,
    per_token: np.ndarray,
    first_doc: int,
    end_doc: int,
    first_word: int,
    end_word: int,
) -> None:
    size = len(per_token)
    for doc in range(first_doc, end_doc):
        sums, row = filled(0), proportions[doc]
        for k in range(0, size, WIDTH):
            sums = sums + mean_use(counts, weights, doc, k)
        normalizer = 1 / vectors.total(sums)
        for k in range(0, size, WIDTH):
            store(row, k, load(row, k) + mean_use(counts, weights, doc, k) * normalizer)
    for word in range(first_word, end_word):
        row, of_word, eta = theta[word], counts.by_word[word], weights.eta[word]
        for k in range(0, size, WIDTH):
            store(row, k, load(row, k) + (eta + load(of_word, k)) * load(per_token, k))


@inlined
def mean_use(counts: Counts, weights: Weights, doc: int, k: int) -> Vector:
    """The mean of r pi beta, up to a factor, for the WIDTH topics from k."""
    prior = load(weights.prior, k)
    is_on = weights.indicators[k // WIDTH, doc]
    use = vectors.where(is_on, prior + load(counts.by_doc[doc], k), FLOOR * prior)
    return load(weights.scales[weights.classes[doc]], k) * use
