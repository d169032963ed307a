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
    return perplexity_of_chances(word_chances(doc_topics, topics, entries), entries.data)


def word_chances(
    doc_topics: np.ndarray, topics: np.ndarray, entries: sparse.coo_array
) -> np.ndarray:
    """`doc_topics @ topics` at the places of `entries`."""
    by_word, chances = np.ascontiguousarray(topics.T, np.float64), np.empty(entries.nnz)
    for start in range(0, entries.nnz, CHUNK_ENTRIES):
        part = slice(start, start + CHUNK_ENTRIES)
        rows, columns = doc_topics[entries.row[part]], by_word[entries.col[part]]
        chances[part] = np.einsum("ik,ik->i", rows, columns)
    return chances


def perplexity_of_chances(chances: np.ndarray, counts: np.ndarray) -> float:
    return float(np.exp(-(counts @ np.log(chances)) / counts.sum()))
