"""A few hundred likely targets for each query, at a cost that does not grow with the corpus.

An index finds documents like the query. Walks go from those and from its own links, and the
documents that they visit most are its shortlist. A fixed sample stands for all the others.
"""

import numpy as np
from scipy import sparse

from jaxnrt.native import pairs
from jaxnrt.native.vectors import WIDTH, aligned_zeros, whole_vectors, widened
from jaxnrt.predict.link_features import SHARPNESS, Evidence, Network, Pair, Queries

LIKELY, SAMPLED = 384, 128
# A search reads so many entries of an index for each document that it is to find.
ENTRIES = 24
SIMILAR_BY_TERMS, SIMILAR_BY_TOPICS = 1024, 64
# A walk is followed along the links that get this much of it, which bounds their number. Four times
# as much loses recall where documents have dozens of links.
LEAST_FLOW = 2**-16
# The walks, by where they start. The fourth starts at a query's topics, and only finds targets.
LINKS, WORDS, WORKS = range(3)
TINY = np.finfo(float).tiny


class Index:
    """Finds the documents whose rows have the largest products with a query's."""

    def __init__(self, by_term: sparse.csr_array, most: int) -> None:
        self._size, self._most = by_term.shape[1], most
        terms = np.repeat(np.arange(by_term.shape[0]), np.diff(by_term.indptr))
        order = np.argsort(2.0 * terms - by_term.data, kind="stable")  # no value exceeds 1
        firsts, docs, values = _table(by_term)
        self._postings = firsts, docs[order], values[order]

    def search(self, rows: sparse.csr_array) -> np.ndarray:
        """In no order. An empty place has -1."""
        found, budget = np.full((rows.shape[0], self._most), -1, np.int32), ENTRIES * self._most
        scratch = np.zeros(self._size, np.float32), *_room_to_choose(budget)
        pairs.search(_table(rows), self._postings, budget, scratch, found)
        return found


class Similar:
    """The known documents by their words, or by the works that they cite."""

    def __init__(self, by_term: sparse.csr_array) -> None:
        self.index = Index(by_term, SIMILAR_BY_TERMS)
        self._by_document = _table(sparse.csr_array(by_term.T))

    def cosines(self, rows: sparse.csr_array, docs: np.ndarray, own_rows: np.ndarray) -> np.ndarray:
        cosines, scratch = np.empty(docs.shape), np.zeros(rows.shape[1], np.float32)
        others = np.where(docs == own_rows[:, None], np.int32(-1), docs)
        pairs.sparse_products(self._by_document, _table(rows), others, scratch, cosines)
        return cosines


class Shortlister:
    """For lists of `top` targets."""

    def __init__(self, network: Network, top: int) -> None:
        self._network, self._num_likely, size = network, max(LIKELY, 4 * top), network.size
        self._sample = np.random.default_rng(0).permutation(size)[: SAMPLED + top].astype(np.int32)
        self.width = self._num_likely + len(self._sample)
        self._place_in_sample = np.full(size + 1, len(self._sample))
        self._place_in_sample[self._sample] = np.arange(len(self._sample))
        self._words = Similar(network.targets.by_word)
        self._works = None if network.targets.outside is None else Similar(network.references[1])
        self._links = _table(sparse.csr_array(network.step.T))
        self._log_smoothed = _as_vectors(network.log_smoothed)
        # Of the walks from all documents, how many end at each, and with which mean topics.
        self._arrivals = network.reach(np.ones(size))
        arriving = network.reach(network.targets.doc_topics)
        self._topics = Index(_leading_by_topic(arriving), SIMILAR_BY_TOPICS)
        self._root_arriving = _as_vectors(np.sqrt(arriving / self._arrivals[:, None]))

    def __call__(self, queries: Queries) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each query's targets, their features, and how many open ones each stands for."""
        own_rows, linked = queries.own_rows, queries.linked
        cited = self._network.cited_by(queries) if self._works else None
        nowhere = sparse.csr_array(linked.shape)
        by_topics = self._topics.search(sparse.csr_array(queries.proportions))
        starts = [
            sparse.csr_array(linked / np.maximum(np.diff(linked.indptr), 1)[:, None]),
            self._start(self._words, queries.words, own_rows),
            self._start(self._works, cited, own_rows) if self._works else nowhere,
            self._as_rows(by_topics, (by_topics >= 0) / SIMILAR_BY_TOPICS),
        ]
        docs, reached, followed = self._walk(sparse.vstack(starts, format="csr"))
        multiples, arrivals = self._multiples(docs), self._arrivals[docs]
        # Too many documents share a query's topics to walk from each, so their mean stands in.
        affinities = _products(self._root_arriving, np.sqrt(queries.proportions), docs)
        # What was not followed link by link is spread as a walk from anywhere would be.
        lost = np.maximum(1 - followed, 0) * (followed[:, :1] > 0) / self._network.size

        def reach(walk: int, steps: slice) -> np.ndarray:
            ends = reached[:, steps, walk].mean(axis=1)
            return np.asarray(ends + lost[:, steps, walk].mean(axis=1, keepdims=True) * arrivals)

        def with_reach(similar: Similar, rows: sparse.csr_array, walk: int) -> Pair:
            return similar.cosines(rows, docs, own_rows), reach(walk, slice(3))

        evidence = Evidence(
            _products(self._log_smoothed, queries.proportions, docs),
            _as_shares(arrivals * affinities**SHARPNESS, multiples),
            with_reach(self._words, queries.words, WORDS),
            (reach(LINKS, slice(1, 2)), reach(LINKS, slice(2, 3))),
            with_reach(self._works, cited, WORKS) if self._works else None,
        )
        is_open = (docs != own_rows[:, None]) & (reached[:, 0, LINKS] == 0)
        return docs, self._network.as_features(evidence, docs), multiples * is_open

    def _start(
        self, similar: Similar, rows: sparse.csr_array, own_rows: np.ndarray
    ) -> sparse.csr_array:
        """The probabilities that a walk starts at the most similar documents."""
        found = similar.index.search(rows)
        docs = self._with_sample(found)
        shares = _as_shares(
            similar.cosines(rows, docs, own_rows) ** SHARPNESS, self._multiples(docs)
        )
        return self._as_rows(found, shares[:, : found.shape[1]])

    def _walk(self, starts: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        size, num_queries = self._network.size, starts.shape[0] // pairs.NUM_WALKS
        most = pairs.NUM_WALKS * (np.diff(starts.indptr).max() + 2 / LEAST_FLOW)
        room = int(min(most, size)) + 2
        mass = aligned_zeros((room, WIDTH // pairs.NUM_WALKS, pairs.NUM_WALKS), np.float32)
        scratch = np.zeros(size, np.int32), *_room_to_choose(room), mass
        docs = self._with_sample(np.full((num_queries, self._num_likely), -1, np.int32))
        reached = np.empty((num_queries, 3, pairs.NUM_WALKS, self.width), np.float32)
        followed = np.zeros((num_queries, 3, pairs.NUM_WALKS))
        tables = _table(starts), self._links
        pairs.walk(*tables, LEAST_FLOW, scratch, self._num_likely, docs, reached, followed)
        return docs, reached, followed

    def _with_sample(self, docs: np.ndarray) -> np.ndarray:
        return np.hstack([docs, np.tile(self._sample, (len(docs), 1))])

    def _multiples(self, docs: np.ndarray) -> np.ndarray:
        """A chosen document stands for itself, and the sample's others for all that are not."""
        chosen = docs[:, : -len(self._sample)]
        is_other = np.ones((len(docs), len(self._sample) + 1), bool)
        np.put_along_axis(is_other, self._place_in_sample[chosen], False, axis=1)
        return np.hstack([chosen >= 0, is_other[:, :-1] * (self._network.size / len(self._sample))])

    def _as_rows(self, docs: np.ndarray, values: np.ndarray) -> sparse.csr_array:
        is_kept = values > 0
        firsts, shape = np.append(0, is_kept.sum(axis=1).cumsum()), (len(docs), self._network.size)
        return sparse.csr_array((values[is_kept], docs[is_kept], firsts), shape)


def _leading_by_topic(weights: np.ndarray) -> sparse.csr_array:
    """For each topic, its weights in the documents that have the most, as shares of the largest."""
    most = min(ENTRIES * SIMILAR_BY_TOPICS, len(weights))
    docs = np.array([np.argpartition(column, -most)[-most:].copy() for column in weights.T])
    values = np.take_along_axis(weights.T, docs, axis=1) / weights.max()
    firsts = np.arange(len(docs) + 1) * most
    return sparse.csr_array((values.ravel(), docs.ravel(), firsts), weights.T.shape)


def _as_shares(weights: np.ndarray, multiples: np.ndarray) -> np.ndarray:
    return np.asarray(weights / np.maximum(np.vecdot(weights, multiples), TINY)[:, None])


def _products(table: np.ndarray, rows: np.ndarray, docs: np.ndarray) -> np.ndarray:
    pairs.dense_products(table, _as_vectors(rows), docs, products := np.empty(docs.shape))
    return products


def _as_vectors(table: np.ndarray) -> np.ndarray:
    return widened(table, whole_vectors(table.shape[1]), np.float32)


def _table(rows: sparse.csr_array) -> pairs.Table:
    """Always of the same types, so that each kernel is compiled once."""
    return rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data.astype(np.float32)


def _room_to_choose(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.zeros(pairs.NUM_BINS, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
