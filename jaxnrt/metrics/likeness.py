"""Are linked documents more alike than chance would make them?"""

import numpy as np
from scipy import sparse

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
