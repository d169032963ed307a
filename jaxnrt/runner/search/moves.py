"""Moves that change many tokens at once: splitting topics, and merging them."""

from collections.abc import Callable

import numpy as np

from jaxnrt.runner.search.partition import Partition, hindsight

POWER_STEPS = 12
PARTNERS = 3


def split(partition: Partition, num_splits: int, random: np.random.Generator) -> Partition:
    """Cut the largest topics in two, each along the main axis of its documents and words.

    The axis is that of correspondence analysis, found by power iteration for all topics at once.
    """
    text, topics, sizes = partition.text, partition.topics, partition.sizes

    def averager(counts: np.ndarray, owners: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        _, cells = np.unique(
            topics.astype(np.int64) * counts.shape[1] + owners, return_inverse=True
        )
        # Without the topic's typical count added, the axis would single out a few rare words.
        typical = sizes / np.count_nonzero(counts, axis=1)
        shrunk = counts[topics, owners] + typical[topics]
        return lambda values: np.bincount(cells, values)[cells] / shrunk

    def standardize(values: np.ndarray) -> np.ndarray:
        centred = values - (np.bincount(topics, values) / sizes)[topics]
        spread = np.sqrt(np.bincount(topics, centred**2) / sizes)
        return np.asarray(centred / np.where(spread > 0, spread, 1)[topics])

    over_docs = averager(partition.doc_counts, text.docs)
    over_words = averager(partition.word_counts, text.words)
    by_word = random.normal(size=len(topics))
    for _ in range(POWER_STEPS):
        by_doc = over_docs(by_word)
        by_word = standardize(over_words(by_doc))
    side = standardize(by_doc) + by_word + random.logistic(size=len(topics)) > 0
    is_cut = np.zeros(partition.num_topics, bool)
    is_cut[np.argsort(-sizes, kind="stable")[:num_splits]] = True
    alpha = np.tile(partition.alpha / (1 + is_cut), 2)
    return partition.reassigned(topics + partition.num_topics * (side & is_cut[topics]), alpha)


def merge(partition: Partition, weight: float, saving: float, at_least: int = 0) -> Partition:
    """Merge the pairs that gain, and `at_least` so many, the best first and no topic twice.

    A pair gains `saving`, plus its change in fit less `weight` times its change in complexity.
    Merging a small topic deletes it, as the next sweeps send its tokens where they belong.
    """
    pairs = _similar_pairs(partition)
    gains = _merge_gains(partition, pairs, weight) + saving
    targets, alpha = np.arange(partition.num_topics), partition.alpha.copy()
    merged: set[int] = set()
    for best in np.argsort(-gains, kind="stable"):
        if gains[best] < 0 and len(merged) >= 2 * at_least:
            break
        kept, lost = pairs[best]
        if merged.isdisjoint((kept, lost)):
            merged |= {kept, lost}
            targets[lost] = kept
            alpha[kept] += alpha[lost]
    return partition.reassigned(targets[partition.topics], alpha)


def _similar_pairs(partition: Partition) -> list[tuple[int, int]]:
    """A merge loses nothing if two topics have the same words, or the same documents."""

    def hellinger(counts: np.ndarray) -> np.ndarray:
        roots = np.sqrt(counts / partition.sizes[:, None])
        return np.asarray(1 - roots @ roots.T)

    distances = hellinger(partition.word_counts) * hellinger(partition.doc_counts)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, kind="stable")[:, : min(PARTNERS, partition.num_topics - 1)]
    pairs = ((topic, int(other)) for topic, others in enumerate(nearest) for other in others)
    return sorted({(min(pair), max(pair)) for pair in pairs})


def _merge_gains(partition: Partition, pairs: list[tuple[int, int]], weight: float) -> np.ndarray:
    text, alpha, eta, sizes = partition.text, partition.alpha, partition.eta, partition.sizes
    doc_counts, word_counts = partition.doc_counts, partition.word_counts
    order = np.argsort(partition.topics, kind="stable")
    docs_in, words_in = (
        np.split(owners[order].astype(np.intp), np.cumsum(sizes)[:-1])
        for owners in (text.docs, text.words)
    )

    def complexity(*topics: int) -> float:
        in_doc, of_word, prior = (
            table[list(topics)].sum(axis=0) for table in (doc_counts, word_counts, alpha)
        )
        return float(
            hindsight(in_doc[in_doc > 1], prior).sum()
            + hindsight(of_word[of_word > 1], eta).sum()
            - hindsight(of_word.sum(), text.num_words * eta)
        )

    def fit_change(own: int, other: int) -> float:
        """Of the tokens in `own`, each given all the others."""
        docs, words, word_prior = docs_in[own], words_in[own], text.num_words * eta
        in_doc = doc_counts[own][docs] - 1 + alpha[own], doc_counts[other][docs] + alpha[other]
        of_word = word_counts[own][words] - 1 + eta, word_counts[other][words] + eta
        totals = sizes[own] - 1 + word_prior, sizes[other] + word_prior
        apart = in_doc[0] * of_word[0] / totals[0] + in_doc[1] * of_word[1] / totals[1]
        chance = (of_word[0] + of_word[1] - eta) / (sum(totals) - word_prior)
        return float(np.log((in_doc[0] + in_doc[1]) * chance / apart).sum())

    alone = np.array([complexity(topic) for topic in range(partition.num_topics)])
    return np.array(
        [
            fit_change(*pair)
            + fit_change(*pair[::-1])
            - weight * (complexity(*pair) - alone[list(pair)].sum())
            for pair in pairs
        ]
    )
