"""Score the known documents as targets of a link, with weights learned by hiding some links."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.metrics.tfidf import idf, tfidf
from jaxnrt.predict.link_features import FEATURES, Network, Queries, Targets, row_batches
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.threads import in_threads

PRIOR_WEIGHTS = np.array([feature.prior_weight for feature in FEATURES.values()])
PRIOR_SD = 1.0
MOST_EXAMPLES = 1000
# The softmax over all targets is estimated from the likeliest wrong ones and a sample of the rest.
LIKELY_NEGATIVES = OTHER_NEGATIVES = 100


class Fold(NamedTuple):
    """`hidden` marks the links that each query should find in the network."""

    network: Network
    queries: Queries
    hidden: sparse.csr_array


class Examples(NamedTuple):
    """For each query, the features of some targets less the mean features of its hidden links."""

    features: np.ndarray  # (MOST_EXAMPLES, negatives, features)
    multiples: np.ndarray  # (MOST_EXAMPLES, negatives); how many targets each stands for


def collect_examples(folds: Iterable[Fold], random: np.random.Generator) -> Examples:
    """Rows and negatives that are not needed stand for no target."""
    shape = MOST_EXAMPLES, LIKELY_NEGATIVES + OTHER_NEGATIVES
    examples = Examples(np.zeros((*shape, len(FEATURES)), np.float32), np.zeros(shape, np.float32))
    for row, (features, guesses, is_open, answers) in enumerate(_queries(folds)):
        targets = np.flatnonzero(is_open)
        places = largest(guesses[targets], LIKELY_NEGATIVES)
        likely, rest = targets[places], np.delete(targets, places)
        others = random.choice(rest, min(len(rest), OTHER_NEGATIVES), replace=False)
        negatives = np.concatenate([likely, others])
        right = features[answers].mean(axis=0)
        examples.features[row, : len(negatives)] = features[negatives] - right
        examples.multiples[row, : len(likely)] = 1
        examples.multiples[row, len(likely) : len(negatives)] = len(rest) / max(len(others), 1)
    return examples


def fit_weights(examples: Examples, kinds: Iterable[str]) -> np.ndarray:
    """The most probable weights of a softmax over targets. Features of other `kinds` get 0."""
    is_used = np.isin([feature.kind for feature in FEATURES.values()], list(kinds))
    is_example = examples.multiples.any(axis=1)
    weights = np.zeros(len(FEATURES))
    weights[is_used] = _most_probable(
        examples.features[is_example][..., is_used],
        examples.multiples[is_example],
        PRIOR_WEIGHTS[is_used],
    )
    return weights


def _queries(folds: Iterable[Fold]) -> Iterator[tuple[np.ndarray, ...]]:
    """Each query's features, their scores by the prior weights, its open targets and its links."""
    for network, queries, hidden in folds:
        for batch in row_batches(*hidden.shape):
            answers = hidden[batch].toarray() > 0
            features, is_open = network.features(queries.take(batch))
            guesses = np.einsum("qdc,c->qd", features, PRIOR_WEIGHTS)
            yield from zip(features, guesses, is_open, answers, strict=True)


def _most_probable(features: np.ndarray, multiples: np.ndarray, prior: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    by_feature = np.ascontiguousarray(np.moveaxis(features, -1, 0), np.float64)
    with np.errstate(divide="ignore"):
        offsets = np.log(multiples, dtype=np.float64)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.einsum("c,clr->lr", weights, by_feature) + offsets
        peaks = scores.max(axis=1, keepdims=True)
        odds = np.exp(scores - peaks)
        totals = odds.sum(axis=1, keepdims=True)
        pull = (weights - prior) / PRIOR_SD**2
        loss = (np.log(totals) + peaks).sum() + pull @ (weights - prior) / 2
        return loss, np.einsum("clr,lr->c", by_feature, odds / totals) + pull

    return np.asarray(minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B").x)


@dataclass
class Learned:
    """The few numbers that prediction learns from a fit. They take seconds, so they are saved."""

    # The features' weights, for each choice of the kinds of evidence that has been used.
    weights: dict[frozenset[str], np.ndarray] = field(default_factory=dict)
    worth_of_links: float | None = None

    def pack(self) -> dict[str, Any]:
        weights = {
            " ".join(sorted(kinds)): dict(zip(FEATURES, values.tolist(), strict=True))
            for kinds, values in self.weights.items()
        }
        return {"weights": dict(sorted(weights.items())), "worth_of_links": self.worth_of_links}

    @classmethod
    def unpack(cls, saved: Mapping[str, Any]) -> "Learned":
        weights = {}
        for names, values in saved["weights"].items():
            # An earlier release had fewer kinds of feature.
            kinds = frozenset(names.split())
            own = (values[name] if one.kind in kinds else 0 for name, one in FEATURES.items())
            weights[kinds] = np.array(list(map(_finite, own)))
        return cls(weights, None if (worth := saved["worth_of_links"]) is None else _finite(worth))


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError(f"it holds {number} among the weights for links")
    return float(number)


Infer = Callable[[sparse.csr_array], np.ndarray]
TEXT_EVIDENCE = ("topics", "words", "degree")
LINKED_EVIDENCE = (*TEXT_EVIDENCE, "paths")
# Each fold hides one of this many parts of the documents, or of the links.
NUM_PARTS = 10
# An example scores every document, so a large corpus gets fewer.
FEWEST_EXAMPLES, EXAMPLE_CELLS = 200, 2**26
# Up to these numbers, scoring all pairs is as quick as building an index and searching it.
FEW_QUERIES, FEW_TARGETS, TARGETS_PER_PLACE = 256, 3000, 20


class Candidates(NamedTuple):
    """Targets in rising order, with their log probabilities. One that is not open gets -inf."""

    targets: np.ndarray  # a row for each query, or one for all
    scores: np.ndarray

    @classmethod
    def of_all(cls, scores: np.ndarray) -> "Candidates":
        return cls(np.arange(scores.shape[1])[None], scores)


class Ranker:
    """It learns the weights that `weights` lacks when they are first needed, and adds them."""

    def __init__(
        self, corpus: Corpus, doc_topics: np.ndarray, weights: dict[frozenset[str], np.ndarray]
    ) -> None:
        self._corpus, self._weights = corpus, weights
        self._idf = idf(corpus.counts)
        outside = corpus.details.outside.cited if corpus.details.outside else None
        self._targets = Targets(tfidf(corpus.counts, self._idf), doc_topics, outside)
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
            weights = self._weights_of(part, infer, evidence)
            features, is_open = self._network.features(part)
            yield _log_softmax(np.einsum("qdc,qc->qd", features, weights), is_open)

    def candidates(self, queries: Queries, infer: Infer, top: int) -> Iterator[Candidates]:
        """Enough targets to choose the `top` best from, a batch of rows at a time."""
        num_queries, size = queries.linked.shape
        if num_queries <= FEW_QUERIES or size <= max(FEW_TARGETS, TARGETS_PER_PLACE * top):
            return map(Candidates.of_all, self.scores(queries, infer))
        return self._shortlists(queries, infer, top)

    def _shortlists(self, queries: Queries, infer: Infer, top: int) -> Iterator[Candidates]:
        from jaxnrt.predict.shortlists import Shortlister  # a small job need not load numba

        shortlister = Shortlister(self._network, top)

        def score(task: tuple[Queries, np.ndarray]) -> Iterable[Candidates]:
            part, weights = task
            docs, features, multiples = shortlister(part)
            if np.count_nonzero(multiples, axis=1).min() < top:  # one links to nearly everything
                return map(Candidates.of_all, self.scores(part, infer))
            scores = _log_softmax(np.einsum("qdc,qc->qd", features, weights), multiples)
            order = np.argsort(docs, axis=1)
            return [Candidates(*(np.take_along_axis(one, order, 1) for one in (docs, scores)))]

        parts = map(queries.take, row_batches(len(queries.own_rows), shortlister.width))
        tasks = ((part, self._weights_of(part, infer, TEXT_EVIDENCE)) for part in parts)
        return chain.from_iterable(in_threads(score, tasks))

    def _weights_of(self, queries: Queries, infer: Infer, evidence: tuple[str, ...]) -> np.ndarray:
        """A row for each. Paths and references count for those that have any."""
        has = np.diff(queries.linked.indptr), self._targets.cites_outside(queries)
        cases, places = np.unique(np.column_stack(has) > 0, axis=0, return_inverse=True)
        kinds = ((*evidence, *compress(["paths", "references"], case)) for case in cases)
        return np.array([self.learn(own, infer) for own in kinds])[places]

    def learn(self, evidence: Iterable[str], infer: Infer) -> np.ndarray:
        """The weights, which are always the same for one fit."""
        kinds = frozenset(evidence)
        if kinds not in self._weights:
            self._weights[kinds] = fit_weights(self._examples_for("paths" in kinds, infer), kinds)
        return self._weights[kinds]

    def learn_ahead(self, evidence: tuple[str, ...], infer: Infer) -> None:
        """Also with references, if the corpus has any. Both come from the same examples."""
        self.learn(evidence, infer)
        if self._targets.outside is not None:
            self.learn((*evidence, "references"), infer)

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
                queries = self.new_queries(counts, infer(counts))._replace(own_rows=rows)
                yield Fold(network, queries, hidden[rows])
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


def _log_softmax(scores: np.ndarray, multiples: np.ndarray) -> np.ndarray:
    """Each target stands for so many open ones. A row may have none."""
    scores = np.ascontiguousarray(np.where(multiples, scores, -np.inf))
    scores -= np.nan_to_num(scores.max(axis=1, keepdims=True), neginf=0)
    return scores - np.log(np.maximum((np.exp(scores) * multiples).sum(axis=1, keepdims=True), 1))
