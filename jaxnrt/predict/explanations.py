"""What two documents have in common, to explain a suggested link."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.text.terms import Terms
from jaxnrt.metrics.links import Ranking
from jaxnrt.metrics.tfidf import idf, tfidf

MOST_TOPICS, MOST_WORDS = 3, 5
LEAST_SHARE = 0.03  # of both documents


class Suggestion(NamedTuple):
    """Topics and words come in the order of what they add to the likeness of the two documents."""

    target: int
    score: float
    topics: list[int]
    words: list[str]


class Explainer:
    """`untold` topics, such as background ones, explain nothing."""

    def __init__(
        self, counts: sparse.csr_array, doc_topics: np.ndarray, terms: Terms, untold: list[int]
    ) -> None:
        self._joining, self._terms = joining_matrix(terms), terms.words
        joined = counts @ self._joining
        self._idf = idf(joined)
        self._words, self._doc_topics = tfidf(joined, self._idf), doc_topics
        self._is_told = ~np.isin(np.arange(doc_topics.shape[1]), untold)

    def explain(
        self, rankings: Iterable[Ranking], counts: sparse.csr_array, proportions: np.ndarray
    ) -> Iterator[list[Suggestion]]:
        """For each source in turn. `counts` and `proportions` have a row for each."""
        words = tfidf(counts @ self._joining, self._idf)
        by_source = (pair for ranking in rankings for pair in zip(*ranking, strict=True))
        for row, (targets, scores) in enumerate(by_source):
            own, entries = np.zeros(len(self._terms)), slice(*words.indptr[row : row + 2])
            own[words.indices[entries]] = words.data[entries]
            yield [
                Suggestion(
                    target, score, self._topics(proportions[row], target), self._shared(own, target)
                )
                for target, score in zip(targets.tolist(), scores.tolist(), strict=True)
                if np.isfinite(score)
            ]

    def _topics(self, proportions: np.ndarray, target: int) -> list[int]:
        overlap = np.minimum(proportions, self._doc_topics[target]) * self._is_told
        return _leading(overlap, overlap >= LEAST_SHARE, MOST_TOPICS).tolist()

    def _shared(self, weights: np.ndarray, target: int) -> list[str]:
        entries = slice(*self._words.indptr[target : target + 2])
        terms = self._words.indices[entries]
        products = weights[terms] * self._words.data[entries]
        return [self._terms[term] for term in terms[_leading(products, products > 0, MOST_WORDS)]]


def joining_matrix(terms: Terms) -> sparse.csr_array:
    """Counts times this are counts of words in all their forms."""
    words = np.arange(len(terms.term_of_word))
    return sparse.csr_array((np.ones(len(words), np.int32), (words, terms.term_of_word)))


def _leading(values: np.ndarray, is_open: np.ndarray, most: int) -> np.ndarray:
    places = np.flatnonzero(is_open)
    return np.asarray(places[np.argsort(-values[places], kind="stable")[:most]])
