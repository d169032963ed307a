"""What speaks for a link from one document to each known one."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.links import RowPairs, canonical_links
from jaxnrt.metrics.smoothing import EVEN_SMOOTHING, smooth, walk_matrix


class Clue(NamedTuple):
    kind: str
    prior_weight: float  # what it keeps in a corpus with no links to learn from


# In the order of `Network.clues`.
CLUES = {
    "fit of the topics": Clue("topics", 1.0),
    "walk from like topics": Clue("topics", 0.0),
    "shared words": Clue("words", 3.0),
    "walk from like words": Clue("words", 0.5),
    "links": Clue("degree", 0.0),
    "incoming links": Clue("degree", 0.0),
    "no links": Clue("degree", 0.0),
    "two steps from own links": Clue("paths", 0.3),
    "three steps from own links": Clue("paths", 0.0),
}
# Walks start at documents in proportion to this power of their similarity.
SHARPNESS = 6
# A document that no walk reaches counts as having this part of an even share.
UNREACHED = 0.1
BATCH_CELLS = 2**18


class Queries(NamedTuple):
    """Documents that seek links."""

    words: sparse.csr_array  # TF-IDF rows of length 1
    proportions: np.ndarray
    linked: sparse.csr_array  # the known documents that each already links to
    own_rows: np.ndarray  # its row among the known documents, or -1

    def take(self, rows: slice | np.ndarray) -> "Queries":
        return Queries(*(table[rows] for table in self))


class Network:
    """The known documents as targets. Those marked `absent` are ignored, and must have no links."""

    def __init__(
        self,
        words: sparse.csr_array,
        doc_topics: np.ndarray,
        directed_links: np.ndarray,
        absent: np.ndarray | None = None,
    ) -> None:
        self.size = len(doc_topics)
        self.links = canonical_links(RowPairs(directed_links), self.size).adjacency
        self._absent = np.zeros(self.size, bool) if absent is None else absent
        self._by_word = sparse.csr_array(words.T)
        self._walk = walk_matrix(self.links)
        self._root_topics = np.sqrt(doc_topics)
        smoothed = smooth(doc_topics, self.links, EVEN_SMOOTHING)
        self._log_smoothed = np.log(np.maximum(smoothed, np.finfo(np.float32).tiny))
        degrees = np.diff(self.links.indptr)
        incoming = np.bincount(directed_links[:, 1], minlength=self.size)
        self._degree_clues = np.log1p(degrees), np.log1p(incoming), degrees == 0

    def clues(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """An array of (queries, known documents, clues), and which targets are open to each."""
        is_other = ~self._absent & (np.arange(self.size) != queries.own_rows[:, None])
        linked = queries.linked.toarray()
        cosines = (queries.words @ self._by_word).toarray() * is_other
        affinities = np.sqrt(queries.proportions) @ self._root_topics.T * is_other
        two_steps = _as_shares(linked) @ self._walk
        clues = np.broadcast_arrays(
            queries.proportions @ self._log_smoothed.T,
            self._reach_from_similar(affinities),
            np.sqrt(cosines),
            self._reach_from_similar(cosines),
            *self._degree_clues,
            self._log_reach(two_steps),
            self._log_reach(two_steps @ self._walk),
        )
        return np.stack(clues, axis=-1), is_other & (linked == 0)

    def _reach_from_similar(self, similarities: np.ndarray) -> np.ndarray:
        """Where a walk of 0, 1 or 2 links ends."""
        start = _as_shares(similarities**SHARPNESS)
        one_step = start @ self._walk
        return self._log_reach((start + one_step + one_step @ self._walk) / 3)

    def _log_reach(self, chances: np.ndarray) -> np.ndarray:
        return np.log1p(chances * (self.size / UNREACHED))


def row_batches(num_rows: int, width: int) -> list[slice]:
    size = max(BATCH_CELLS // width, 1)
    return [slice(first, first + size) for first in range(0, num_rows, size)]


def _as_shares(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.maximum(rows.sum(axis=1, keepdims=True), np.finfo(float).tiny))
