"""Which theme cites which, in whole citations, and the documents that join themes."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammainc

from jaxnrt.metrics.links import ratio
from jaxnrt.metrics.tfidf import idf, tfidf
from jaxnrt.themes.trends import passes_holm

FEWEST_BRIDGING_LINKS = 2


class Flows(NamedTuple):
    """Tables of citing themes by cited themes."""

    citations: np.ndarray
    expected: np.ndarray

    @classmethod
    def of(cls, links: np.ndarray, labels: np.ndarray, number: int, periods: np.ndarray) -> "Flows":
        """By chance, the citations made in one period would swap their targets at random.

        So no document is expected to cite a later one, and much cited ones stay much cited.
        `periods` numbers each document's period; the undated ones share -1.
        """
        sources, targets = links[(labels[links] >= 0).all(axis=1)].T
        counts = np.zeros((periods.max() + 2, number, number), np.int64)
        np.add.at(counts, (periods[sources], labels[sources], labels[targets]), 1)
        citing, cited = counts.sum(axis=2), counts.sum(axis=1)
        probabilities = cited / np.maximum(cited.sum(axis=1, keepdims=True), 1)
        return cls(counts.sum(axis=0), citing.T @ probabilities)

    @property
    def lifts(self) -> np.ndarray:
        """NaN where chance allows no citation."""
        return ratio(*self)

    @property
    def stands_out(self) -> np.ndarray:
        """Whether a flow is above chance by a Poisson test, which allows for all the flows."""
        is_tested, called = self.expected > 0, np.zeros(self.expected.shape, bool)
        called[is_tested] = passes_holm(gammainc(*(table[is_tested] for table in self)))
        return called


def labels_by_words(counts: sparse.csr_array, labels: np.ndarray, number: int) -> np.ndarray:
    """The theme whose other documents have the most similar words, or -1. No link has a say."""
    words, rows = tfidf(counts, idf(counts)), np.flatnonzero(np.diff(counts.indptr))
    own = labels[rows]
    members = sparse.csr_array((np.ones(len(rows)), (own, rows)), (number, len(labels)))
    sums = (members @ words).toarray()
    products = words @ sums.T
    squares = np.tile(np.square(sums).sum(axis=1), (len(labels), 1))
    squares[rows, own] -= 2 * products[rows, own] - 1
    products[rows, own] -= 1
    cosines = products / np.sqrt(np.maximum(squares, 1e-6))
    return np.where(cosines.max(axis=1) > 1e-6, cosines.argmax(axis=1), -1)


class Bridges(NamedTuple):
    """Documents with links both in their own theme and in another, the best joined first."""

    rows: np.ndarray
    other_themes: np.ndarray
    own_links: np.ndarray
    other_links: np.ndarray

    @classmethod
    def of(cls, links: sparse.csr_array, labels: np.ndarray, shown: list[int]) -> "Bridges":
        rows = np.flatnonzero(np.isin(labels, shown))
        by_theme = links[rows] @ (labels[:, None] == np.arange(labels.max() + 1)).astype(np.int32)
        by_theme *= np.isin(np.arange(by_theme.shape[1]), shown)
        places = np.arange(len(rows)), labels[rows]
        own = by_theme[places]
        by_theme[places] = 0
        other = by_theme.max(axis=1)
        weaker = np.minimum(own, other)
        order = np.lexsort((-own - other, -weaker))[: (weaker >= FEWEST_BRIDGING_LINKS).sum()]
        return cls(rows[order], by_theme.argmax(axis=1)[order], own[order], other[order])
