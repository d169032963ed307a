"""A partition of the tokens into topics, under LDA with everything else integrated out."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from jaxnrt.fitting.plan import MOST_TOKENS
from jaxnrt.native.cells import Cells, Counts, Text, count_topics
from jaxnrt.native.lda import dirichlet_weights
from jaxnrt.native.merges import Partners, add_fit_changes, add_merged_complexities
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import step_tokens

# An accelerator could sweep any text, but the host must still split, merge and tune.
MOST_TOKENS_ON_ACCELERATORS = 2**23
PRIOR_RANGE = 1e-4, 10.0
TUNING_STEPS = 10


class Frequencies(NamedTuple):
    """Each topic and positive count that some row of a table has, and how many do."""

    topics: np.ndarray
    counts: np.ndarray
    repeats: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, *, by_topic: bool = False) -> Self:
        cells, width = np.flatnonzero(table > 0), table.shape[-1] if by_topic else 1
        codes = table.ravel()[cells].astype(np.int64) * width + (cells % width if by_topic else 0)
        distinct, repeats = np.unique(codes, return_counts=True)
        return cls(distinct % width, distinct // width, repeats)


@dataclass(frozen=True)
class Partition:
    """`alpha` and `eta` are the Dirichlet priors of proportions and of topics."""

    text: Text
    topics: np.ndarray
    alpha: np.ndarray
    eta: float
    threads: Threads = dataclasses.field(default_factory=Threads)

    @property
    def num_topics(self) -> int:
        return len(self.alpha)

    @property
    def cells(self) -> Cells:
        return self.text.cells(self.threads.count)

    @cached_property
    def counts(self) -> Counts:
        return count_topics(self.cells, self.topics, self.num_topics)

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

    def without_counts(self) -> Self:
        return dataclasses.replace(self)

    def reassigned(self, topics: np.ndarray, alpha: np.ndarray) -> Self:
        """The same text in other topics, less those that hold no token."""
        used = np.zeros(len(alpha), bool)
        used[topics] = True
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return dataclasses.replace(self, topics=renumbered[topics], alpha=alpha[used])

    def without_empty(self) -> Self:
        return self if self.sizes.all() else self.reassigned(self.topics, self.alpha)

    def tuned(self, *, tune_eta: bool) -> Self:
        """Priors nearer their maximum likelihood, by the fixed points of Minka (2000)."""
        alpha, eta, num_words, sizes = self.alpha, self.eta, self.text.num_words, self.sizes
        in_doc, of_word, lengths = self._frequencies
        for _ in range(TUNING_STEPS):
            rises = in_doc.repeats * _rise(in_doc.counts, alpha[in_doc.topics])
            pull = np.bincount(in_doc.topics, rises, len(alpha))
            alpha = alpha * pull / (lengths.repeats @ _rise(lengths.counts, alpha.sum()))
            alpha = np.clip(alpha, *PRIOR_RANGE)
            if tune_eta:
                push = num_words * _rise(sizes, num_words * eta).sum()
                eta = eta * (of_word.repeats @ _rise(of_word.counts, eta)) / push
                eta = min(max(eta, PRIOR_RANGE[0]), PRIOR_RANGE[1])
        return self._with_counts(self.counts, alpha=alpha, eta=float(eta))

    def complexity(self) -> float:
        """How much better tokens are predicted from all the others than one after another."""
        in_doc, of_word, lengths = self._frequencies
        return float(
            in_doc.repeats @ complexity_term(in_doc.counts, self.alpha[in_doc.topics])
            - lengths.repeats @ complexity_term(lengths.counts, self.alpha.sum())
            + of_word.repeats @ complexity_term(of_word.counts, self.eta)
            - complexity_term(self.sizes, self.text.num_words * self.eta).sum()
        )

    @cached_property
    def _frequencies(self) -> tuple[Frequencies, Frequencies, Frequencies]:
        """Of the documents' counts, the words' counts and the documents' lengths."""
        in_doc = Frequencies.of(self.counts.by_doc, by_topic=True)
        return in_doc, Frequencies.of(self.counts.by_word), Frequencies.of(self.text.lengths)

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
        """The new partition, and each sweep's mean log probability of a word given the rest."""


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
        text, alpha = partition.text, partition.alpha
        counts = partition.counts._replace(topics=partition.topics.astype(np.int32))
        # The sweeps take over the tables; the old partition would count again if it were asked.
        del vars(partition)["counts"]
        given = partition.cells, counts, dirichlet_weights(alpha, partition.eta, text.num_docs)
        fits = np.zeros(num_sweeps)
        for number in range(num_sweeps):
            fits[number] = step_tokens(random, *given, partition.threads, score_topics=False)
            after_each()
        # The kernel's normaliser counts the token itself.
        _, lengths, repeats = Frequencies.of(text.lengths)
        own_part = repeats * lengths @ np.log1p(1 / (lengths - 1 + alpha.sum()))
        return partition._with_counts(counts, topics=counts.topics), fits + own_part / len(
            text.words
        )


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
    text, topics, sizes = partition.text, partition.topics, partition.sizes

    def cells_of(table: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each token's cell among those of `table` that count any, and their topics and counts."""
        filled, numbers = np.flatnonzero(table > 0), np.zeros(table.shape, np.int32)
        numbers.ravel()[filled] = np.arange(len(filled))
        own, counts = filled % table.shape[1], table.ravel()[filled]
        # Without the topic's typical count added, the axis would single out a few rare words.
        return numbers[owners, topics], own, counts, counts + (sizes / np.bincount(own))[own]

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
    return partition.reassigned(topics + partition.num_topics * (side & is_cut[topics]), alpha)


def merge(
    partition: Partition,
    weight: float,
    saving: float,
    at_least: int = 0,
    at_most: int | None = None,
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
    return partition.reassigned(targets[partition.topics], alpha)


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
    alpha, eta, sizes, counts = partition.alpha, partition.eta, partition.sizes, partition.counts
    cells, partners = partition.cells, Partners.of(pairs, partition.num_topics)
    word_prior = partition.text.num_words * eta
    pair_priors = alpha[pairs].sum(axis=1), np.full(len(pairs), eta)

    def gains_in(part: int) -> np.ndarray:
        fits, complexities = np.tile([0.0, 1.0], (len(pairs), 1)), np.zeros(len(pairs))
        add_fit_changes(fits, cells, counts, partners, alpha, eta, sizes + word_prior, part)
        for table, priors in zip((counts.by_doc, counts.by_word), pair_priors, strict=True):
            rows = np.array_split(table, cells.num_parts)[part]
            add_merged_complexities(complexities, rows, partners, priors)
        return np.asarray(fits[:, 0] - weight * complexities)

    def alone(table: np.ndarray, priors: np.ndarray) -> np.ndarray:
        topics, found, repeats = Frequencies.of(table, by_topic=True)
        return np.bincount(topics, repeats * complexity_term(found, priors[topics]), len(alpha))

    apart = alone(counts.by_doc, alpha) + alone(counts.by_word, np.full(len(alpha), eta))
    apart -= complexity_term(sizes, word_prior)
    spared = apart[pairs].sum(axis=1) + complexity_term(sizes[pairs].sum(axis=1), word_prior)
    return np.asarray(sum(partition.threads.run(gains_in, cells.num_parts)) + weight * spared)
