"""Score the known documents as targets of a link."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.feature_extraction.text import TfidfTransformer

from jaxnrt.corpus import Corpus
from jaxnrt.models.links.evidence import Network, Queries, row_batches
from jaxnrt.models.links.weights import (
    MOST_LESSONS,
    Exercise,
    Lessons,
    collect_lessons,
    fit_weights,
)

Infer = Callable[[sparse.csr_array], np.ndarray]
TEXT_EVIDENCE = ("topics", "words", "degree")
# Each exercise hides one of this many parts of the documents, or of the links.
NUM_PARTS = 10
# A lesson scores every document, so a large corpus gets fewer.
FEWEST_LESSONS, LESSON_CELLS = 200, 2**26


class Ranker:
    """It learns its weights when they are first needed, and always learns the same ones."""

    def __init__(self, corpus: Corpus, doc_topics: np.ndarray) -> None:
        self._corpus, self._doc_topics = corpus, doc_topics
        self._tfidf = TfidfTransformer(sublinear_tf=True)
        self._words = sparse.csr_array(self._tfidf.fit_transform(corpus.counts))
        self._network = Network(self._words, doc_topics, corpus.directed_links)
        self._lessons: dict[bool, Lessons] = {}
        self._weights: dict[frozenset[str], np.ndarray] = {}

    def new_queries(
        self,
        counts: sparse.csr_array,
        proportions: np.ndarray,
        linked: sparse.csr_array | None = None,
    ) -> Queries:
        size = counts.shape[0]
        linked = sparse.csr_array((size, self._network.size)) if linked is None else linked
        words = sparse.csr_array(self._tfidf.transform(counts))
        return Queries(words, proportions, linked, np.full(size, -1))

    def known_queries(self, rows: np.ndarray, network: Network | None = None) -> Queries:
        links = (network or self._network).links
        return Queries(self._words[rows], self._doc_topics[rows], links[rows], rows)

    def scores(
        self, queries: Queries, infer: Infer, evidence: tuple[str, ...] = TEXT_EVIDENCE
    ) -> Iterator[np.ndarray]:
        """Log chances, a batch of rows at a time. A target that is not open gets -inf."""
        for batch in row_batches(*queries.linked.shape):
            part = queries.take(batch)
            clues, is_open = self._network.clues(part)
            scores = np.empty(is_open.shape)
            has_links = np.diff(part.linked.indptr) > 0
            for linked in np.unique(has_links):
                weights = self._learn(frozenset(evidence + ("paths",) * int(linked)), infer)
                scores[has_links == linked] = clues[has_links == linked] @ weights
            scores[~is_open] = -np.inf
            totals = logsumexp(scores, axis=1, keepdims=True)
            yield scores - np.where(np.isfinite(totals), totals, 0)

    def _learn(self, kinds: frozenset[str], infer: Infer) -> np.ndarray:
        linked = "paths" in kinds
        if linked not in self._lessons:
            random = np.random.default_rng(0)
            exercises = self._hide_links(random) if linked else self._hide_documents(random, infer)
            self._lessons[linked] = collect_lessons(exercises, random)
        if kinds not in self._weights:
            self._weights[kinds] = fit_weights(self._lessons[linked], kinds)
        return self._weights[kinds]

    def _hide_documents(self, random: np.random.Generator, infer: Infer) -> Iterator[Exercise]:
        corpus, left = self._corpus, self._num_lessons()
        parts = random.permutation(len(corpus)) % NUM_PARTS
        for part in range(NUM_PARTS):
            absent = parts == part
            hidden = sparse.csr_array(corpus.links * absent[:, None] * ~absent)
            rows = random.permutation(np.flatnonzero(hidden.sum(axis=1)))[:left]
            if len(rows):
                shown = corpus.directed_links[~absent[corpus.directed_links].any(axis=1)]
                network = Network(self._words, self._doc_topics, shown, absent)
                counts = corpus.counts[rows]
                yield Exercise(network, self.new_queries(counts, infer(counts)), hidden[rows])
                left -= len(rows)

    def _hide_links(self, random: np.random.Generator) -> Iterator[Exercise]:
        corpus, left = self._corpus, self._num_lessons()
        # A link given in both directions is hidden in both.
        ends = np.sort(corpus.directed_links, axis=1).astype(np.int64)
        pairs = np.unique(ends[:, 0] * len(corpus) + ends[:, 1], return_inverse=True)[1]
        parts = random.permutation(corpus.num_links)[pairs] % NUM_PARTS
        for part in range(NUM_PARTS):
            if left:
                network = Network(
                    self._words, self._doc_topics, corpus.directed_links[parts != part]
                )
                hidden = corpus.links - network.links
                has_both = (hidden.sum(axis=1) > 0) & (network.links.sum(axis=1) > 0)
                rows = random.permutation(np.flatnonzero(has_both))[:left]
                yield Exercise(network, self.known_queries(rows, network), hidden[rows])
                left -= len(rows)

    def _num_lessons(self) -> int:
        return min(max(LESSON_CELLS // len(self._corpus), FEWEST_LESSONS), MOST_LESSONS)
