"""Give themes to documents that took no part in the grouping: short ones and new ones."""

import numpy as np
from scipy import sparse

from jaxnrt.metrics.tfidf import rarities, tfidf
from jaxnrt.themes.features import length_weights, unit_rows

# Empty documents take their themes from as far as this many links away.
REACH = 5


def as_memberships(weights: np.ndarray) -> np.ndarray:
    """Rows that sum to 1, or of zeros."""
    totals = np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    return np.asarray(weights / totals, np.float32)


def place(
    memberships: np.ndarray,
    counts: sparse.csr_array,
    links: sparse.csr_array,
    doc_topics: np.ndarray,
    onward: float,
) -> np.ndarray:
    """Fill the rows of zeros, but for documents with neither words nor links."""
    rows = np.flatnonzero(~memberships.any(axis=1))
    if len(rows) == 0:
        return memberships
    own = by_text(memberships, counts, doc_topics, counts[rows], doc_topics[rows])
    placed, linked = memberships.copy(), links[rows]
    for _ in range(REACH):
        placed[rows] = with_links(own, linked, placed, onward)
    is_adrift = ~placed.any(axis=1) & (np.diff(links.indptr) > 0)
    placed[is_adrift] = as_memberships(memberships.sum(axis=0, keepdims=True))
    return placed


def by_text(
    memberships: np.ndarray,
    counts: sparse.csr_array,
    doc_topics: np.ndarray,
    new_counts: sparse.csr_array,
    new_topics: np.ndarray,
) -> np.ndarray:
    """Memberships by the text alone."""
    alike = likeness(memberships, counts, doc_topics, new_counts, new_topics)
    has_words = np.diff(new_counts.indptr)[:, None] > 0
    return as_memberships(np.maximum(alike, 1e-6) ** 2 * has_words)


def likeness(
    memberships: np.ndarray,
    counts: sparse.csr_array,
    doc_topics: np.ndarray,
    new_counts: sparse.csr_array,
    new_topics: np.ndarray,
) -> np.ndarray:
    """How far each text leans towards the topics and words of each theme's documents."""
    rows, idf = np.flatnonzero(memberships.any(axis=1)), rarities(counts)
    labels = memberships[rows].argmax(axis=1)
    sizes = np.bincount(labels, minlength=memberships.shape[1])
    members = sparse.csr_array((1 / sizes[labels], (labels, rows)), memberships.shape[::-1])

    def directions(centres: np.ndarray) -> np.ndarray:
        return unit_rows(centres - sizes @ centres / sizes.sum()).T

    roots, words = members @ np.sqrt(doc_topics), (members @ tfidf(counts, idf)).toarray()
    by_topics = (np.sqrt(new_topics) - sizes @ roots / sizes.sum()) @ directions(roots)
    # The topics of a few words are mostly the prior's, and would resemble other short texts.
    trust = length_weights(new_counts.sum(axis=1), counts.sum(axis=1))[:, None] ** 2
    return np.asarray(trust * by_topics + tfidf(new_counts, idf) @ directions(words))


def with_links(
    own: np.ndarray, linked: sparse.csr_array, memberships: np.ndarray, onward: float
) -> np.ndarray:
    """Linked documents choose among the themes that a text allows, or alone if there is no text."""
    near = as_memberships(linked @ memberships)
    blend = own * ((1 - onward) * own + onward * near)
    return as_memberships(np.where(own.any(axis=1, keepdims=True), np.sqrt(blend), near))
