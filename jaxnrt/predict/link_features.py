"""What speaks for a link from one document to each known one."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.cited_works import cited_works
from jaxnrt.corpus.links import RowPairs, canonical_links
from jaxnrt.metrics.graph import EVEN_SMOOTHING, smooth, walk_matrix
from jaxnrt.metrics.tfidf import idf, tfidf


class Feature(NamedTuple):
    kind: str
    prior_weight: float  # what it keeps in a corpus with no links to learn from


# In the order of `Network.features`.
FEATURES = {
    "fit of the topics": Feature("topics", 1.0),
    "walk from like topics": Feature("topics", 0.0),
    "shared words": Feature("words", 3.0),
    "walk from like words": Feature("words", 0.5),
    "links": Feature("degree", 0.0),
    "incoming links": Feature("degree", 0.0),
    "no links": Feature("degree", 0.0),
    "two steps from own links": Feature("paths", 0.3),
    "three steps from own links": Feature("paths", 0.0),
    "shared references": Feature("references", 3.0),
    "walk from like references": Feature("references", 0.3),
}
# Walks start at documents in proportion to this power of their similarity.
SHARPNESS = 6
# A document that no walk reaches counts as having this part of an even share.
UNREACHED = 0.1
BATCH_CELLS = 2**17
# Each batch reads all the targets' topics, so those of a large corpus may be this much larger.
FEW_ROWS, STRETCH = 8, 32


class Queries(NamedTuple):
    """Documents that seek links."""

    words: sparse.csr_array  # TF-IDF rows of length 1
    proportions: np.ndarray
    linked: sparse.csr_array  # the known documents that each already links to
    own_rows: np.ndarray  # its row among the known documents, or -1

    def take(self, rows: slice | np.ndarray) -> "Queries":
        return Queries(*(table[rows] for table in self))


class Targets:
    """What the known documents hold, whichever of their links are shown."""

    def __init__(
        self,
        words: sparse.csr_array,
        doc_topics: np.ndarray,
        outside: sparse.csr_array | None = None,
    ) -> None:
        self.by_word = sparse.csr_array(words.T)
        self.doc_topics = doc_topics
        self.root_topics = np.sqrt(doc_topics)
        self.outside = outside  # the works that each cites beyond the corpus

    def cites_outside(self, queries: Queries) -> np.ndarray:
        """Only a known document's references have been matched with the others'."""
        if self.outside is None:
            return np.zeros(len(queries.own_rows), bool)
        rows, ends = queries.own_rows, self.outside.indptr
        return np.asarray((rows >= 0) & (ends[rows + 1] > ends[rows]))


class Network:
    """The known documents as targets. Those marked `absent` are ignored, and must have no links."""

    def __init__(
        self, targets: Targets, directed_links: np.ndarray, absent: np.ndarray | None = None
    ) -> None:
        self.size = len(targets.doc_topics)
        self.links = canonical_links(RowPairs(directed_links), self.size).adjacency
        self._targets = targets
        self._absent = np.zeros(self.size, bool) if absent is None else absent
        self._step = sparse.csr_array(walk_matrix(self.links).T)
        smoothed = smooth(targets.doc_topics, self.links, EVEN_SMOOTHING)
        np.maximum(smoothed, np.finfo(np.float32).tiny, out=smoothed)
        self._log_smoothed = np.log(smoothed, out=smoothed)
        degrees = np.diff(self.links.indptr)
        incoming = np.bincount(directed_links[:, 1], minlength=self.size)
        self._degree_features = np.stack([np.log1p(degrees), np.log1p(incoming), degrees == 0])
        self._directed_links = directed_links

    def features(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """An array of (queries, known documents, features), and which targets are open to each."""
        # Until the end a query is a column, since SciPy walks all columns in one pass.
        is_other = ~self._absent[:, None] & (np.arange(self.size)[:, None] != queries.own_rows)
        linked = queries.linked.T.toarray(order="C")
        cosines = (queries.words @ self._targets.by_word).T.toarray(order="C") * is_other
        affinities = self._targets.root_topics @ np.sqrt(queries.proportions).T * is_other
        features = np.zeros((len(FEATURES), *is_other.shape))
        features[0] = self._log_smoothed @ queries.proportions.T
        features[1] = self._reach_from_similar(affinities)
        features[2] = np.sqrt(cosines)
        features[3] = self._reach_from_similar(cosines)
        features[4:7] = self._degree_features[:, :, None]
        if queries.linked.nnz:
            two_steps = self._step @ _as_shares(linked)
            features[7] = self._log_reach(two_steps)
            features[8] = self._log_reach(self._step @ two_steps)
        if (cites := self._targets.cites_outside(queries)).any():
            by_document, by_work = self._references
            shared = (by_document[queries.own_rows] @ by_work).T.toarray(order="C")
            shared *= is_other & cites
            features[9] = np.sqrt(shared)
            features[10] = self._reach_from_similar(shared)
        return features.T, (is_other & (linked == 0)).T

    @cached_property
    def _references(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """TF-IDF rows of the cited works, and their transpose. A hidden link is not among them."""
        cited = cited_works(self._directed_links, self._targets.outside)
        weighted = tfidf(cited, idf(cited))
        return weighted, sparse.csr_array(weighted.T)

    def _reach_from_similar(self, similarities: np.ndarray) -> np.ndarray:
        """Where a walk of 0, 1 or 2 links ends."""
        start = _as_shares(similarities**SHARPNESS)
        one_step = self._step @ start
        return self._log_reach((start + one_step + self._step @ one_step) / 3)

    def _log_reach(self, probabilities: np.ndarray) -> np.ndarray:
        return np.log1p(probabilities * (self.size / UNREACHED))


def row_batches(num_rows: int, width: int) -> list[slice]:
    size = max(BATCH_CELLS // width, min(STRETCH * BATCH_CELLS // width, FEW_ROWS), 1)
    return [slice(first, first + size) for first in range(0, num_rows, size)]


def _as_shares(columns: np.ndarray) -> np.ndarray:
    return np.asarray(columns / np.maximum(columns.sum(axis=0), np.finfo(float).tiny))
