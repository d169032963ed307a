"""A partition of the tokens into topics, under LDA with everything else integrated out."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import digamma, gammaln

from jaxnrt.native.cells import Cells, Counts, Text, count_topics
from jaxnrt.native.lda import dirichlet_weights
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import step_tokens
from jaxnrt.tuning.settings import MOST_TOKENS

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
