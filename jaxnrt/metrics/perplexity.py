"""How well topics predict tokens that the fit has not seen."""

import numpy as np
from scipy import sparse

from jaxnrt.metrics.checks import as_model, as_sparse

CHUNK_ENTRIES = 2**14


def perplexity(doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array) -> float:
    """exp(-mean log probability) of the tokens in `counts`, under `doc_topics @ topics`.

    It is NaN if there are none.
    """
    doc_topics, topics = as_model(doc_topics, topics)
    shape = len(doc_topics), topics.shape[1]
    entries = as_sparse("counts", counts, shape, "documents by words").tocoo()
    if not entries.data.any():
        return float("nan")
    by_word = np.ascontiguousarray(topics.T, np.float64)
    total = 0.0
    for start in range(0, entries.nnz, CHUNK_ENTRIES):
        part = slice(start, start + CHUNK_ENTRIES)
        chances = np.einsum("ik,ik->i", doc_topics[entries.row[part]], by_word[entries.col[part]])
        total += entries.data[part] @ np.log(chances)
    return float(np.exp(-total / entries.data.sum()))
