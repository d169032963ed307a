"""What all four estimators share."""

from typing import Any, ClassVar, Self

import numpy as np
from jax import Array
from jax.sharding import Mesh
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.checks import check_flag, check_whole
from jaxnrt.corpus.files import FilePath
from jaxnrt.metrics.convergence import match_topics, stability
from jaxnrt.metrics.smoothing import smooth
from jaxnrt.models.archive import write_archive
from jaxnrt.models.checkpoints import open_checkpoint, shared_key
from jaxnrt.models.diagnostics import DiagnosticsMixin
from jaxnrt.models.display import DisplayMixin
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.inputs import as_corpus
from jaxnrt.models.planning import make_key
from jaxnrt.models.prediction import PredictionMixin
from jaxnrt.runner.checkpoint import Checkpoint
from jaxnrt.samplers.data import Data, prepare_on


class TopicModel(
    PredictionMixin,
    DiagnosticsMixin,
    DisplayMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    BaseEstimator,
):
    """A model supplies `_check_options`, `_fit` and `_infer`."""

    _kind: ClassVar[str]  # its name in a saved file
    _parameter_ranks: ClassVar[dict[str, int]]
    random_state: int | None
    progress: bool

    def fit(
        self, X: Any, y: object = None, *, links: Any = None, checkpoint: FilePath | None = None
    ) -> Self:
        """Fit a `Corpus`, or counts with `links` as `Corpus` takes them. `y` is ignored.

        The fit saves its work in the file `checkpoint`, and goes on from it if it exists.
        """
        self._check_options()
        corpus = as_corpus(X, y, links)
        self._check_corpus(corpus)
        data, work = prepare_on(self._mesh(), corpus), Checkpoint()
        options = self.get_params()
        common = options | {"has_checkpoint": checkpoint is not None}
        key = shared_key(make_key(self.random_state), common, corpus, data)
        if checkpoint is not None:
            work, key = open_checkpoint(checkpoint, self._kind, options, corpus, data, key)
        self._fit(corpus, data, key, work)
        return self

    def fit_transform(
        self, X: Any, y: object = None, *, links: Any = None, checkpoint: FilePath | None = None
    ) -> np.ndarray:
        """Fit, and give `doc_topics_`. Unlike `transform`, it has seen the links."""
        return self.fit(X, y, links=links, checkpoint=checkpoint).doc_topics_.copy()

    def transform(self, X: Any, *, linked_to: Any = None) -> np.ndarray:
        """The proportions of new documents (texts, counts or a `Corpus`).

        `linked_to` has a list of known ids for each of them, or is a sparse (new, known) matrix.
        """
        return self._proportions(X, linked_to)

    def top_words(self, num_words: int = 10) -> list[list[str]]:
        """The most probable words of each topic."""
        check_is_fitted(self)
        check_whole("num_words", num_words, 1)
        ranked = (np.argsort(-topic, kind="stable")[:num_words] for topic in self.topics_)
        return [[self.vocabulary_[word] for word in words] for words in ranked]

    def save(self, path: FilePath) -> None:
        """Write the model for `jaxnrt.load`. An earlier file stays whole if this fails."""
        check_is_fitted(self)
        description, arrays = self._fitted.pack()
        heading = {"model": self._kind, "options": self._fitted_options}
        write_archive(path, heading | description, arrays)

    @property
    def chains_(self) -> tuple[Self, ...]:
        check_is_fitted(self)
        if len(self._fitted.chains) == 1:
            return (self,)
        options = self._fitted_options | {"num_chains": 1}
        models = tuple(type(self)(**options) for _ in self._fitted.chains)
        for chain, model in enumerate(models):
            model._adopt(self._fitted.only(chain))
        return models

    def _check_options(self) -> None:
        check_flag("progress", self.progress)
        if self.random_state is not None:
            check_whole("random_state", self.random_state, 0)

    def _check_corpus(self, corpus: Corpus) -> None:
        """Most models take any corpus."""

    def _mesh(self) -> Mesh | None:
        """Most models run on one device."""
        return None

    def _fit(self, corpus: Corpus, data: Data, key: Array, checkpoint: Checkpoint) -> None:
        """It ends in `_adopt`, and then any warnings, so that none of them can lose the fit."""
        raise NotImplementedError

    def _adopt(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self._fitted_options = self.get_params()  # `set_params` must not change what was fitted
        chain, corpus = fitted.chain, fitted.corpus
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
        self.trace_ = fitted.trace
        self.warmup_trace_ = fitted.warmup_trace
        self.vocabulary_ = corpus.vocabulary
        self.ids_ = corpus.ids

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
