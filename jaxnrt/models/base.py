"""What all four estimators share."""

import inspect
import math
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.inputs import as_corpus
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.metrics.convergence import match_topics, stability
from jaxnrt.metrics.graph import smooth
from jaxnrt.models.diagnostics import DiagnosticsMixin
from jaxnrt.models.display import DisplayMixin
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.model_file import FORMAT_VERSION
from jaxnrt.models.overview import top_words
from jaxnrt.models.pooling import completion_perplexity
from jaxnrt.models.scikit_learn import (
    RandomState,
    as_seed,
    check_links_belong,
    is_cloned_for_a_fold,
)
from jaxnrt.models.updating import UpdateMixin
from jaxnrt.models.verdict import Verdict
from jaxnrt.themes.annotations import Annotations
from jaxnrt.utils.archive import write_archive
from jaxnrt.utils.checks import check_flag, check_whole
from jaxnrt.utils.files import FilePath

if TYPE_CHECKING:
    from jaxnrt.fitting.job import Job


class TopicModel(
    UpdateMixin,
    DiagnosticsMixin,
    DisplayMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    BaseEstimator,
):
    """A model supplies `_check_options` and `_fit`."""

    _kind: ClassVar[str]  # its name in a saved file
    _parameter_ranks: ClassVar[dict[str, int]]
    _is_for_a_fold = False
    random_state: RandomState
    progress: bool

    def fit(
        self, X: Any, y: object = None, *, links: Any = None, checkpoint: FilePath | None = None
    ) -> Self:
        """Fit a `Corpus`, or counts with `links` as `Corpus` takes them. `y` is ignored.

        The fit saves its work in the file `checkpoint`, and goes on from it if it exists.
        """
        from jaxnrt.fitting.job import open_job  # so that opening a model does not load numba

        self._check_options()
        corpus = as_corpus(X, y, links)
        if self._is_for_a_fold and links is not None:
            check_links_belong(corpus, links)
        self.__dict__.pop("_is_for_a_fold", None)  # a search hands its last clone to the user
        self._check_corpus(corpus)
        options = self.get_params() | {"random_state": as_seed(self.random_state)}
        with open_job(self._kind, options, corpus, checkpoint) as job:
            fitted, cautions = self._fit(job), job.cautions
        del job  # it holds every token
        self._adopt(fitted)
        self._fitted_options = options
        self._keep_catalogue(corpus.titles, corpus.metadata)
        if finding := Verdict(fitted, options).on_structure():
            cautions.append(f"{finding.headline} {finding.detail}")
        # Last, so that a warning that is turned into an error cannot lose the fit.
        for caution in cautions:
            warn_at_caller(caution, UserWarning)
        self._warn_if_chains_disagree()
        return self

    def fit_transform(
        self, X: Any, y: object = None, *, links: Any = None, checkpoint: FilePath | None = None
    ) -> np.ndarray:
        """Fit, and give `doc_topics_`; or with `NRT(features="text")`, `transform(X)`."""
        self.fit(X, y, links=links, checkpoint=checkpoint)
        if self._fitted_options.get("features") == "text":
            return self._infer(self._fitted.corpus.counts)
        return self.doc_topics_.copy()

    def transform(self, X: Any, *, linked_to: Any = None) -> np.ndarray:
        """The proportions of new documents (texts, counts or a `Corpus`).

        `linked_to` has a list of known ids for each of them, or is a sparse (new, known) matrix.
        """
        return self._proportions(X, linked_to)

    def score(self, X: Any, y: object = None) -> float:
        """For new documents, the mean log chance of half of their words, given the other half.

        Higher is better, and exp(-score) is a perplexity. The halves are the same at each call.
        """
        return -math.log(completion_perplexity(self, X, 0.5, 0))

    def top_words(self, num_words: int = 10) -> list[list[str]]:
        """The most probable words of each topic."""
        check_is_fitted(self)
        check_whole("num_words", num_words, 1)
        return top_words(self.topics_, self.vocabulary_, num_words)

    def save(self, path: FilePath) -> None:
        """Write the model for `jaxnrt.load`. An earlier file stays whole if this fails."""
        check_is_fitted(self)
        description, arrays = self._fitted.pack()
        heading = {"model": self._kind, "options": self._fitted_options}
        notes, own_arrays = self._annotations.pack()
        description = {"format_version": FORMAT_VERSION} | heading | description | notes
        write_archive(path, description, arrays | own_arrays)

    @property
    def chains_(self) -> tuple[Self, ...]:
        check_is_fitted(self)
        if len(self._fitted.chains) == 1:
            return (self,)
        options = self._fitted_options | {"num_chains": 1}
        models = tuple(type(self)(**options) for _ in self._fitted.chains)
        for chain, model in enumerate(models):
            model._adopt(self._fitted.only(chain))
            model._annotations.titles = self._annotations.titles
            model._annotations.metadata = self._annotations.metadata
        return models

    def _check_options(self) -> None:
        check_flag("progress", self.progress)

    def _check_corpus(self, corpus: Corpus) -> None:
        """Most models take any corpus."""

    def _fit(self, job: "Job") -> Fitted:
        raise NotImplementedError

    def _adopt(self, fitted: Fitted) -> None:
        self._fitted, self._annotations = fitted, Annotations()
        self._fitted_options = self.get_params()  # `set_params` must not change what was fitted
        chain, corpus = fitted.chain, fitted.corpus
        self.backend_ = fitted.backend
        self.representative_chain_ = fitted.representative
        self.topics_ = self.components_ = chain.topics
        self.num_topics_, self.n_features_in_ = chain.topics.shape
        self._n_features_out = self.num_topics_
        smoothing = fitted.hyperparameters.get("smoothing", 0)
        self.doc_topics_ = smooth(chain.doc_topics, corpus.links, smoothing)
        self.topic_shares_ = chain.shares
        matching = match_topics([other.topics for other in fitted.chains], fitted.representative)
        self.topic_matches_ = matching.partners
        self.topic_stability_ = stability(matching, fitted.representative)
        self.hyperparameters_ = dict(fitted.hyperparameters)
        self.tuning_ = dict(fitted.tuning)
        self.trace_ = fitted.trace
        self.warmup_trace_ = fitted.warmup_trace
        self.vocabulary_ = corpus.vocabulary
        self.ids_ = corpus.ids

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release lacks the later options, which take their defaults."""
        options = inspect.signature(type(self)).parameters
        defaults = {
            name: one.default for name, one in options.items() if one.default is not one.empty
        }
        if "_fitted" in state:
            backend = state["_fitted"].backend
            defaults |= {"backend_": backend, "tuning_": {}, "_annotations": Annotations()}
        super().__setstate__(defaults | state)

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        if self._is_for_a_fold or is_cloned_for_a_fold():
            clone._is_for_a_fold = True
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
