"""The methods and attributes that all four estimators share."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.inputs import NewDocuments, as_corpus
from jaxnrt.corpus.notices import warn_at_caller, warn_dropped
from jaxnrt.corpus.packing import own_copy
from jaxnrt.fitting.estimate import Outcome
from jaxnrt.metrics.convergence import central_chain, count_histogram
from jaxnrt.metrics.graph import EVEN_SMOOTHING, neighbour_mean, smooth
from jaxnrt.metrics.links import Ranking, links_between, ratio
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.predictor import RankBy, Sources, is_blank, on_blank, with_progress
from jaxnrt.models.scikit_learn import Estimator, RandomState, as_seed, found
from jaxnrt.models.updating import with_additions
from jaxnrt.models.verdict import Verdict
from jaxnrt.predict.nearest import nearest
from jaxnrt.predict.neighbours import as_linked
from jaxnrt.predict.ranker import TEXT_EVIDENCE
from jaxnrt.readers.additions import as_additions
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.checks import check_choice, check_flag, check_number, check_whole
from jaxnrt.utils.files import FilePath

if TYPE_CHECKING:
    from jaxnrt.fitting.job import Job


class TopicModel(Estimator):
    """New documents, `X`, are texts, lists of tokens, gensim bags, counts or a `Corpus`.

    `linked_to` has a list of known ids for each new document, or is a sparse (new, known) matrix.
    Results that do not depend on topic labels pool all chains.
    """

    kind: ClassVar[str]  # its name in a saved file
    progress: bool

    topics_ = components_ = found(lambda fitted: fitted.chain.topics)
    num_topics_ = _n_features_out = found(lambda fitted: fitted.chain.num_topics)
    doc_topics_ = found(lambda fitted: fitted.doc_topics)
    topic_shares_ = found(lambda fitted: fitted.chain.shares)
    topic_matches_ = found(lambda fitted: fitted.matching.partners)
    topic_stability_ = found(lambda fitted: fitted.matching.stability)
    representative_chain_ = found(lambda fitted: fitted.representative)
    backend_ = found(lambda fitted: fitted.backend)
    hyperparameters_ = found(lambda fitted: dict(fitted.hyperparameters))
    tuning_ = found(lambda fitted: dict(fitted.tuning))
    trace_ = found(lambda fitted: fitted.trace)
    warmup_trace_ = found(lambda fitted: fitted.warmup_trace)
    vocabulary_ = found(lambda fitted: fitted.corpus.vocabulary)
    ids_ = found(lambda fitted: fitted.corpus.ids)
    n_features_in_ = found(lambda fitted: fitted.corpus.num_words)

    @property
    def chains_(self) -> tuple[Self, ...]:
        """Each chain as a fitted model."""
        if (size := len(self._fitted.chains)) == 1:
            return (self,)
        return tuple(self._holding(self._fitted.only(number)) for number in range(size))

    def check_options(self) -> None:
        """Raise the ValueError that `fit` would for a bad option, before any data are read."""
        check_flag("progress", self.progress)

    def _fit(self, job: "Job") -> Outcome:
        raise NotImplementedError

    def fit(
        self, X: Any, y: object = None, *, links: Any = None, checkpoint: FilePath | None = None
    ) -> Self:
        """Fit a `Corpus`, or counts with `links` as `Corpus` takes them. `y` is ignored.

        The fit saves its work in the file `checkpoint`, and goes on from it if it exists.
        """
        from jaxnrt.fitting.job import open_job  # so that opening a model does not load numba

        self.check_options()
        corpus = as_corpus(X, y, links)
        self._check_fold(corpus, links)
        self._check_corpus(corpus)
        options = self.get_params() | {"random_state": as_seed(self.random_state)}
        with open_job(self.kind, options, corpus, checkpoint) as job:
            chains, used, trace, num_warmup = self._fit(job)
        tuning = {"has_structure": job.has_structure} | job.tuning
        backend, cautions, ties = job.backend.name, job.cautions, job.corpus.links
        options = dict(job.options)
        del job  # it holds every token
        kept, warmup = (
            {name: draws[:, part] for name, draws in trace.items()}
            for part in (slice(num_warmup, None), slice(num_warmup))
        )
        shown = central_chain([one.topics for one in chains])
        self.fitted_ = Fitted(
            self.kind, options, own_copy(corpus), chains, shown, used, kept, warmup, backend, tuning
        )
        self.fitted_.ties = ties
        self.__dict__.pop("_predictor", None)  # of an earlier fit
        self.fitted_.keep_catalogue(corpus.titles, corpus.metadata)
        # Last, so that a warning that is turned into an error cannot lose the fit.
        for caution in *cautions, *Verdict(self.fitted_).warnings():
            warn_at_caller(caution, UserWarning)
        return self

    def _check_corpus(self, corpus: Corpus) -> None:
        """Most models take any corpus."""

    def fit_transform(
        self, X: Any, y: object = None, *, links: Any = None, checkpoint: FilePath | None = None
    ) -> np.ndarray:
        """Fit, and give `doc_topics_`; or with `NRT(features="text")`, `transform(X)`."""
        fitted = self.fit(X, y, links=links, checkpoint=checkpoint).fitted_
        if fitted.options.get("features") == "text":
            return self._predictor.infer(fitted.corpus.counts)
        return fitted.doc_topics.copy()

    def transform(self, X: Any, *, linked_to: Any = None) -> np.ndarray:
        """The topic proportions of new documents (texts, counts or a `Corpus`).

        `linked_to` has a list of known ids for each of them, or is a sparse (new, known) matrix.
        """
        return self._predictor.sources(self._fitted.count(X), linked_to).proportions

    def update(self, X: Any, *, ids: Any = None, links: Any = None, **reading: Any) -> Self:
        """A new model that also holds these documents. This one is not changed.

        Topics learn from the new words and keep their numbers and names, and so do themes. No
        topic, theme or word is added: for new subjects, fit again.

        Parameters
        ----------
        X
            A path or a list of `Path`s, read as the fit's files were unless `reading` has other
            options of `read`; or texts, counts or a `Corpus`. A known document counts once.
        ids
            For texts or counts. By default they are numbered after the known documents.
        links
            (source, target) pairs of known and new ids; with files, also a file of them.
        """
        fitted = self._fitted
        more = as_additions(X, fitted.corpus, ids, links, list(fitted.notes.metadata), **reading)
        return self._holding(with_additions(fitted, more)).set_params(progress=self.progress)

    def save(self, path: FilePath) -> None:
        """Write the model for `jaxnrt.load`. An earlier file stays whole if this fails."""
        self._fitted.save(path)

    def top_words(self, num_words: int = 10) -> list[list[str]]:
        """The most probable words of each topic."""
        return self._fitted.top_words(num_words)

    def themes(
        self, n: int | Literal["auto"] = "auto", *, seeds: Mapping[str, Iterable[str]] | None = None
    ) -> Themes:
        """The documents in `n` named groups, each with its topics. It needs no new fit.

        "auto" is up to 25, by the size of the corpus, or the number last chosen with `--themes`.
        `seeds`, such as `{"Flow": ["vortex", "vector field"]}`, give each of these subjects a
        theme. By default they are those last chosen with `--seeds`, and `{}` is none.
        The model keeps each grouping with its edits, also through `save` and `update`.
        """
        return self._fitted.themes(n, seeds)

    def score(self, X: Any, y: object = None) -> float:
        """For new documents, the mean log probability of half of their words, given the rest.

        Higher is better, and exp(-score) is a perplexity. The halves are the same at each call.
        """
        return -math.log(self._predictor.completion_perplexity(X, 0.5, 0))

    def count_unknown_words(self, X: Any) -> np.ndarray:
        """How many of each new document's words are ignored as unknown, stop words aside."""
        return self._fitted.count(X).unknown

    def link_scores(self, X: Any, *, evidence: Iterable[str] = TEXT_EVIDENCE) -> np.ndarray:
        """The log probability that a link of each new document is with each known one.

        `evidence` chooses among "topics", "words" and "degree".
        """
        kinds: Any = tuple(evidence) if pd.api.types.is_list_like(evidence) else (evidence,)
        for kind in kinds or [None]:
            check_choice("evidence", kind, TEXT_EVIDENCE)
        return self._predictor.link_scores(self._fitted.count(X).counts, kinds)

    def suggest_links(
        self,
        X: Any = None,
        top: int = 10,
        *,
        linked_to: Any = None,
        ids: Any = None,
        explain: bool = False,
        rank_by: RankBy = "specificity",
    ) -> pd.DataFrame:
        """Further links, as source, rank, target and score, in bounded memory.

        Without `X`, the missing links of the known documents, or of those in `ids`.
        `explain` adds target_title, and the shared_topics and shared_words that speak for the link.
        The score is a log probability. "specificity" ranks by how far that exceeds what the
        target gets from any text, so hubs do not lead every list; "probability" ranks by the score.
        """
        check_whole("top", top, 1)
        check_flag("explain", explain)
        check_choice("rank_by", rank_by, get_args(RankBy))
        predictor = self._predictor
        if X is not None:
            sources = predictor.sources(self._count_named(X, ids), linked_to)
        elif linked_to is None:
            sources = predictor.known_sources(ids)
        else:
            raise ValueError("linked_to holds the links of new documents; give those as X")
        best = predictor.rank(sources, top, rank_by)
        rankings = self._collect(best, sources, sources.is_blank, "ranking")
        table = ranking_table(rankings, sources.ids, self.ids_)
        if explain:
            self.themes()  # which tell the background topics
            links = list(chain(*predictor.explain(sources, rankings)))
            titles = self._fitted.catalogue().titles()
            table["target_title"] = [titles[link.target] for link in links]
            table["shared_topics"] = [link.topics for link in links]
            table["shared_words"] = [link.words for link in links]
        return table

    def similar_documents(self, X: Any = None, top: int = 10, *, ids: Any = None) -> pd.DataFrame:
        """The known documents closest in topics, as source, rank, target and a score up to 1.

        The score is the Bhattacharyya coefficient. Without `X`, the sources are the known
        documents, or those in `ids`. A large job searches an index, and may miss a few.
        """
        check_whole("top", top, 1)
        fitted, corpus = self._fitted, self._fitted.corpus
        # Without words, the proportions are the prior's, unless they borrow from linked documents.
        borrows = fitted.hyperparameters.get("smoothing", 0) > 0
        is_unknown = is_blank(corpus.counts, self._fitted.ties if borrows else None)
        known, targets = fitted.pooled_doc_topics(), np.flatnonzero(~is_unknown)
        if X is None:
            sources: Any = self._predictor.known_sources(ids)
            rows, is_left_out = sources.rows, is_unknown[sources.rows]
            own = np.sqrt(known[rows])
        else:
            sources = self._count_named(X, ids)
            rows, is_left_out = np.full(len(sources.ids), -1), is_blank(sources.counts, None)
            own = np.sqrt(self._predictor.infer_pooled(sources.counts))
        with threadpool_limits(1, "blas"):
            batches = nearest(own, np.sqrt(known[targets]), int(top) + 1)
            found = self._collect(batches, sources, is_left_out, "comparing")
        places, scores = map(np.vstack, zip(*found, strict=True))
        is_other = (targets[places] != rows[:, None]) & ~is_left_out[:, None]
        order = np.argsort(~is_other, axis=1, kind="stable")[:, :top]
        scores = np.minimum(scores, 1)  # which rounding may exceed
        tables = targets[places], np.where(is_other, scores, -np.inf)
        rankings = [Ranking(*(np.take_along_axis(one, order, axis=1) for one in tables))]
        return ranking_table(rankings, sources.ids, corpus.ids)

    def predict_words(self, linked_to: Any) -> np.ndarray:
        """Word probabilities for new documents, from a list of the known ids that each links to.

        A document without links gets those of the mean known document.
        """
        linked = as_linked(linked_to, self._predictor.index)
        known, topics = self._fitted.pooled_doc_topics(), self._fitted.pooled_topics()
        return np.asarray(neighbour_mean(known, linked, known.mean(axis=0)) @ topics)

    def smoothed_features(self, smoothing: float = EVEN_SMOOTHING) -> np.ndarray:
        """Features of the known documents for a classifier: rows of length 1.

        They are the square roots of proportions that take `smoothing` from linked documents.
        """
        check_number("smoothing", smoothing, 0, 1)
        return np.sqrt(smooth(self._fitted.chain.doc_topics, self._fitted.corpus.links, smoothing))

    def check(
        self, num_replicates: int = 199, *, level: float = 0.95, random_state: RandomState = 0
    ) -> pd.DataFrame:
        """Posterior predictive checks: statistics of the corpus beside those of replicates.

        A replicate shuffles the words within each topic of a posterior draw. A large corpus is
        checked on a sample of its documents. The rows, where they apply:

        - distinct_words: the mean number in a document.
        - top_word_count: the mean count of a document's most frequent word.
        - effective_vocabulary: exp of the entropy of the words' document frequencies.
        - similarity_spread: the standard deviation of the TF-IDF cosine of two documents.
        - link_similarity: the mean of that cosine over the links.

        The columns are the observed value, the replicated mean, the low and high ends of the
        replicates' interval, the gap as a z_score, a two-sided p_value, and whether the row passes
        by lying in the interval. For data from the model, each row does so at about `level`.
        """
        from jaxnrt.models.replicates import check_fit  # it loads numba

        return check_fit(self._fitted, num_replicates, level, as_seed(random_state), self.progress)

    def topic_links(self) -> pd.DataFrame:
        """For each source and target topic: its links, those expected by chance, and the ratio."""
        # Smoothing would make linked documents look more alike than they are.
        own, links = self._fitted.chain.doc_topics, self._fitted.corpus.directed_links
        observed, expected = links_between(own, links)
        tables = *np.indices(observed.shape), observed, expected, ratio(observed, expected)
        names = "source", "target", "links", "expected", "lift"
        return pd.DataFrame(dict(zip(names, map(np.ravel, tables), strict=True)))

    def diagnostics(self) -> pd.DataFrame:
        """The mean, sd, R-hat, effective sample sizes and drift of each quantity in `trace_`.

        Dispersed chains that share their starts in equal groups also get a nested R-hat.
        """
        return self._fitted.diagnostics()

    def verdict(self) -> str:
        """Whether the chains converged and agree, the remedy if not, and what the links added."""
        return "\n".join(map(str, Verdict(self._fitted).findings()))

    def topic_count_histogram(self) -> pd.DataFrame:
        """The share of each chain's kept draws (a column) with each number of active topics."""
        counts, shares = count_histogram(self.trace_["active_topics"])
        chains = pd.RangeIndex(len(shares), name="chain")
        return pd.DataFrame(shares.T, pd.Index(counts, name="active_topics"), chains)

    def to_arviz(self) -> Any:
        """The traces as an `xarray.DataTree` for ArviZ. It needs the extra `jaxnrt[arviz]`."""
        groups: dict[Any, Any] = {"posterior": self.trace_}
        if self.warmup_trace_["active_topics"].size:
            groups["warmup_posterior"] = self.warmup_trace_
        try:
            from arviz_base import from_dict
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("to_arviz needs `pip install arviz-base`") from error
        return from_dict(groups, save_warmup=True)

    def _count_named(self, X: Any, ids: Any) -> NewDocuments:
        new, index = self._fitted.count(X, ids), self._predictor.index
        is_list = isinstance(X, list | tuple | pd.Series | pd.Index)
        if is_list and all(isinstance(text, str) and text in index for text in X):
            message = "X is read as texts, but holds known ids; give those as ids="
            warn_at_caller(message, UserWarning)
        return new

    def _collect(
        self, batches: Iterator[Ranking], sources: Sources, is_left_out: np.ndarray, label: str
    ) -> list[Ranking]:
        for notice in on_blank(sources.ids, is_left_out):
            warn_dropped(notice)
        return list(with_progress(batches, len(sources.ids), label, self.progress))


def ranking_table(
    batches: list[Ranking], sources: Sequence[str], targets: Sequence[str]
) -> pd.DataFrame:
    best, scores = map(np.vstack, zip(*batches, strict=True))
    rows, places = np.nonzero(np.isfinite(scores))
    table = {
        "source": pd.Series(np.array(sources, object)[rows], dtype=object),
        "rank": places + 1,
        "target": pd.Series(np.array(targets, object)[best[rows, places]], dtype=object),
        "score": scores[rows, places],
    }
    return pd.DataFrame(table)
