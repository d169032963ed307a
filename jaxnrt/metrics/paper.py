"""The link and word scores of the NRT paper (equations 28 to 30), as printed. Higher is better.

`counts` are those of the hidden documents, and `links` is (hidden, training).
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from jaxnrt.metrics.checks import as_model, as_sparse
from jaxnrt.metrics.graph import neighbour_mean


def paper_link_score(
    doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> float:
    """Lp: over each link and each token of its hidden end, log cos(proportions, word's topics)."""
    doc_topics, topics, counts, links = _checked(doc_topics, topics, counts, links)
    documents, words = normalize(doc_topics), normalize(topics.T)
    total = 0.0
    for row in np.flatnonzero(np.diff(links.indptr)):
        own = counts[[row]]
        total += (np.log(documents[links[[row]].indices] @ words[own.indices].T) @ own.data).sum()
    return float(total)


def paper_word_score(
    doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> float:
    """Wp: over tokens and all topics, log(neighbours' mean proportion * the word's probability).

    It adds a negative term for each topic, so it favours few topics whatever they are.
    """
    doc_topics, topics, counts, links = _checked(doc_topics, topics, counts, links)
    proportions, counts = from_links_alone(doc_topics, counts, links)
    by_document = counts.sum(axis=1) @ np.log(proportions).sum(axis=1)
    return float(by_document + counts.sum(axis=0) @ np.log(topics).sum(axis=0))


def from_links_alone(
    doc_topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> tuple[np.ndarray, sparse.csr_array]:
    """For the hidden documents that have a link: their neighbours' mean, and their counts."""
    has_link = np.diff(links.indptr) > 0
    means = neighbour_mean(doc_topics, links[has_link], doc_topics[0])
    return means, counts[has_link]


def _checked(
    doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array, sparse.csr_array]:
    doc_topics, topics = as_model(doc_topics, topics)
    links = as_sparse("links", links, (None, len(doc_topics)), "hidden by training documents")
    shape = links.shape[0], topics.shape[1]
    counts = as_sparse("counts", counts, shape, "hidden documents by words")
    return doc_topics, topics, counts, (links != 0).astype(np.int32)
