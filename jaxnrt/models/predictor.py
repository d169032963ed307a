"""What a fit says about documents and their links. It needs neither pandas nor sklearn."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import compress
from operator import call
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.inputs import NewDocuments
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.splits import Seed, hold_out_tokens
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.metrics.links import Ranking, best_targets, specificity
from jaxnrt.metrics.perplexity import perplexity
from jaxnrt.models.fitted import Fitted, pooled
from jaxnrt.predict.explanations import Explainer, Suggestion
from jaxnrt.predict.inference import ITERATIONS, ROUGH_ITERATIONS, infer
from jaxnrt.predict.neighbours import as_linked, blend, known_rows, worth_of_links
from jaxnrt.predict.ranker import LINKED_EVIDENCE, TEXT_EVIDENCE, Ranker
from jaxnrt.themes.grouping import Grouping
from jaxnrt.themes.placing import BACKGROUND, by_text, sum_by_label, themes_of_topics, with_links
from jaxnrt.utils.wording import counted, examples

# Each thread that learns holds a table of documents by topics, and Ctrl-C waits for it.
MOST_CELLS_FOR_THREADS = 2**22
QUICK_SECONDS = 2.0
RankBy = Literal["specificity", "probability"]


class Sources(NamedTuple):
    """Known or new documents that seek links."""

    ids: Sequence[str]
    counts: sparse.csr_array
    linked: sparse.csr_array | None  # the known documents that each links to already
    proportions: np.ndarray  # before any smoothing
    rows: np.ndarray | None = None  # of known ones

    @property
    def is_blank(self) -> np.ndarray:
        return is_blank(self.counts, self.linked)


class Predictor:
    """Results that do not depend on topic labels pool all chains."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.fitted.corpus.ids)

    @cached_property
    def ranker(self) -> Ranker:
        fitted = self.fitted
        return Ranker(fitted.corpus, fitted.pooled_proportions(), fitted.learned.weights)

    def infer(
        self, counts: sparse.csr_array, chain: Estimate | None = None, iterations: int = ITERATIONS
    ) -> np.ndarray:
        """Proportions from words alone, in the topics of `chain` or those that are shown."""
        fitted = self.fitted
        settings = fitted.options | fitted.hyperparameters | {"burstiness": fitted.burstiness}
        return infer(counts, chain or fitted.chain, settings, fitted.corpus, iterations)

    def infer_pooled(self, counts: sparse.csr_array, iterations: int = ITERATIONS) -> np.ndarray:
        return pooled([self.infer(counts, chain, iterations) for chain in self.fitted.chains])

    def completion_perplexity(self, documents: Any, observed: float, random_state: Seed) -> float:
        known_words = Corpus(self.fitted.count(documents).counts)
        seen, rest = hold_out_tokens(known_words, 1 - observed, random_state=random_state)
        tables = self.infer_pooled(seen.counts), self.fitted.pooled_topics()
        return perplexity(*tables, rest, seen=seen.counts, burstiness=self.fitted.burstiness)

    def known_sources(self, ids: Any = None) -> Sources:
        corpus, proportions = self.fitted.corpus, self.fitted.chain.doc_topics
        if ids is None:
            rows = np.arange(len(corpus))
            return Sources(corpus.ids, corpus.counts, corpus.links, proportions, rows)
        if len(rows := known_rows(ids, self.index, "ids")) == 0:
            raise ValueError("ids is empty; name a document, or leave it out for all")
        names = [corpus.ids[row] for row in rows]
        return Sources(names, corpus.counts[rows], corpus.links[rows], proportions[rows], rows)

    def sources(self, new: NewDocuments, linked_to: Any) -> Sources:
        """With `linked_to` as a user gives it."""
        linked = None if linked_to is None else as_linked(linked_to, self.index, len(new.ids))
        return self.new_sources(new, linked)

    def new_sources(self, new: NewDocuments, linked: sparse.csr_array | None) -> Sources:
        own, known = self.infer(new.counts), self.fitted.chain.doc_topics
        return Sources(new.ids, new.counts, linked, self._blend(own, new.counts, linked, known))

    def link_scores(self, counts: sparse.csr_array, evidence: tuple[str, ...]) -> np.ndarray:
        queries = self.ranker.new_queries(counts, self.infer_pooled(counts))
        return np.vstack(list(self.ranker.scores(queries, self._infer_roughly, evidence)))

    def rank(self, sources: Sources, top: int, rank_by: RankBy) -> Iterator[Ranking]:
        """The best targets with their log probabilities, of a few sources at a time."""
        _, counts, linked, proportions, rows = sources
        ranker, fitted = self.ranker, self.fitted
        if rows is not None:
            queries = ranker.known_queries(rows)
        else:
            if len(fitted.chains) > 1:
                known = fitted.pooled_proportions()
                proportions = self._blend(self.infer_pooled(counts), counts, linked, known)
            queries = ranker.new_queries(counts, proportions, linked)
        is_left_out, degrees = sources.is_blank, np.diff(fitted.corpus.links.indptr)
        for targets, scores in ranker.candidates(queries, self._infer_roughly, top):
            own, is_left_out = np.split(is_left_out, [len(scores)])
            scores[own] = -np.inf
            keys = specificity(scores, degrees, targets) if rank_by == "specificity" else scores
            places, best = best_targets(scores, top, keys)
            yield Ranking(np.take_along_axis(targets, places, axis=1), best)

    def explain(self, sources: Sources, rankings: Iterable[Ranking]) -> Iterator[list[Suggestion]]:
        fitted, untold = self.fitted, self.untold_topics()
        known = fitted.corpus.counts, fitted.chain.doc_topics
        explainer = Explainer(*known, fitted.words.terms, untold)
        return explainer.explain(rankings, sources.counts, sources.proportions)

    def untold_topics(self) -> list[int]:
        """Those that the user hid, and background topics if the model has themes yet."""
        fitted, untold = self.fitted, set(self.fitted.notes.topic_edits.hidden)
        if grouping := fitted.notes.grouping:
            weights = fitted.corpus.counts.sum(axis=1), grouping.labels(), len(grouping)
            homes = themes_of_topics(sum_by_label(fitted.chain.doc_topics, *weights))
            untold.update(np.flatnonzero(homes == BACKGROUND).tolist())
        return sorted(untold)

    def themes_of_texts(self, grouping: Grouping, documents: Any, linked_to: Any) -> np.ndarray:
        return self.memberships(grouping, self.sources(self.fitted.count(documents), linked_to))

    def memberships(self, grouping: Grouping, sources: Sources) -> np.ndarray:
        fitted, known = self.fitted, grouping.memberships
        if sources.rows is not None:
            return np.asarray(known[sources.rows])
        texts = fitted.corpus.counts, fitted.chain.doc_topics, sources.counts, sources.proportions
        own = by_text(known, *texts)
        if sources.linked is None:
            return own
        return with_links(own, sources.linked, known, grouping.damping)

    def learn_ahead(self) -> None:
        """Learn now what suggestions would learn on first use, so that a saved model has it."""
        tasks: list[Callable[[], object]] = [
            partial(self.ranker.learn_ahead, TEXT_EVIDENCE, self._infer_roughly),
            partial(self.ranker.learn_ahead, LINKED_EVIDENCE, self._infer_roughly),
            self._worth_of_links,
        ]
        if self.fitted.chain.doc_topics.size * len(self.fitted.chains) > MOST_CELLS_FOR_THREADS:
            for task in tasks:
                task()
            return
        # NumPy and SciPy release the GIL. BLAS's own threads would spin between its small calls.
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(2) as pool:
            list(pool.map(call, tasks))

    def _infer_roughly(self, counts: sparse.csr_array) -> np.ndarray:
        return self.infer_pooled(counts, ROUGH_ITERATIONS)

    def _blend(
        self, own: np.ndarray, counts: sparse.csr_array, linked: Any, known: np.ndarray
    ) -> np.ndarray:
        if linked is None:
            return own
        return blend(own, counts.sum(axis=1), linked, known, self._worth_of_links())

    def _worth_of_links(self) -> float:
        fitted, learned = self.fitted, self.fitted.learned
        if learned.worth_of_links is None:
            tables = fitted.chain.doc_topics, fitted.chain.topics
            learned.worth_of_links = worth_of_links(
                fitted.corpus, *tables, self.infer, fitted.burstiness
            )
        return learned.worth_of_links


def is_blank(counts: sparse.csr_array, linked: sparse.csr_array | None) -> np.ndarray:
    """Which documents have no known word and no link to go by."""
    return np.asarray(counts.sum(axis=1) + (0 if linked is None else linked.sum(axis=1)) == 0)


def on_blank(ids: Sequence[str], is_left_out: np.ndarray) -> list[str]:
    if not (blank := list(compress(ids, is_left_out))):
        return []
    said = f"no suggestions for {counted(len(blank), 'document')} with no known word or link"
    return [f"{said} to go by: {examples(blank)}"]


def with_progress(
    batches: Iterator[Ranking], num_sources: int, label: str, shown: bool
) -> Iterator[Ranking]:
    """The same batches. A quick job shows no bar, and does not even import tqdm."""
    deadline, done = time.monotonic() + QUICK_SECONDS, 0
    for batch in batches:
        yield batch
        done += len(batch.scores)
        if shown and done < num_sources and time.monotonic() >= deadline:
            break
    else:
        return
    from tqdm.auto import tqdm

    with tqdm(total=num_sources, initial=done, desc=label, unit="document") as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch.scores))
