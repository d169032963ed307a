"""Topics' words as people read them, and the names made of them. It needs only NumPy."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from jaxnrt.corpus.text.terms import Terms
from jaxnrt.fitting.estimate import Estimate

# The weight of frequency against lift in "relevance" (Sievert and Shirley, 2014).
FREQUENCY_WEIGHT = 0.6
WORDS_IN_NAME = 3
LEAST_SHARE_ABOUT = 0.1  # of a document's words, for it to be about a topic
# So many are enough to tell which phrases a topic uses.
MOST_DOCUMENTS = 20_000


def relevance(topic: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """High for words that are common in a topic and rare outside it.

    It is 0 for other topics' words, with which a small vocabulary would fill the list.
    """
    discount = np.maximum(overall, np.finfo(float).tiny) ** (1 - FREQUENCY_WEIGHT)
    return np.where(topic >= overall / 2, topic / discount, 0)


class TopicWords:
    """`words` and `phrases` are the documents' counts, with the three arrays of a CSR table."""

    def __init__(self, chain: Estimate, terms: Terms, words: Any, phrases: Any) -> None:
        self.topics, self.shares, self.terms = chain.topics, chain.shares, terms
        self._doc_topics, self._words, self._phrases = chain.doc_topics, words, phrases
        self._found: dict[tuple[int, int | None], np.ndarray] = {}

    def frequent(self, topic: int, number: int) -> list[str]:
        return self.terms.leading(self.topics[topic], number, partial(self._share, topic))

    def distinctive(self, number: int) -> list[list[str]]:
        overall, terms = self.terms.joined(self.shares @ self.topics), self.terms
        return [
            terms.leading(
                words, number, partial(self._share, topic), relevance(terms.joined(words), overall)
            )
            for topic, words in enumerate(self.topics)
        ]

    def names(self) -> list[str]:
        return [", ".join(words) for words in self.distinctive(WORDS_IN_NAME)]

    def _share(self, topic: int, phrase: int, term: int) -> float:
        uses = self._uses(term, phrase)[topic]
        return float(uses / max(self._uses(term)[topic], uses)) if uses >= 1 else 0.0

    def _uses(self, term: int, phrase: int | None = None) -> np.ndarray:
        """A term's tokens in each topic; with `phrase`, only those within it.

        A token belongs to a topic as much as its document and its word do. A phrase has no use in
        a topic whose documents all lack it.
        """
        if (term, phrase) not in self._found:
            columns, rows, counts = self._by_column[phrase is not None]
            column = term if phrase is None else phrase
            span = slice(*np.searchsorted(columns, np.array([column, column + 1], columns.dtype)))
            proportions = self._doc_topics[rows[span]]
            weights = self.topics[:, np.flatnonzero(self.terms.term_of_word == term)].sum(axis=1)
            totals = np.maximum(proportions @ weights, 1e-30)
            uses = (counts[span] / totals) @ proportions * weights
            is_about = proportions.max(axis=0, initial=0) >= LEAST_SHARE_ABOUT
            self._found[term, phrase] = uses if phrase is None else uses * is_about
        return self._found[term, phrase]

    @cached_property
    def _by_column(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The entries of terms and of phrases, in order of column."""
        size, tables = len(self._doc_topics), []
        is_taken = np.arange(size) % -(-size // MOST_DOCUMENTS) == 0
        for table in (self._words, self._phrases):
            lengths = np.diff(table.indptr)
            entries = np.repeat(is_taken, lengths)
            rows = np.repeat(is_taken.nonzero()[0], lengths[is_taken])
            columns = table.indices[entries]
            columns = self.terms.term_of_word[columns] if table is self._words else columns
            order = np.argsort(columns, kind="stable")
            tables.append((columns[order], rows[order], table.data[entries][order]))
        return tables
