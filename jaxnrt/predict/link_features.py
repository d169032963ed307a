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


Pair = tuple[np.ndarray, np.ndarray]


class Evidence(NamedTuple):
    """By (query, target). A reach is the probability that a walk ends at the target."""

    topic_fit: np.ndarray
    topic_reach: np.ndarray
    words: Pair  # cosines, and the reach from like documents
    paths: Pair | None  # the reach in two steps and in three
    references: Pair | None  # as `words`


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
        self.targets = targets
        self._absent = np.zeros(self.size, bool) if absent is None else absent
        self.step = sparse.csr_array(walk_matrix(self.links).T)
        smoothed = smooth(targets.doc_topics, self.links, EVEN_SMOOTHING)
        np.maximum(smoothed, np.finfo(np.float32).tiny, out=smoothed)
        self.log_smoothed = np.log(smoothed, out=smoothed)
        degrees = np.diff(self.links.indptr)
        incoming = np.bincount(directed_links[:, 1], minlength=self.size)
        self._degree_features = np.stack([np.log1p(degrees), np.log1p(incoming), degrees == 0])
        self._directed_links = directed_links

    def features(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """An array of (queries, known documents, features), and which targets are open to each."""
        # In the walks a query is a column, since SciPy takes all columns in one pass.
        docs, targets = np.arange(self.size), self.targets
        is_other = ~self._absent[:, None] & (docs[:, None] != queries.own_rows)
        linked = queries.linked.T.toarray(order="C")

        def with_reach(similarities: np.ndarray) -> Pair:
            similarities *= is_other
            return similarities.T, self.reach(_as_shares(similarities**SHARPNESS)).T

        topic_reach = with_reach(targets.root_topics @ np.sqrt(queries.proportions).T)[1]
        words = with_reach((queries.words @ targets.by_word).T.toarray(order="C"))
        paths = shared = None
        if queries.linked.nnz:
            two_steps = self.step @ _as_shares(linked)
            paths = two_steps.T, (self.step @ two_steps).T
        if targets.cites_outside(queries).any():
            shared = with_reach((self.cited_by(queries) @ self.references[1]).T.toarray(order="C"))
        fit = self.log_smoothed @ queries.proportions.T
        evidence = Evidence(fit.T, topic_reach, words, paths, shared)
        return self.as_features(evidence, docs[None]), (is_other & (linked == 0)).T

    def as_features(self, evidence: Evidence, docs: np.ndarray) -> np.ndarray:
        """By (query, target, feature). `docs` are the targets."""
        features = np.zeros((len(FEATURES), *evidence.topic_fit.T.shape)).transpose(0, 2, 1)
        features[0], features[1] = evidence.topic_fit, self._log_reach(evidence.topic_reach)
        for first, similar in (2, evidence.words), (9, evidence.references):
            if similar:
                features[first] = np.sqrt(similar[0])
                features[first + 1] = self._log_reach(similar[1])
        features[4:7] = self._degree_features[:, docs]
        if evidence.paths:
            features[7], features[8] = map(self._log_reach, evidence.paths)
        return np.moveaxis(features, 0, -1)

    @cached_property
    def references(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """TF-IDF rows of the cited works, and their transpose. A hidden link is not among them."""
        cited = cited_works(self._directed_links, self.targets.outside)
        weighted = tfidf(cited, idf(cited))
        return weighted, sparse.csr_array(weighted.T)

    def cited_by(self, queries: Queries) -> sparse.csr_array:
        """Their rows of `references`, which are empty for those that cite nothing outside."""
        cites = self.targets.cites_outside(queries)[:, None]
        rows = sparse.csr_array(self.references[0][queries.own_rows] * cites)
        rows.eliminate_zeros()
        return rows

    def reach(self, start: np.ndarray) -> np.ndarray:
        """Where a walk of 0, 1 or 2 links ends."""
        one_step = self.step @ start
        return np.asarray((start + one_step + self.step @ one_step) / 3)

    def _log_reach(self, probabilities: np.ndarray) -> np.ndarray:
        return np.log1p(probabilities * (self.size / UNREACHED))


def row_batches(num_rows: int, width: int) -> list[slice]:
    size = max(BATCH_CELLS // width, min(STRETCH * BATCH_CELLS // width, FEW_ROWS), 1)
    return [slice(first, first + size) for first in range(0, num_rows, size)]


def _as_shares(columns: np.ndarray) -> np.ndarray:
    return np.asarray(columns / np.maximum(columns.sum(axis=0), np.finfo(float).tiny))
