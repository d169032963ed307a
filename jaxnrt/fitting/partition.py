"""A partition of the tokens into topics, under LDA with everything else integrated out."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from jaxnrt.fitting.burstiness import Predictions
from jaxnrt.fitting.plan import MOST_TOKENS
from jaxnrt.native.cells import Cells, Counts, Text, count_topics
from jaxnrt.native.lda import dirichlet_weights
from jaxnrt.native.merges import Partners, add_fit_changes, add_merged_complexities
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import step_tokens
from jaxnrt.posterior.priors import Eta
from jaxnrt.posterior.repeats import REPEAT, renumbered
from jaxnrt.utils.archive import Arrays

# An accelerator could sweep any text, but the host must still split, merge and tune.
MOST_TOKENS_ON_ACCELERATORS = 2**23
PRIOR_RANGE = 1e-4, 10.0
TUNING_STEPS = 10
# A word's eta is shrunk towards the others', as if every word had been new to so many more topics.
ETA_SHRINKAGE = 3
# With so many topics, the words' etas get half of their spread. Fewer say too little about a word,
# and its eta would take over what tells weak topics apart.
ETA_TOPICS = 24


class Frequencies(NamedTuple):
    """Each owner and positive count that some cell of a table has, and how many do."""

    owners: np.ndarray
    counts: np.ndarray
    cells: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, axis: int | None = None) -> Self:
        """A cell's owner is its row or its column, by the `axis`."""
        filled, size = np.flatnonzero(table > 0), 1 if axis is None else table.shape[axis]
        owners = filled // table.shape[1] if axis == 0 else filled % size
        distinct, cells = np.unique(
            table.ravel()[filled] * np.int64(size) + owners, return_counts=True
        )
        return cls(distinct % size, distinct // size, cells)

    def sums(self, term: Callable[..., np.ndarray], priors: np.ndarray) -> np.ndarray:
        """For each owner, that of `term(count, its prior)` over its cells."""
        terms = self.cells * term(self.counts, priors[self.owners])
        return np.bincount(self.owners, terms, len(priors))


@dataclass(frozen=True)
class Partition:
    """`alpha` and `eta` are the Dirichlet priors of proportions and of topics."""

    text: Text
    topics: np.ndarray
    alpha: np.ndarray
    eta: Eta
    burstiness: float = 0.0
    threads: Threads = dataclasses.field(default_factory=Threads)

    @property
    def num_topics(self) -> int:
        return len(self.alpha)

    @property
    def cells(self) -> Cells:
        return self.text.cells(self.threads.count)

    @property
    def etas(self) -> np.ndarray:
        """(V,)"""
        return np.full(self.text.num_words, self.eta, np.float64)

    @cached_property
    def counts(self) -> Counts:
        return count_topics(self.cells, self.topics, self.num_topics)

    @cached_property
    def mentions(self) -> np.ndarray:
        """Of each document."""
        return np.asarray(self.counts.by_doc.sum(axis=1))

    @property
    def sizes(self) -> np.ndarray:
        return self.counts.sizes[: self.num_topics]

    @property
    def doc_counts(self) -> np.ndarray:
        """(K, D)"""
        return self.counts.by_doc.T[: self.num_topics]

    @property
    def word_counts(self) -> np.ndarray:
        """(K, V)"""
        return self.counts.by_word.T[: self.num_topics]

    def pack(self) -> Arrays:
        topics = self.topics.astype(np.min_scalar_type(-self.num_topics))
        priors = {name: np.asarray(getattr(self, name)) for name in ("alpha", "eta", "burstiness")}
        return {"topics": topics} | priors

    @classmethod
    def unpack(cls, text: Text, saved: Arrays, threads: Threads) -> Self:
        """Earlier releases had no burstiness."""
        priors = saved["alpha"], saved["eta"][()], float(saved.get("burstiness", 0))
        return cls(text, saved["topics"].astype(np.int32), *priors, threads)

    def without_counts(self) -> Self:
        return dataclasses.replace(self)

    def reassigned(self, topics: np.ndarray, alpha: np.ndarray) -> Self:
        """The same text in other topics, less those that hold no token."""
        used = np.zeros(len(alpha) + 1, bool)
        used[topics] = True
        used = used[:REPEAT]
        topics = renumbered(topics, np.cumsum(used) - 1)
        return dataclasses.replace(self, topics=topics, alpha=alpha[used])

    def without_empty(self) -> Self:
        return self if self.sizes.all() else self.reassigned(self.topics, self.alpha)

    def tuned(self, predictions: Predictions, names: Container[str]) -> Self:
        """With those of alpha, eta and the burstiness that it `names` nearer their likeliest.

        The Dirichlets follow the fixed points of Minka (2000).
        """
        alpha, eta, burstiness = self.alpha, self.eta, self.burstiness
        if "alpha" in names:
            in_doc, lengths = self._in_doc, self._lengths
            for _ in range(TUNING_STEPS):
                push = lengths.cells @ _rise(lengths.counts, alpha.sum())
                alpha = np.clip(alpha * in_doc.sums(_rise, alpha) / push, *PRIOR_RANGE)
        if "eta" in names:
            eta, trust = self.etas, 1 / (1 + (ETA_TOPICS / self.num_topics) ** 2)
            for _ in range(TUNING_STEPS // 2):
                pulls = eta * self._of_word.sums(_rise, eta)
                mean = np.clip(pulls.mean() / _rise(self.sizes, eta.sum()).sum(), *PRIOR_RANGE)
                shares = (pulls + ETA_SHRINKAGE) ** trust
                eta = mean * shares / shares.mean()
        if "burstiness" in names:
            burstiness = predictions.likeliest_burstiness()
        return self._with_counts(self.counts, alpha=alpha, eta=eta, burstiness=burstiness)

    def complexity(self) -> float:
        """How much better mentions are predicted from all the others than one after another."""
        in_doc, of_word, lengths = self._in_doc, self._of_word, self._lengths
        return float(
            in_doc.sums(complexity_term, self.alpha).sum()
            - lengths.cells @ complexity_term(lengths.counts, self.alpha.sum())
            + of_word.sums(complexity_term, self.etas).sum()
            - complexity_term(self.sizes, self.etas.sum()).sum()
        )

    @cached_property
    def _in_doc(self) -> Frequencies:
        return Frequencies.of(self.counts.by_doc, axis=1)

    @cached_property
    def _of_word(self) -> Frequencies:
        return Frequencies.of(self.counts.by_word, axis=0)

    @cached_property
    def _lengths(self) -> Frequencies:
        return Frequencies.of(self.mentions)

    def _with_counts(self, counts: Counts, **changes: object) -> Self:
        changed = dataclasses.replace(self, **changes)  # type: ignore[arg-type]
        vars(changed)["counts"] = counts
        return changed


class Sweeper(Protocol):
    """A back end's sweeps of LDA. They need only be near its posterior, as no draw is kept."""

    most_tokens: int
    """A longer text is searched on a sample of this size."""

    def sweep(
        self,
        partition: Partition,
        num_sweeps: int,
        random: np.random.Generator,
        after_each: Callable[[], None],
    ) -> tuple[Partition, np.ndarray]:
        """The new partition, and each token's sum of the topics' weights in the last sweep."""


def sweep(
    sweeper: Sweeper,
    partition: Partition,
    num_sweeps: int,
    random: np.random.Generator,
    after_each: Callable[[], None] = lambda: None,
) -> tuple[Partition, Predictions]:
    """The new partition, and how its last sweep predicted the words."""
    partition, totals = sweeper.sweep(partition, num_sweeps, random, after_each)
    text, topics, mentions = partition.text, partition.topics, partition.mentions
    if (step := len(totals) // (2 * MOST_TOKENS_ON_ACCELERATORS) + 1) > 1:
        # Of a text that is longer than any search's sample, some documents are enough.
        docs = (np.cumsum(text.lengths > 0) - 1) % step == 0
        tokens, mentions = np.repeat(docs, text.lengths), mentions[docs]
        text = Text(text.words[tokens], text.lengths[docs], text.num_words)
        totals, topics = totals[tokens], topics[tokens]
    weights = (mentions + partition.alpha.sum()).astype(np.float32)
    totals /= np.repeat(weights, text.lengths) - (topics != REPEAT)
    return partition, Predictions(text, totals)


class CollapsedSweeper:
    """The `Sweeper` of the native kernels, which draw one token after another."""

    def __init__(self) -> None:
        self.most_tokens = MOST_TOKENS

    def sweep(
        self,
        partition: Partition,
        num_sweeps: int,
        random: np.random.Generator,
        after_each: Callable[[], None],
    ) -> tuple[Partition, np.ndarray]:
        counts = partition.counts._replace(topics=partition.topics.astype(np.int32))
        # The sweeps take over the tables; the old partition would count again if it were asked.
        del vars(partition)["counts"]
        priors = partition.alpha, partition.eta, partition.burstiness
        given = partition.cells, counts, dirichlet_weights(partition.text, *priors)
        totals = np.empty(len(counts.topics), np.float32)
        for _ in range(num_sweeps):
            step_tokens(random, *given, partition.threads, totals)
            after_each()
        return partition._with_counts(counts, topics=counts.topics), totals


def complexity_term(counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """One cell's part of `Partition.complexity`. It is 0 for a count of 0 or 1."""
    given_the_rest = counts * np.log(np.maximum(counts - 1, 0) + prior)
    return np.asarray(given_the_rest - gammaln(counts + prior) + gammaln(prior))


def _rise(counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    return np.asarray(digamma(counts + prior) - digamma(prior))


POWER_STEPS = 12
PARTNERS = 3


def split(partition: Partition, num_splits: int, random: np.random.Generator) -> Partition:
    """Cut the largest topics in two, each along the main axis of its documents and words.

    The axis is that of correspondence analysis, found by power iteration for all topics at once.
    """
    text, sizes, is_mention = partition.text, partition.sizes, partition.topics != REPEAT
    topics = partition.topics[is_mention]

    def cells_of(table: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each token's cell among those of `table` that count any, and their topics and counts."""
        filled, numbers = np.flatnonzero(table > 0), np.zeros(table.shape, np.int32)
        numbers.ravel()[filled] = np.arange(len(filled))
        own, counts = filled % table.shape[1], table.ravel()[filled]
        # Without the topic's typical count added, the axis would single out a few rare words.
        return (
            numbers[owners[is_mention], topics],
            own,
            counts,
            counts + (sizes / np.bincount(own))[own],
        )

    def standardize(values: np.ndarray, own: np.ndarray, counts: np.ndarray) -> np.ndarray:
        centred = values - (np.bincount(own, counts * values) / sizes)[own]
        spread = np.sqrt(np.bincount(own, counts * centred**2) / sizes)
        return np.asarray(centred / np.where(spread > 0, spread, 1)[own])

    docs, *doc_cells, doc_shrunk = cells_of(partition.counts.by_doc, text.docs())
    words, *word_cells, word_shrunk = cells_of(partition.counts.by_word, text.words)
    tokens = sparse.coo_array((np.ones(len(topics)), (docs, words)))
    by_word = random.normal(size=len(word_shrunk))
    for _ in range(POWER_STEPS):
        by_doc = tokens @ by_word / doc_shrunk
        by_word = standardize(by_doc @ tokens / word_shrunk, *word_cells)
    leaning = standardize(by_doc, *doc_cells)[docs] + by_word[words]
    side = leaning + random.logistic(size=len(topics)) > 0
    is_cut = np.zeros(partition.num_topics, bool)
    is_cut[np.argsort(-sizes, kind="stable")[:num_splits]] = True
    alpha = np.tile(partition.alpha / (1 + is_cut), 2)
    parted = partition.topics.copy()
    parted[is_mention] += partition.num_topics * (side & is_cut[topics])
    return partition.reassigned(parted, alpha)


def merge(
    partition: Partition,
    weight: float,
    at_least: int = 0,
    at_most: int | None = None,
    saving: float = 0.0,
) -> Partition:
    """Merge the pairs that gain, and `at_least` so many, the best first and no topic twice.

    A pair gains `saving`, plus its change in fit less `weight` times its change in complexity.
    Merging a small topic deletes it, as the next sweeps send its tokens where they belong.
    """
    pairs = _similar_pairs(partition)
    gains = _merge_gains(partition, pairs, weight) + saving
    targets, alpha = np.arange(partition.num_topics), partition.alpha.copy()
    merged: set[int] = set()
    for best in np.argsort(-gains, kind="stable"):
        count = len(merged) // 2
        if count == at_most or (gains[best] < 0 and count >= at_least):
            break
        kept, lost = pairs[best].tolist()
        if merged.isdisjoint((kept, lost)):
            merged |= {kept, lost}
            targets[lost] = kept
            alpha[kept] += alpha[lost]
    return partition.reassigned(renumbered(partition.topics, targets), alpha)


def _similar_pairs(partition: Partition) -> np.ndarray:
    """A merge loses nothing if two topics have the same words, or the same documents."""
    size, scale = partition.num_topics, partition.sizes**-0.5

    def hellinger(table: np.ndarray) -> np.ndarray:
        roots = np.sqrt(table, dtype=np.float32)
        return np.asarray(1 - (roots.T @ roots)[:size, :size] * np.outer(scale, scale))

    distances = hellinger(partition.counts.by_word) * hellinger(partition.counts.by_doc)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, kind="stable")[:, : min(PARTNERS, size - 1)]
    pairs = np.column_stack([np.repeat(np.arange(size), nearest.shape[1]), nearest.ravel()])
    return np.unique(np.sort(pairs), axis=0)


def _merge_gains(partition: Partition, pairs: np.ndarray, weight: float) -> np.ndarray:
    alpha, eta, sizes, counts = partition.alpha, partition.etas, partition.sizes, partition.counts
    cells, partners = partition.cells, Partners.of(pairs, partition.num_topics)
    word_prior = eta.sum()
    tables = (
        (counts.by_doc, np.ones(len(counts.by_doc)), alpha[pairs].sum(axis=1)),
        (counts.by_word, eta, np.ones(len(pairs))),
    )

    def gains_in(part: int) -> np.ndarray:
        fits, complexities = np.tile([0.0, 1.0], (len(pairs), 1)), np.zeros(len(pairs))
        add_fit_changes(fits, cells, counts, partners, alpha, eta, sizes + word_prior, part)
        for *by_row, by_pair in tables:
            rows, priors = (np.array_split(one, cells.num_parts)[part] for one in by_row)
            add_merged_complexities(complexities, rows, partners, priors, by_pair)
        return np.asarray(fits[:, 0] - weight * complexities)

    words, topics = np.nonzero(counts.by_word > 1)
    apart = partition._in_doc.sums(complexity_term, alpha)
    terms = complexity_term(counts.by_word[words, topics], eta[words])
    apart += np.bincount(topics, terms, len(alpha))
    apart -= complexity_term(sizes, word_prior)
    spared = apart[pairs].sum(axis=1) + complexity_term(sizes[pairs].sum(axis=1), word_prior)
    return np.asarray(sum(partition.threads.run(gains_in, cells.num_parts)) + weight * spared)
