"""Along the links: smoothing proportions, and testing whether linked documents are alike."""

import numpy as np
from scipy import sparse

# A third each from the document, from one link away and from two.
EVEN_SMOOTHING = 2 / 3
# Topics are smoothed a few at a time, so that a large corpus needs little beyond the result.
BLOCK_CELLS = 2**22


def smooth(doc_topics: np.ndarray, links: sparse.csr_array, amount: float) -> np.ndarray:
    """Take `amount` of each row from the documents one and two links away, half from each.

    A document with no links keeps its row.
    """
    if amount == 0:
        return doc_topics
    smoothed, links = np.empty(doc_topics.shape), links.astype(np.float64)
    width = max(BLOCK_CELLS // len(doc_topics), 1)
    for first in range(0, doc_topics.shape[1], width):
        own = np.ascontiguousarray(doc_topics[:, first : first + width])
        near = neighbour_mean(own, links, own)
        near += neighbour_mean(near, links, near)
        smoothed[:, first : first + width] = (1 - amount) * own + amount * near / 2
    return smoothed


def neighbour_mean(rows: np.ndarray, links: sparse.csr_array, otherwise: np.ndarray) -> np.ndarray:
    """For each row of `links`, the mean of the `rows` that it marks, if it marks any."""
    degrees = np.diff(links.indptr)[:, None]
    return np.where(degrees > 0, links @ rows / np.maximum(degrees, 1), otherwise)


def walk_matrix(links: sparse.csr_array) -> sparse.csr_array:
    """One step along a random link. A document with no links stays where it is."""
    degrees = np.diff(links.indptr)
    stays = sparse.diags_array((degrees == 0).astype(float))
    return sparse.csr_array(links / np.maximum(degrees, 1)[:, None] + stays)


# In standard errors. Shuffled links pass that in well under one corpus of a hundred.
LEAST_LIKENESS = 3.0


def link_likeness(features: np.ndarray, links: sparse.csr_array) -> float:
    """The linked pairs' similarity, in standard errors above that of shuffled links.

    `features` has a row for each document, found without the links; rows of zeros are left out. The
    mean and variance over all shuffles are those of a permutation test, for a graph with far fewer
    links than pairs.
    """
    kept = np.flatnonzero(features.any(axis=1))
    links = links[kept][:, kept]
    if links.nnz == 0:
        return 0.0
    rows = features[kept]
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    rows -= rows.mean(axis=0)
    scale = np.maximum(np.diff(links.indptr), 1) ** -0.5  # or a few hubs would decide
    weights = sparse.csr_array(links * scale[:, None] * scale, dtype=np.float32)
    own, num_pairs = np.square(rows).sum(axis=1, dtype=np.float64), len(rows) * (len(rows) - 1)
    mean = -own.sum() / num_pairs
    variance = (np.square(rows.T @ rows).sum(dtype=np.float64) - own @ own) / num_pairs - mean**2
    excess = (rows * (weights @ rows)).sum(dtype=np.float64) - mean * weights.sum()
    spread = np.sqrt(2 * np.square(weights.data).sum(dtype=np.float64) * max(variance, 1e-12))
    return float(excess / spread)
