"""Add documents to a fitted model without a new fit."""

import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.models.prediction import PredictionMixin
from jaxnrt.predict.updating import learn_from
from jaxnrt.readers.additions import Additions, as_additions, filled
from jaxnrt.themes.grouping import Grouping
from jaxnrt.themes.placing import place


class UpdateMixin(PredictionMixin):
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
        self._check_fitted()
        known = self._fitted.corpus
        additions = as_additions(X, known, ids, links, list(self._annotations.metadata), **reading)
        return self._with(additions)

    def _with(self, additions: Additions) -> Self:
        model: Any = self
        fitted, catalogue = self._fitted, self._catalogue()
        self._default_topic_names()
        if self._annotations.chosen is None:  # or the larger corpus would be grouped afresh
            self.themes()
        chains = tuple(_learning(chain, additions) for chain in model.chains_)
        grown = replace(fitted, corpus=additions.corpus, chains=chains)
        grown.learned.unpack(fitted.learned.pack())
        updated = type(model)(**self._fitted_options).set_params(progress=self.progress)
        updated._adopt(grown)
        notes = updated._annotations = copy.deepcopy(self._annotations)
        for grouping in notes.groupings.values():
            _extend(grouping, grown.corpus, grown.chain.doc_topics)

        joined = partial(filled, places=additions.places, size=len(grown.corpus))
        later = catalogue._replace(metadata=dict(additions.metadata))
        names = [*catalogue.metadata, *(n for n in later.metadata if catalogue.field(n) is None)]
        has_titles = catalogue.given_titles or additions.titles
        updated._keep_catalogue(
            joined(catalogue.given_titles, additions.titles) if has_titles else None,
            {name: joined(catalogue.field(name), later.field(name)) for name in names},
        )
        return updated


def _learning(chain: Any, additions: Additions) -> Estimate:
    """`chain` is a model of one chain."""
    fitted, learner = chain._fitted, copy.copy(chain)
    own, earlier, eta = fitted.chain, fitted.corpus.num_tokens, fitted.hyperparameters["eta"]

    counts, gains = additions.corpus.counts[additions.rows], additions.gains
    doc_topics = np.pad(own.doc_topics, ((0, len(additions.corpus) - len(fitted.corpus)), (0, 0)))
    if not len(additions.rows):
        return own

    def infer(topics: np.ndarray) -> np.ndarray:
        learner.topics_ = topics
        return np.asarray(learner._infer(counts))

    sizes = own.shares * earlier
    topics, sizes, doc_topics[additions.rows] = learn_from(own.topics, sizes, eta, gains, infer)
    return own._replace(
        topics=topics, doc_topics=doc_topics, shares=sizes / (earlier + gains.sum())
    )


def _extend(grouping: Grouping, corpus: Corpus, doc_topics: np.ndarray) -> None:
    padded = np.pad(grouping.memberships, ((0, len(corpus) - len(grouping.memberships)), (0, 0)))
    placed = place(padded, corpus.counts, corpus.links, doc_topics, grouping.onward)
    grouping.memberships = placed[corpus.details.originals]
