"""What every fitted model can say about documents, links and words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, compress
from operator import call
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from scipy import sparse

from jaxnrt.corpus.inputs import NewDocuments, as_new_documents
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.notices import warn_at_caller, warn_dropped
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.metrics.graph import EVEN_SMOOTHING, neighbour_mean, smooth
from jaxnrt.metrics.links import Ranking, best_targets, ranking_table, topic_link_table
from jaxnrt.models.pooling import pooled_proportions
from jaxnrt.models.theming import ThemesMixin
from jaxnrt.predict.explanations import Explainer
from jaxnrt.predict.inference import (
    ITERATIONS,
    ROUGH_ITERATIONS,
    Prior,
    has_prior,
    infer_proportions,
    prior_of,
)
from jaxnrt.predict.link_features import row_batches
from jaxnrt.predict.neighbours import as_linked, blend, known_rows, worth_of_links
from jaxnrt.predict.progress import with_progress
from jaxnrt.predict.ranker import LINKED_EVIDENCE, TEXT_EVIDENCE, Ranker
from jaxnrt.utils.checks import check_choice, check_flag, check_number, check_whole
from jaxnrt.utils.wording import counted, examples

if TYPE_CHECKING:
    import pandas as pd

Value = TypeVar("Value")
# Each thread that learns holds a table of documents by topics, and Ctrl-C waits for it.
MOST_CELLS_FOR_THREADS = 2**22


def is_blank(counts: sparse.csr_array, linked: sparse.csr_array | None) -> np.ndarray:
    """Which documents have no known word and no link to go by."""
    return np.asarray(counts.sum(axis=1) + (0 if linked is None else linked.sum(axis=1)) == 0)


def on_blank(ids: Sequence[str], is_left_out: np.ndarray) -> list[str]:
    if not (blank := list(compress(ids, is_left_out))):
        return []
    said = f"no suggestions for {counted(len(blank), 'document')} with no known word or link"
    return [f"{said} to go by: {examples(blank)}"]


def _best(batches: Iterable[np.ndarray], is_left_out: np.ndarray, top: int) -> Iterator[Ranking]:
    for scores in batches:
        own, is_left_out = np.split(is_left_out, [len(scores)])
        scores[own] = -np.inf
        yield best_targets(scores, top)


class PredictionMixin(ThemesMixin):
    """New documents, `X`, are texts, counts or a `Corpus`.

    `linked_to` has a list of known ids for each new document, or is a sparse (new, known) matrix.
    What does not name a topic is predicted by all chains together.
    """

    progress: bool
    topics_: np.ndarray
    doc_topics_: np.ndarray

    def link_scores(self, X: Any, *, evidence: Iterable[str] = TEXT_EVIDENCE) -> np.ndarray:
        """The log chance that a link of each new document is with each known one, from its text.

        `evidence` chooses among "topics", "words" and "degree".
        """
        from pandas.api.types import is_list_like

        kinds: Any = tuple(evidence) if is_list_like(evidence) else (evidence,)
        for kind in kinds or [None]:
            check_choice("evidence", kind, TEXT_EVIDENCE)
        counts = self._read(X).counts
        queries = self._ranker().new_queries(counts, self._infer_pooled(counts))
        return np.vstack(list(self._ranker().scores(queries, self._infer_roughly, kinds)))

    def suggest_links(
        self,
        X: Any = None,
        top: int = 10,
        *,
        linked_to: Any = None,
        ids: Any = None,
        explain: bool = False,
    ) -> "pd.DataFrame":
        """The likeliest further links, as source, rank, target and score, in bounded memory.

        Without `X`, the missing links of the known documents, or of those in `ids`.
        `explain` adds target_title, and the shared_topics and shared_words that speak for the link.
        """
        check_whole("top", top, 1)
        check_flag("explain", explain)
        self._check_fitted()
        sources: Sequence[str]
        if X is None:
            if linked_to is not None:
                raise ValueError("linked_to holds the links of new documents; give those as X")
            rows, sources = self._known(ids)
            counts, proportions = (
                self._fitted.corpus.counts[rows],
                self._fitted.chain.doc_topics[rows],
            )
            best, linked = self._rank_known(rows, top), self._fitted.corpus.links[rows]
        else:
            new = self._read_sources(X, ids)
            linked = None if linked_to is None else self._linked(linked_to, len(new.ids))
            counts, proportions = new.counts, self._proportions(new.counts, linked)
            best, sources = self._rank_new(counts, proportions, linked, top), new.ids
        for notice in on_blank(sources, is_blank(counts, linked)):
            warn_dropped(notice)
        rankings = list(with_progress(best, len(sources), "ranking", self.progress))
        table = ranking_table(rankings, sources, self._fitted.corpus.ids)
        if explain:
            self.themes()  # which tell the topics that are only general wording
            links = list(chain(*self._explainer().explain(rankings, counts, proportions)))
            titles = self._catalogue().titles()
            table["target_title"] = [titles[link.target] for link in links]
            table["shared_topics"] = [link.topics for link in links]
            table["shared_words"] = [link.words for link in links]
        return table

    def similar_documents(self, X: Any = None, top: int = 10, *, ids: Any = None) -> "pd.DataFrame":
        """The known documents closest in topics, as source, rank, target and a score up to 1.

        The score is the Bhattacharyya coefficient. Without `X`, the sources are the known
        documents, or those in `ids`.
        """
        check_whole("top", top, 1)
        sources: Sequence[str]
        known, corpus = self._pooled_doc_topics(), self._fitted.corpus
        # Without words, the proportions are the prior's, unless they borrow from linked documents.
        borrows = self._fitted.hyperparameters.get("smoothing", 0) > 0
        is_unknown = is_blank(corpus.counts, corpus.links if borrows else None)
        if X is None:
            rows, sources = self._known(ids)
            proportions, is_left_out = known[rows], is_unknown[rows]
        else:
            new = self._read_sources(X, ids)
            rows, sources = np.full(len(new.ids), -1), new.ids
            proportions, is_left_out = self._infer_pooled(new.counts), is_blank(new.counts, None)
        for notice in on_blank(sources, is_left_out):
            warn_dropped(notice)
        roots = np.sqrt(known)

        def scores() -> Iterator[np.ndarray]:
            for batch in row_batches(len(rows), len(roots)):
                is_itself = rows[batch, None] == np.arange(len(roots))
                is_void = is_itself | is_unknown | is_left_out[batch, None]
                yield np.where(is_void, -np.inf, np.sqrt(proportions[batch]) @ roots.T)

        best = (best_targets(batch, top) for batch in scores())
        shown = with_progress(best, len(sources), "comparing", self.progress)
        return ranking_table(shown, sources, self._fitted.corpus.ids)

    def predict_words(self, linked_to: Any) -> np.ndarray:
        """Word probabilities for new documents, from their links alone.

        A document without links gets those of the mean known document.
        """
        linked, known = self._linked(linked_to, None), self._pooled_doc_topics()
        near = neighbour_mean(known, linked, known.mean(axis=0))
        return np.asarray(near @ self._fitted.pooled_topics())

    def smoothed_features(self, smoothing: float = EVEN_SMOOTHING) -> np.ndarray:
        """Features of the known documents for a classifier: rows of length 1.

        They are the square roots of proportions that take `smoothing` from linked documents.
        """
        self._check_fitted()
        check_number("smoothing", smoothing, 0, 1)
        return np.sqrt(smooth(self._fitted.chain.doc_topics, self._fitted.corpus.links, smoothing))

    def topic_links(self) -> "pd.DataFrame":
        """For each source and target topic: its links, those expected by chance, and the ratio."""
        self._check_fitted()
        # Smoothing would make linked documents look more alike than they are.
        return topic_link_table(self._fitted.chain.doc_topics, self._fitted.corpus.directed_links)

    def count_unknown_words(self, X: Any) -> np.ndarray:
        """How many of each new document's words are ignored as unknown, stop words aside."""
        return self._read(X).unknown

    def _infer(self, counts: sparse.csr_array) -> np.ndarray:
        """Proportions from words alone. It draws nothing, and each row depends on no other."""
        return infer_proportions(counts, self.topics_, self._prior(self._fitted.chain))

    def _infer_pooled(self, counts: sparse.csr_array, iterations: int = ITERATIONS) -> np.ndarray:
        if not has_prior(self._fitted.chain.parameters):  # such a model has one chain
            return self._infer(counts)
        return pooled_proportions(
            [
                infer_proportions(counts, chain.topics, self._prior(chain), iterations)
                for chain in self._fitted.chains
            ]
        )

    def _infer_roughly(self, counts: sparse.csr_array) -> np.ndarray:
        return self._infer_pooled(counts, ROUGH_ITERATIONS)

    def _prior(self, chain: Estimate) -> Prior:
        settings = self._fitted_options | self._fitted.hyperparameters
        return prior_of(chain.parameters, settings, self._fitted.corpus)

    def _pooled_doc_topics(self) -> np.ndarray:
        self._check_fitted()
        if len((fitted := self._fitted).chains) == 1:
            return self.doc_topics_
        smoothing = fitted.hyperparameters.get("smoothing", 0)
        return smooth(fitted.pooled_proportions(), fitted.corpus.links, smoothing)

    def _rank_new(
        self,
        counts: sparse.csr_array,
        proportions: np.ndarray,
        linked: sparse.csr_array | None,
        top: int,
    ) -> Iterator[Ranking]:
        """The best targets of a few documents at a time. `proportions` are of `_proportions`."""
        if len(self._fitted.chains) > 1:
            proportions = self._infer_pooled(counts)
            if linked is not None:
                known, worth = self._fitted.pooled_proportions(), self._worth_of_links()
                proportions = blend(proportions, counts.sum(axis=1), linked, known, worth)
        ranker = self._ranker()
        queries = ranker.new_queries(counts, proportions, linked)
        yield from _best(ranker.scores(queries, self._infer_roughly), is_blank(counts, linked), top)

    def _rank_known(self, rows: np.ndarray, top: int) -> Iterator[Ranking]:
        ranker, corpus = self._ranker(), self._fitted.corpus
        is_left_out = is_blank(corpus.counts, corpus.links)[rows]
        for batch in row_batches(len(rows), len(corpus)):
            scores = ranker.scores(ranker.known_queries(rows[batch]), self._infer_roughly)
            yield from _best(scores, is_left_out[batch], top)

    def _learn_ahead(self) -> None:
        """Learn now what suggestions would learn on first use, so that `save` keeps it."""
        from threadpoolctl import threadpool_limits

        fitted = self._fitted
        ranker = self._new_ranker()
        tasks: list[Callable[[], object]] = [
            partial(ranker.learn, TEXT_EVIDENCE, self._infer_roughly),
            partial(ranker.learn, LINKED_EVIDENCE, self._infer_roughly),
            self._worth_of_links,
        ]
        if fitted.chain.doc_topics.size * len(fitted.chains) > MOST_CELLS_FOR_THREADS:
            for task in tasks:
                task()
            return
        # NumPy and SciPy release the GIL. BLAS's own threads would spin between its small calls.
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(2) as pool:
            list(pool.map(call, tasks))

    def _worth_of_links(self) -> float:
        fitted, learned = self._fitted, self._fitted.learned
        if learned.worth_of_links is None:
            learned.worth_of_links = worth_of_links(
                fitted.corpus, fitted.chain.doc_topics, self.topics_, self._infer
            )
        return learned.worth_of_links

    def _proportions(self, X: Any, linked_to: Any) -> np.ndarray:
        counts = self._read(X).counts
        if linked_to is None:
            return self._infer(counts)
        linked = self._linked(linked_to, counts.shape[0])
        own_topics, worth = self._fitted.chain.doc_topics, self._worth_of_links()
        return blend(self._infer(counts), counts.sum(axis=1), linked, own_topics, worth)

    def _read(self, X: Any, ids: Any = None) -> NewDocuments:
        self._check_fitted()
        new = as_new_documents(X, self._fitted.corpus.vocabulary, self._fitted.corpus.tokenizer)
        return new if ids is None else new.named(ids)

    def _read_sources(self, X: Any, ids: Any) -> NewDocuments:
        import pandas as pd

        new = self._read(X, ids)
        is_list = isinstance(X, list | tuple | pd.Series | pd.Index)
        if is_list and all(isinstance(text, str) and text in self._index() for text in X):
            warn_at_caller(
                "X is read as texts, but holds known ids; give those as ids=", UserWarning
            )
        return new

    def _known(self, ids: Any) -> tuple[np.ndarray, list[str]]:
        self._check_fitted()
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
        return self._cached("ranker", self._new_ranker)

    def _new_ranker(self) -> Ranker:
        fitted = self._fitted
        return Ranker(fitted.corpus, fitted.pooled_proportions(), fitted.learned.weights)

    def _explainer(self) -> Explainer:
        fitted, terms = self._fitted, self._topic_words().terms
        return Explainer(
            fitted.corpus.counts, fitted.chain.doc_topics, terms, self._untold_topics()
        )

    def _cached(self, name: str, make: Callable[[], Value]) -> Value:
        self._check_fitted()
        if name not in self._fitted.cache:
            self._fitted.cache[name] = make()
        return self._fitted.cache[name]
