"""The vectors by which documents are grouped: their topics and their words, spread over links."""

import numpy as np
from scipy import sparse

from jaxnrt.metrics.graph import LEAST_LIKENESS, link_likeness, neighbour_mean
from jaxnrt.metrics.tfidf import idf, tfidf

WORD_AXES = 64
MOST_DAMPING, WALK_STEPS = 0.9, 10


def unit_rows(table: np.ndarray) -> np.ndarray:
    """Rows of length 1, or of zeros."""
    lengths = np.sqrt(np.einsum("ij,ij->i", table, table))[:, None]
    return np.asarray(table / np.maximum(lengths, 1e-9))


def length_weights(lengths: np.ndarray, usual: np.ndarray | None = None) -> np.ndarray:
    """A few words are pure by accident, so a text under the median `usual` length counts less."""
    usual = lengths if usual is None else usual
    return np.asarray(np.minimum(lengths / np.median(usual[usual > 0]), 1))


def principal_axes(rows: np.ndarray, most: int) -> np.ndarray:
    """As columns, the widest first."""
    centred = rows - rows.mean(axis=0)
    return np.asarray(np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :most])


class WordSpace:
    """Latent semantic analysis. Unlike the topics, it is the same for every seed of a fit."""

    def __init__(self, counts: sparse.csr_array, sample: np.ndarray) -> None:
        from sklearn.utils.extmath import randomized_svd

        self._idf = idf(counts)
        words = tfidf(counts[sample], self._idf).astype(np.float32)
        self._axes = randomized_svd(words, min(WORD_AXES, *words.shape), random_state=0)[2].T
        self._mean = (words @ self._axes).mean(axis=0)

    def project(self, counts: sparse.csr_array) -> np.ndarray:
        words = tfidf(counts, self._idf).astype(np.float32)
        return np.asarray(words @ self._axes - self._mean)


def own_features(
    words: np.ndarray, doc_topics: np.ndarray, lengths: np.ndarray, sample: np.ndarray
) -> np.ndarray:
    """Topics and words count alike. The Hellinger distance calls for the square roots."""
    roots = np.sqrt(doc_topics, dtype=np.float32)
    # Short texts resemble each other by staying near the prior, so what length explains is removed.
    # That is measured within each leading topic, or a subject of long texts would be removed too.
    sizes = np.log1p(lengths, dtype=float)
    leading = np.unique(doc_topics[sample].argmax(axis=1), return_inverse=True)[1]
    excess = sizes[sample] - (np.bincount(leading, sizes[sample]) / np.bincount(leading))[leading]
    to_slopes = np.linalg.pinv(excess.round(9)[:, None])[0]  # rounded, for texts of one length
    sizes, to_slopes = (one.astype(np.float32) for one in (sizes - sizes[sample].mean(), to_slopes))
    centred = (one - one[sample].mean(axis=0) for one in (roots, words))
    parts = (one - np.outer(sizes, to_slopes @ one[sample]) for one in centred)
    return np.hstack(list(map(unit_rows, parts))) * (lengths > 0)[:, None]


def are_linked_alike(counts: sparse.csr_array, links: sparse.csr_array, words: np.ndarray) -> bool:
    """Clearly more than shuffled links would make them, by `words` of a `WordSpace`."""
    return link_likeness(words * (np.diff(counts.indptr) > 0)[:, None], links) >= LEAST_LIKENESS


def damping_factor(counts: sparse.csr_array, links: sparse.csr_array, space: WordSpace) -> float:
    """How far to spread: the probability that a walk over the links takes another step.

    Half of each document's words are predicted from its other half and from its neighbours. If
    the neighbours earn half of the weight, theirs are worth a visit too.
    """
    seen = counts.copy()
    seen.data = np.random.default_rng(0).binomial(counts.data, 0.5).astype(counts.dtype)
    seen.eliminate_zeros()
    is_linked = (np.diff(links.indptr) > 0) & (np.diff(counts.indptr) > 0)
    own, hidden = space.project(seen), space.project(counts - seen)
    near = neighbour_mean(own, links, own)
    own, hidden, near = (
        table[is_linked] - table[is_linked].mean(axis=0) for table in (own, hidden, near)
    )
    weights = np.linalg.lstsq(np.c_[own.ravel(), near.ravel()], hidden.ravel())[0].clip(1e-9)
    return min(float(2 * weights[1] / weights.sum()), MOST_DAMPING)


def spread(features: np.ndarray, links: sparse.csr_array, damping: float) -> np.ndarray:
    """The mean of the features where a walk from each document ends: personalised PageRank.

    A link to a much linked document says less about the subject, so the walk takes it less often.
    """
    if not damping:
        return features
    with_stays = links + sparse.eye_array(len(features), format="csr")
    appeals = with_stays @ sparse.diags_array(np.diff(with_stays.indptr) ** -0.5)
    step = (sparse.diags_array(damping / appeals.sum(axis=1)) @ appeals).astype(np.float32)
    kept, reached = (1 - damping) * features, features
    for _ in range(WALK_STEPS):
        reached = step @ reached
        reached += kept
    return reached
