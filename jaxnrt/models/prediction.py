"""What every fitted model can say about documents, links and words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from jaxnrt.corpus.checks import check_choice, check_number, check_whole
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.metrics.links import best_targets, topic_link_table
from jaxnrt.metrics.smoothing import EVEN_SMOOTHING, neighbour_mean, smooth
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.inputs import NewDocuments, as_new_documents
from jaxnrt.models.links.evidence import row_batches
from jaxnrt.models.links.ranker import TEXT_EVIDENCE, Ranker
from jaxnrt.models.neighbours import as_linked, blend, known_rows, worth_of_links

Value = TypeVar("Value")


class PredictionMixin:
    """New documents, `X`, are texts, counts or a `Corpus`.

    `linked_to` has a list of known ids for each new document, or is a sparse (new, known) matrix.
    """

    _fitted: Fitted
    topics_: np.ndarray
    doc_topics_: np.ndarray

    def link_scores(self, X: Any, *, evidence: Iterable[str] = TEXT_EVIDENCE) -> np.ndarray:
        """The log chance that a link of each new document is with each known one, from its text.

        `evidence` chooses among "topics", "words" and "degree".
        """
        kinds: Any = tuple(evidence) if pd.api.types.is_list_like(evidence) else (evidence,)
        for kind in kinds or [None]:
            check_choice("evidence", kind, TEXT_EVIDENCE)
        counts = self._read(X).counts
        queries = self._ranker().new_queries(counts, self._infer(counts))
        return np.vstack(list(self._ranker().scores(queries, self._infer, kinds)))

    def suggest_links(
        self, X: Any = None, top: int = 10, *, linked_to: Any = None, ids: Any = None
    ) -> pd.DataFrame:
        """The likeliest further links, as source, rank, target and score, in bounded memory.

        Without `X`, the missing links of the known documents, or of those in `ids`.
        """
        check_whole("top", top, 1)
        ranker = self._ranker()
        if X is None:
            if linked_to is not None:
                raise ValueError("linked_to holds the links of new documents; give those as X")
            rows, sources = self._known(ids)
            queries = ranker.known_queries(rows)
        else:
            new = self._read_sources(X, ids)
            linked = None if linked_to is None else self._linked(linked_to, len(new.ids))
            proportions = self._proportions(new.counts, linked)
            queries, sources = ranker.new_queries(new.counts, proportions, linked), new.ids
        scores = ranker.scores(queries, self._infer)
        return best_targets(scores, top, sources, self._fitted.corpus.ids)

    def similar_documents(self, X: Any = None, top: int = 10, *, ids: Any = None) -> pd.DataFrame:
        """The known documents closest in topics, as source, rank, target and a score up to 1.

        The score is the Bhattacharyya coefficient. Without `X`, the sources are the known
        documents, or those in `ids`.
        """
        check_whole("top", top, 1)
        if X is None:
            rows, sources = self._known(ids)
            proportions = self.doc_topics_[rows]
        else:
            new = self._read_sources(X, ids)
            rows, sources, proportions = np.full(len(new.ids), -1), new.ids, self._infer(new.counts)
        roots = np.sqrt(self.doc_topics_)

        def scores() -> Iterator[np.ndarray]:
            for batch in row_batches(len(rows), len(roots)):
                is_itself = rows[batch, None] == np.arange(len(roots))
                yield np.where(is_itself, -np.inf, np.sqrt(proportions[batch]) @ roots.T)

        return best_targets(scores(), top, sources, self._fitted.corpus.ids)

    def predict_words(self, linked_to: Any) -> np.ndarray:
        """Word probabilities for new documents, from their links alone.

        A document without links gets those of the mean known document.
        """
        linked = self._linked(linked_to, None)
        mean = self.doc_topics_.mean(axis=0)
        return np.asarray(neighbour_mean(self.doc_topics_, linked, mean) @ self.topics_)

    def smoothed_features(self, smoothing: float = EVEN_SMOOTHING) -> np.ndarray:
        """Features of the known documents for a classifier: rows of length 1.

        They are the square roots of proportions that take `smoothing` from linked documents.
        """
        check_is_fitted(self)
        check_number("smoothing", smoothing, 0, 1)
        return np.sqrt(smooth(self._fitted.chain.doc_topics, self._fitted.corpus.links, smoothing))

    def topic_links(self) -> pd.DataFrame:
        """For each source and target topic: its links, those expected by chance, and the ratio."""
        check_is_fitted(self)
        # Smoothing would make linked documents look more alike than they are.
        return topic_link_table(self._fitted.chain.doc_topics, self._fitted.corpus.directed_links)

    def count_unknown_words(self, X: Any) -> np.ndarray:
        """How many of each new document's words are ignored as unknown, stop words aside."""
        return self._read(X).unknown

    def _infer(self, counts: sparse.csr_array) -> np.ndarray:
        """Proportions from words alone. It draws nothing, and each row depends on no other."""
        raise NotImplementedError

    def _proportions(self, X: Any, linked_to: Any) -> np.ndarray:
        counts = self._read(X).counts
        if linked_to is None:
            return self._infer(counts)
        linked = self._linked(linked_to, counts.shape[0])
        corpus, own_topics = self._fitted.corpus, self._fitted.chain.doc_topics
        worth = self._cached(
            "worth", lambda: worth_of_links(corpus, own_topics, self.topics_, self._infer)
        )
        return blend(self._infer(counts), counts.sum(axis=1), linked, own_topics, worth)

    def _read(self, X: Any, ids: Any = None) -> NewDocuments:
        check_is_fitted(self)
        new = as_new_documents(X, self._fitted.corpus.vocabulary, self._fitted.corpus.tokenizer)
        return new if ids is None else new.named(ids)

    def _read_sources(self, X: Any, ids: Any) -> NewDocuments:
        new = self._read(X, ids)
        is_list = isinstance(X, list | tuple | pd.Series | pd.Index)
        if is_list and all(isinstance(text, str) and text in self._index() for text in X):
            warn_at_caller(
                "X is read as texts, but holds known ids; give those as ids=", UserWarning
            )
        return new

    def _known(self, ids: Any) -> tuple[np.ndarray, Sequence[str]]:
        check_is_fitted(self)
        corpus = self._fitted.corpus
        rows = np.arange(len(corpus)) if ids is None else known_rows(ids, self._index(), "ids")
        if len(rows) == 0:
            raise ValueError("ids is empty; name a document, or leave it out for all")
        return rows, [corpus.ids[row] for row in rows]

    def _linked(self, linked_to: Any, num_new: int | None) -> sparse.csr_array:
        return as_linked(linked_to, self._index(), num_new)

    def _index(self) -> IdIndex:
        return self._cached("index", lambda: IdIndex(self._fitted.corpus.ids))

    def _ranker(self) -> Ranker:
        return self._cached(
            "ranker", lambda: Ranker(self._fitted.corpus, self._fitted.chain.doc_topics)
        )

    def _cached(self, name: str, make: Callable[[], Value]) -> Value:
        check_is_fitted(self)
        if name not in self._fitted.cache:
            self._fitted.cache[name] = make()
        return self._fitted.cache[name]
