"""Score the known documents as targets of a link."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.metrics.tfidf import idf, tfidf
from jaxnrt.predict.link_features import FEATURES, Network, Queries, Targets, row_batches
from jaxnrt.predict.link_weights import (
    MOST_EXAMPLES,
    Examples,
    Fold,
    collect_examples,
    fit_weights,
)

Infer = Callable[[sparse.csr_array], np.ndarray]
TEXT_EVIDENCE = ("topics", "words", "degree")
LINKED_EVIDENCE = (*TEXT_EVIDENCE, "paths")
# Each fold hides one of this many parts of the documents, or of the links.
NUM_PARTS = 10
# An example scores every document, so a large corpus gets fewer.
FEWEST_EXAMPLES, EXAMPLE_CELLS = 200, 2**26


class Ranker:
    """It learns the weights that `weights` lacks when they are first needed, and adds them."""

    def __init__(
        self, corpus: Corpus, doc_topics: np.ndarray, weights: dict[frozenset[str], np.ndarray]
    ) -> None:
        self._corpus, self._weights = corpus, weights
        self._idf = idf(corpus.counts)
        self._targets = Targets(tfidf(corpus.counts, self._idf), doc_topics)
        self._examples: dict[bool, Examples] = {}

    @cached_property
    def _network(self) -> Network:
        return Network(self._targets, self._corpus.directed_links)

    def new_queries(
        self,
        counts: sparse.csr_array,
        proportions: np.ndarray,
        linked: sparse.csr_array | None = None,
    ) -> Queries:
        size = counts.shape[0]
        linked = sparse.csr_array((size, len(self._corpus))) if linked is None else linked
        return Queries(tfidf(counts, self._idf), proportions, linked, np.full(size, -1))

    def known_queries(self, rows: np.ndarray, network: Network | None = None) -> Queries:
        links = (network or self._network).links
        words = tfidf(self._corpus.counts[rows], self._idf)
        return Queries(words, self._targets.doc_topics[rows], links[rows], rows)

    def scores(
        self, queries: Queries, infer: Infer, evidence: tuple[str, ...] = TEXT_EVIDENCE
    ) -> Iterator[np.ndarray]:
        """Log probabilities, a batch of rows at a time. A target that is not open gets -inf."""
        for batch in row_batches(*queries.linked.shape):
            part = queries.take(batch)
            has_links = np.diff(part.linked.indptr) > 0
            weights = np.empty((len(has_links), len(FEATURES)))
            for linked in set(has_links.tolist()):
                kinds = (*evidence, "paths") if linked else evidence
                weights[has_links == linked] = self.learn(kinds, infer)
            features, is_open = self._network.features(part)
            yield _log_softmax(np.einsum("qdc,qc->qd", features, weights), is_open)

    def learn(self, evidence: Iterable[str], infer: Infer) -> np.ndarray:
        """The weights, which are always the same for one fit."""
        kinds = frozenset(evidence)
        if kinds not in self._weights:
            self._weights[kinds] = fit_weights(self._examples_for("paths" in kinds, infer), kinds)
        return self._weights[kinds]

    def _examples_for(self, linked: bool, infer: Infer) -> Examples:
        if linked not in self._examples:
            random = np.random.default_rng(0)
            folds = self._hide_links(random) if linked else self._hide_documents(random, infer)
            self._examples[linked] = collect_examples(folds, random)
        return self._examples[linked]

    def _hide_documents(self, random: np.random.Generator, infer: Infer) -> Iterator[Fold]:
        corpus, left = self._corpus, self._num_examples()
        parts = random.permutation(len(corpus)) % NUM_PARTS
        for part in range(NUM_PARTS):
            if not left:
                return
            absent = parts == part
            hidden = sparse.csr_array(corpus.links * absent[:, None] * ~absent)
            rows = random.permutation(np.flatnonzero(hidden.sum(axis=1)))[:left]
            if len(rows):
                shown = corpus.directed_links[~absent[corpus.directed_links].any(axis=1)]
                network = Network(self._targets, shown, absent)
                counts = corpus.counts[rows]
                yield Fold(network, self.new_queries(counts, infer(counts)), hidden[rows])
                left -= len(rows)

    def _hide_links(self, random: np.random.Generator) -> Iterator[Fold]:
        corpus, left = self._corpus, self._num_examples()
        # A link given in both directions is hidden in both.
        ends = np.sort(corpus.directed_links, axis=1).astype(np.int64)
        pairs = np.unique(ends[:, 0] * len(corpus) + ends[:, 1], return_inverse=True)[1]
        parts = random.permutation(corpus.num_links)[pairs] % NUM_PARTS
        for part in range(NUM_PARTS):
            if left and corpus.num_links:
                network = Network(self._targets, corpus.directed_links[parts != part])
                hidden = corpus.links - network.links
                has_both = (hidden.sum(axis=1) > 0) & (network.links.sum(axis=1) > 0)
                rows = random.permutation(np.flatnonzero(has_both))[:left]
                yield Fold(network, self.known_queries(rows, network), hidden[rows])
                left -= len(rows)

    def _num_examples(self) -> int:
        return min(max(EXAMPLE_CELLS // len(self._corpus), FEWEST_EXAMPLES), MOST_EXAMPLES)


def _log_softmax(scores: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """Over the open targets of each row, which may be none."""
    scores = np.ascontiguousarray(np.where(is_open, scores, -np.inf))
    scores -= np.nan_to_num(scores.max(axis=1, keepdims=True), neginf=0)
    return scores - np.log(np.maximum(np.exp(scores).sum(axis=1, keepdims=True), 1))
