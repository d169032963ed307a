"""Add documents to a fit without fitting again."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from jaxnrt.fitting.estimate import Estimate
from jaxnrt.metrics.perplexity import expected_mentions
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.predictor import Predictor
from jaxnrt.predict.inference import learn_from
from jaxnrt.readers.additions import Additions, filled
from jaxnrt.themes.placing import place


def with_additions(fitted: Fitted, additions: Additions) -> Fitted:
    # Settled now, or the larger corpus would be named and grouped afresh.
    fitted.default_topic_names()
    if fitted.notes.chosen is None:
        fitted.themes()
    corpus, catalogue = additions.corpus, fitted.catalogue()
    chains = tuple(_learning(fitted, chain, additions) for chain in fitted.chains)
    learned, notes = deepcopy((fitted.learned, fitted.notes))
    grown = replace(fitted, corpus=corpus, chains=chains, learned=learned, notes=notes)
    grown.num_added += len(corpus) - len(fitted.corpus)
    for grouping in notes.groupings.values():
        padded = np.pad(grouping.memberships, ((0, len(corpus) - len(fitted.corpus)), (0, 0)))
        known = corpus.counts, grown.ties, grown.chain.doc_topics
        grouping.memberships = place(padded, *known, grouping.damping)[corpus.details.originals]

    joined = partial(filled, places=additions.places, size=len(corpus))
    later = catalogue._replace(metadata=dict(additions.metadata))
    names = [*catalogue.metadata, *(n for n in later.metadata if catalogue.field(n) is None)]
    has_titles = catalogue.given_titles or additions.titles
    grown.keep_catalogue(
        joined(catalogue.given_titles, additions.titles) if has_titles else None,
        {name: joined(catalogue.field(name), later.field(name)) for name in names},
    )
    return grown


def _learning(fitted: Fitted, chain: Estimate, additions: Additions) -> Estimate:
    if not len(additions.rows):
        return chain
    counts, gains = additions.corpus.counts[additions.rows], additions.gains

    def infer(topics: np.ndarray) -> np.ndarray:
        return Predictor(fitted).infer(counts, chain._replace(topics=topics))

    known = chain.doc_topics, chain.topics, fitted.corpus.counts
    earlier, eta = expected_mentions(*known, fitted.burstiness).sum(), fitted.hyperparameters["eta"]
    given = chain.topics, chain.shares * earlier, eta, gains, infer
    topics, sizes, proportions = learn_from(*given, burstiness=fitted.burstiness)
    doc_topics = np.pad(chain.doc_topics, ((0, len(additions.corpus) - len(fitted.corpus)), (0, 0)))
    doc_topics[additions.rows] = proportions
    return Estimate(
        topics,
        doc_topics,
        sizes / (sizes.sum() + earlier * (1 - chain.shares.sum())),
        chain.parameters,
    )
