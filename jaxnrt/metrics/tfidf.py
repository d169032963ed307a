"""Weigh words as scikit-learn's `TfidfTransformer(sublinear_tf=True)`, which is slow to import."""

import numpy as np
from scipy import sparse


def idf(counts: sparse.csr_array) -> np.ndarray:
    """Each word's smoothed inverse document frequency."""
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log((counts.shape[0] + 1) / (documents + 1)) + 1


def tfidf(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """Rows of length 1, or empty."""
    values = np.log(counts.data, dtype=np.float64) + 1
    values *= weights[counts.indices]
    weighted = sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)
    sizes = np.diff(counts.indptr)
    lengths = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1][sizes > 0]))
    weighted.data /= np.repeat(lengths, sizes[sizes > 0])
    return weighted
