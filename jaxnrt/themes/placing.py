"""Give themes to topics, and to documents that took no part in the grouping: short and new ones."""

import numpy as np
from scipy import sparse
from scipy.special import entr, rel_entr

from jaxnrt.metrics.tfidf import idf, tfidf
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
    damping: float,
) -> np.ndarray:
    """Fill the rows of zeros, but for documents with neither words nor links."""
    rows = np.flatnonzero(~memberships.any(axis=1))
    if len(rows) == 0:
        return memberships
    own = by_text(memberships, counts, doc_topics, counts[rows], doc_topics[rows])
    placed, linked = memberships.copy(), links[rows]
    for _ in range(REACH):
        placed[rows] = with_links(own, linked, placed, damping)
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
    rows, weights = np.flatnonzero(memberships.any(axis=1)), idf(counts)
    labels = memberships[rows].argmax(axis=1)
    sizes = np.bincount(labels, minlength=memberships.shape[1])
    members = sparse.csr_array((1 / sizes[labels], (labels, rows)), memberships.shape[::-1])

    def directions(centres: np.ndarray) -> np.ndarray:
        return unit_rows(centres - sizes @ centres / sizes.sum()).T

    roots, words = members @ np.sqrt(doc_topics), (members @ tfidf(counts, weights)).toarray()
    by_topics = (np.sqrt(new_topics) - sizes @ roots / sizes.sum()) @ directions(roots)
    # The topics of a few words are mostly the prior's, and would resemble other short texts.
    trust = length_weights(new_counts.sum(axis=1), counts.sum(axis=1))[:, None] ** 2
    return np.asarray(trust * by_topics + tfidf(new_counts, weights) @ directions(words))


def with_links(
    own: np.ndarray, linked: sparse.csr_array, memberships: np.ndarray, damping: float
) -> np.ndarray:
    """Linked documents choose among the themes that a text allows, or alone if there is no text."""
    near = as_memberships(linked @ memberships)
    blend = own * ((1 - damping) * own + damping * near)
    return as_memberships(np.where(own.any(axis=1, keepdims=True), np.sqrt(blend), near))


BACKGROUND = -1
# A topic is background if it tells less than this part of what there is to know about the theme.
LEAST_INFORMATION = 0.08


def label_matrix(labels: np.ndarray, weights: np.ndarray, number: int) -> sparse.csr_array:
    """Labels by documents, with each document's weight under its label, unless that is -1."""
    rows = np.flatnonzero(labels >= 0)
    return sparse.csr_array((weights[rows], (labels[rows], rows)), (number, len(labels)))


def sum_by_label(
    doc_topics: np.ndarray, lengths: np.ndarray, labels: np.ndarray, number: int
) -> np.ndarray:
    """The tokens of each topic in the documents of each label, such as themes by topics."""
    return np.asarray(label_matrix(labels, lengths, number) @ doc_topics)


def themes_of_topics(tokens: np.ndarray) -> np.ndarray:
    """The theme that most exceeds its part of each topic, or BACKGROUND if none does by much."""
    overall = tokens.sum(axis=1, keepdims=True) / tokens.sum()
    spreads = tokens / np.maximum(tokens.sum(axis=0), 1e-30)
    parts = rel_entr(spreads, overall)
    is_background = parts.sum(axis=0) < LEAST_INFORMATION * entr(overall).sum() - 1e-9
    return np.where(is_background, BACKGROUND, parts.argmax(axis=0))
