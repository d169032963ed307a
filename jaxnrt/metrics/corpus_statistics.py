"""Statistics that tell a real corpus from one that a topic model drew."""

import numpy as np
from scipy import sparse

from jaxnrt.metrics.perplexity import perplexity_of
from jaxnrt.metrics.tfidf import idf, tfidf

# So many of the first documents are compared with each other.
PAIRED_DOCUMENTS = 256


def corpus_statistics(counts: sparse.csr_array, links: np.ndarray) -> dict[str, float]:
    """Those that apply. `counts` has no empty row, and `links` has the shape (2, links)."""
    frequencies = np.bincount(counts.indices)
    frequencies = frequencies[frequencies > 0]
    found = {
        "distinct_words": counts.nnz / counts.shape[0],
        "top_word_count": np.maximum.reduceat(counts.data, counts.indptr[:-1]).mean(),
        "effective_vocabulary": perplexity_of(frequencies / counts.nnz, frequencies),
    }
    vectors = tfidf(counts, idf(counts))
    if (size := min(counts.shape[0], PAIRED_DOCUMENTS)) > 2:
        cosines = (vectors[:size] @ vectors[:size].T).toarray()
        found["similarity_spread"] = cosines[~np.tri(size, dtype=bool)].std()
    if links.size:
        found["link_similarity"] = (vectors[links[0]] * vectors[links[1]]).sum() / links.shape[1]
    return {name: float(value) for name, value in found.items()}
