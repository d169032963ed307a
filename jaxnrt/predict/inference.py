"""The proportions of new documents, and what the topics learn from those."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.metrics.perplexity import expected_mentions, mentions_among, word_probabilities
from jaxnrt.posterior.chain import FLOOR
from jaxnrt.utils.arrays import normalize_rows
from jaxnrt.utils.threads import in_threads

ITERATIONS = 40
# Enough for the training examples of link prediction, whose weights then rank as well.
ROUGH_ITERATIONS = 15
CHUNK_CELLS = 2**18
LEARNING_ROUNDS = 3
# That of an empty document, whose proportions then follow pi.
TINY_EXPOSURE = 1e-12


class GammaPrior(NamedTuple):
    """What an NRT fit says about a document before its words and links are seen."""

    pi: np.ndarray
    usage: np.ndarray  # the probability that a document has the topic's indicator on
    b0: float
    mean_length: float | None  # None without exposure

    def urn(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With r and beta summed out, a token joins n others with weight scale * (n + pseudo)."""
        exposure = lengths / self.mean_length if self.mean_length else np.ones(len(lengths))
        rate = 1 + exposure[:, None] * self.pi
        on_but_unused = self.usage * rate**-self.b0
        on = on_but_unused / np.maximum(on_but_unused + 1 - self.usage, np.finfo(float).tiny)
        return np.maximum(exposure, TINY_EXPOSURE)[:, None] * self.pi / rate, self.b0 * np.maximum(
            on, FLOOR
        )


class DirichletPrior(NamedTuple):
    alpha: np.ndarray

    def urn(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape = len(lengths), len(self.alpha)
        scale = np.maximum(lengths, 1) / (np.maximum(lengths, 1) + self.alpha.sum())
        return np.broadcast_to(scale[:, None], shape), np.broadcast_to(self.alpha, shape)


Prior = GammaPrior | DirichletPrior


def infer(
    counts: sparse.csr_array,
    chain: Estimate,
    settings: Mapping[str, Any],
    corpus: Corpus,
    iterations: int = ITERATIONS,
) -> np.ndarray:
    """Under the prior of `chain`, which was fitted to `corpus`."""
    own = chain.parameters
    if "covariance" in own:
        from jaxnrt.fitting.backends.jax import ctm  # the other models need no JAX

        return normalize_rows(ctm.infer(counts, chain.topics.T, own["mean"], own["covariance"]))
    if "alpha" in own:
        prior: Prior = DirichletPrior(own["alpha"])
    else:
        mean_length = corpus.num_tokens / corpus.num_documents if settings["exposure"] else None
        prior = GammaPrior(own["pi"], own["usage"], settings["b0"], mean_length)
    return infer_proportions(counts, chain.topics, prior, iterations, settings["burstiness"])


def infer_proportions(
    counts: sparse.csr_array,
    topics: np.ndarray,
    prior: Prior,
    iterations: int = ITERATIONS,
    burstiness: float = 0.0,
) -> np.ndarray:
    """Zero-order collapsed variational inference (Asuncion, Welling, Smyth and Teh, 2009).

    It draws nothing, and a document's result does not depend on the others.
    """
    peaks = topics.max(axis=0)
    by_word = np.ascontiguousarray((topics / peaks).T, np.float32)
    proportions, bursts = np.empty((counts.shape[0], len(topics))), burstiness / peaks

    def fill(rows: slice) -> None:
        proportions[rows] = _infer_chunk(counts[rows], by_word, bursts, prior, iterations)

    list(in_threads(fill, _chunks(counts.indptr, max(CHUNK_CELLS // len(topics), 1))))
    return proportions


def _chunks(indptr: np.ndarray, size: int) -> Iterator[slice]:
    """Runs of whole documents with about `size` entries."""
    cost = indptr + np.arange(len(indptr))  # an empty document takes room too
    starts = np.unique(cost[:-1] // size, return_index=True)[1]
    return map(slice, starts, [*starts[1:], len(indptr) - 1])


def _infer_chunk(
    counts: sparse.csr_array, by_word: np.ndarray, bursts: np.ndarray, prior: Prior, iterations: int
) -> np.ndarray:
    """Each word's topics have a scale of their own, and `bursts` has the burstiness on that."""
    scale, pseudo_counts = prior.urn(counts.sum(axis=1))
    peaks = scale.max(axis=1)
    scale, pseudo_counts = (
        one.astype(np.float32) for one in (scale / peaks[:, None], pseudo_counts)
    )
    docs = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    add_up = sparse.csr_array(
        (counts.data.astype(np.float32), np.arange(counts.nnz), counts.indptr),
        shape=(counts.shape[0], counts.nnz),
    )
    repeated = np.flatnonzero((counts.data > 1) & (bursts[counts.indices] > 0))
    per_repeat = peaks[docs[repeated]] / bursts[counts.indices[repeated]]
    evidence = by_word[counts.indices] * scale[docs]
    beliefs = evidence / evidence.sum(axis=1, keepdims=True)
    pseudo_by_entry, update = pseudo_counts[docs], np.empty_like(beliefs)
    for _ in range(iterations):  # in place, so that the tables stay in the processor's cache
        np.take(add_up @ beliefs, docs, axis=0, out=update, mode="clip")
        update -= beliefs
        update += pseudo_by_entry
        update *= evidence
        totals = np.einsum("ik->i", update)
        update /= totals[:, None]
        if len(repeated):
            shapes = totals[repeated] * per_repeat
            add_up.data[repeated] = mentions_among(counts.data[repeated], shapes)
        # Half steps: tokens that all move at once would trade places for ever.
        beliefs += update
        beliefs *= 0.5
    return normalize_rows(scale * (add_up @ beliefs + pseudo_counts))


def learn_from(
    topics: np.ndarray,
    sizes: np.ndarray,
    eta: float,
    counts: sparse.csr_array,
    infer: Callable[[np.ndarray], np.ndarray],
    rounds: int = LEARNING_ROUNDS,
    burstiness: float = 0.0,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The topics, their `sizes` in mentions and the new documents' proportions, by incremental EM.

    A topic's posterior is about a Dirichlet with its mentions and `eta` for each word. The expected
    mentions of the new documents are added to it. `infer` gives their proportions from topics.
    """
    entries, earlier = counts.tocoo(), topics * (sizes + eta * topics.shape[1])[:, None]
    for _ in range(rounds):
        proportions = infer(topics)
        probabilities = np.maximum(
            word_probabilities(proportions, topics, entries), np.finfo(float).tiny
        )
        surprises = expected_mentions(proportions, topics, counts, burstiness)
        surprises.data /= probabilities
        added = (surprises.T @ proportions).T * topics
        topics = normalize_rows(earlier + added)
    return topics, sizes + added.sum(axis=1), proportions
