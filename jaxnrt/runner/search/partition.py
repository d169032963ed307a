"""A partition of the tokens into topics, under LDA with everything else integrated out."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import jax
import numpy as np
from jax import Array
from scipy.special import digamma, gammaln

from jaxnrt.kernels.collapsed import collapsed_sweeps
from jaxnrt.kernels.draws import threefry_key
from jaxnrt.kernels.lanes import LANES
from jaxnrt.kernels.tokens import Tokens
from jaxnrt.runner.capacities import ladder

# Tokens in one chunk do not see each other move, so a slab of neighbours is dealt to several.
SLAB_CHUNKS = 8
MAX_CHUNK_TOKENS = 2**12
# From here on, sweeps cost more than compiling does, and the search spends fewer of them.
LONG_TEXT = 2**19
PRIOR_RANGE = 1e-4, 10.0
TUNING_STEPS = 10


@dataclass(frozen=True)
class Text:
    """Each token's document and word, with the tokens of a document together."""

    docs: np.ndarray
    words: np.ndarray
    num_docs: int
    num_words: int

    @property
    def is_long(self) -> bool:
        return len(self.docs) >= LONG_TEXT

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.docs, minlength=self.num_docs)

    @cached_property
    def chunks(self) -> Tokens:
        docs, words = self.deal(self.docs, self.num_docs), self.deal(self.words, self.num_words)
        return Tokens(jax.device_put(docs), jax.device_put(words))

    def deal(self, values: np.ndarray, past_the_end: int) -> np.ndarray:
        num_slabs = -(-len(values) // (SLAB_CHUNKS * MAX_CHUNK_TOKENS))
        num_chunks = num_slabs * SLAB_CHUNKS
        padded = np.pad(values, (0, -len(values) % num_chunks), constant_values=past_the_end)
        slabs = padded.reshape(num_slabs, -1, SLAB_CHUNKS).swapaxes(1, 2)
        return np.ascontiguousarray(slabs, np.int32).reshape(num_chunks, -1)

    def collect(self, chunks: Array) -> np.ndarray:
        slabs = np.asarray(chunks).reshape(-1, SLAB_CHUNKS, chunks.shape[1])
        return slabs.swapaxes(1, 2).ravel()[: len(self.docs)]


@dataclass(frozen=True)
class Partition:
    """`alpha` and `eta` are the Dirichlet priors of proportions and of topics."""

    text: Text
    topics: np.ndarray
    alpha: np.ndarray
    eta: float

    @property
    def num_topics(self) -> int:
        return len(self.alpha)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.topics, minlength=self.num_topics)

    @cached_property
    def doc_counts(self) -> np.ndarray:
        """(K, D)"""
        return self._count(self.text.docs, self.text.num_docs)

    @cached_property
    def word_counts(self) -> np.ndarray:
        """(K, V)"""
        return self._count(self.text.words, self.text.num_words)

    def _count(self, owners: np.ndarray, width: int) -> np.ndarray:
        cells = self.topics.astype(np.int64) * width + owners
        return np.bincount(cells, minlength=self.num_topics * width).reshape(-1, width)

    def reassigned(self, topics: np.ndarray, alpha: np.ndarray) -> Self:
        """The same text in other topics, less those that hold no token."""
        used = np.bincount(topics, minlength=len(alpha)) > 0
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return dataclasses.replace(self, topics=renumbered[topics], alpha=alpha[used])

    def swept(self, num_sweeps: int, random: np.random.Generator) -> tuple[Self, float]:
        """The partition after some sweeps, and the log probability of each word given the rest."""
        topics, fit = self.draw_topics(num_sweeps, random)
        return self.reassigned(topics, self.alpha), fit

    def draw_topics(self, num_sweeps: int, random: np.random.Generator) -> tuple[np.ndarray, float]:
        text = self.text
        capacity = max(LANES, 2 ** (self.num_topics - 1).bit_length())
        if text.is_long:
            capacity = ladder(self.num_topics)
        topics, log_weights = collapsed_sweeps(
            threefry_key(jax.random.key(random.integers(2**31))),
            text.chunks,
            text.deal(self.topics, 0),
            np.pad(self.alpha, (0, capacity - self.num_topics)).astype(np.float32),
            np.float32(self.eta),
            np.int32(num_sweeps),
            text.num_docs,
            text.num_words,
        )
        normalizers = text.lengths @ np.log(np.maximum(text.lengths - 1, 0) + self.alpha.sum())
        fit = np.asarray(log_weights, np.float64).sum() - normalizers
        return text.collect(topics), float(fit)

    def tuned(self, *, tune_eta: bool) -> Self:
        """Priors nearer their maximum likelihood, by the fixed points of Minka (2000)."""
        alpha, eta, num_words = self.alpha, self.eta, self.text.num_words
        topics, in_doc, repeats = self._doc_count_frequencies
        of_word, word_repeats = _frequencies(self.word_counts)
        lengths, length_repeats = _frequencies(self.text.lengths)
        for _ in range(TUNING_STEPS):
            pull = np.bincount(topics, repeats * _rise(in_doc, alpha[topics]), len(alpha))
            alpha = alpha * pull / (length_repeats @ _rise(lengths, alpha.sum()))
            alpha = np.clip(alpha, *PRIOR_RANGE)
            if tune_eta:
                push = num_words * _rise(self.sizes, num_words * eta).sum()
                eta = np.clip(eta * (word_repeats @ _rise(of_word, eta)) / push, *PRIOR_RANGE)
        return dataclasses.replace(self, alpha=alpha, eta=float(eta))

    def complexity(self) -> float:
        """How much better tokens are predicted from all the others than one after another."""
        topics, in_doc, repeats = self._doc_count_frequencies
        of_word, word_repeats = _frequencies(self.word_counts)
        return float(
            repeats @ hindsight(in_doc, self.alpha[topics])
            - hindsight(self.text.lengths, self.alpha.sum()).sum()
            + word_repeats @ hindsight(of_word, self.eta)
            - hindsight(self.sizes, self.text.num_words * self.eta).sum()
        )

    @cached_property
    def _doc_count_frequencies(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each topic and count that some document has, and how many do."""
        cells = np.flatnonzero(self.doc_counts)
        codes = self.doc_counts.ravel()[cells] * self.num_topics + cells // self.text.num_docs
        codes, repeats = np.unique(codes, return_counts=True)
        return codes % self.num_topics, codes // self.num_topics, repeats


def hindsight(counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """One cell's part of `Partition.complexity`. It is 0 for a count of 0 or 1."""
    given_the_rest = counts * np.log(np.maximum(counts - 1, 0) + prior)
    return np.asarray(given_the_rest - gammaln(counts + prior) + gammaln(prior))


def _rise(counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    return np.asarray(digamma(counts + prior) - digamma(prior))


def _frequencies(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.unique(counts[counts > 0], return_counts=True)
