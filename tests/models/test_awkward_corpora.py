"""Corpora at the edge of the model still give finite, normalised results."""

import numpy as np
import pytest
from scipy import sparse

from jaxnrt import NRT, Corpus

pytestmark = pytest.mark.usefixtures("_quick_compiling")

BOTH_WAYS = pytest.mark.parametrize(
    "options",
    [
        {},
        {"backend": "jax"},
        {"sampler": "truncated", "field": "beta", "normalize_degree": False, "exposure": False},
    ],
    ids=["default", "jax", "truncated-beta"],
)


def fit(corpus, sweeps, **options):
    halves = {"num_warmup": sweeps // 2, "num_samples": sweeps // 2}
    model = NRT(**halves, **options, random_state=0, progress=False).fit(corpus)
    assert model.doc_topics_.shape == (corpus.num_documents, model.num_topics_)
    for table in (model.topics_, model.doc_topics_, model.transform(corpus)):
        assert (table > 0).all()
        np.testing.assert_allclose(table.sum(axis=1), 1)
    for trace in (model.warmup_trace_, model.trace_):
        assert np.isfinite(trace["log_likelihood"]).all()
    return model


@pytest.mark.long
@BOTH_WAYS
def test_5000_sweeps_with_empty_and_isolated_documents_and_an_unused_word(options):
    counts = [[9, 7, 0, 0, 0], [0] * 5, [0, 0, 8, 8, 0], [0] * 5, [7, 9, 0, 0, 0], [0, 0, 1, 0, 0]]
    model = fit(Corpus(counts, [(0, 1), (0, 4)]), 5000, burstiness=0, **options)
    # Without repeats, these few words show two subjects. Those pass from slot to slot in so long a
    # run, and must not be lost.
    assert model.doc_topics_[0].argmax() != model.doc_topics_[2].argmax()
    assert 0.9 < model.topic_shares_.sum() < 1.0001


def test_no_links():
    model = fit(Corpus([[20, 20, 0, 0], [0, 0, 15, 15]] * 3), 400, eta=0.5)
    assert model.doc_topics_[0].argmax() != model.doc_topics_[1].argmax()


def test_one_document():
    assert 1 <= fit(Corpus([[3, 1, 2]]), 100).num_topics_ <= 6


@pytest.mark.long
@BOTH_WAYS
def test_a_hub_with_20000_links(options):
    docs = np.arange(20_001)
    counts = sparse.coo_array((np.full(len(docs), 2), (docs, docs % 7)))
    corpus = Corpus(counts, [(0, leaf) for leaf in docs[1:]])
    assert corpus.num_links == 20_000
    limit = {"max_topics": 16} if "sampler" in options else {}
    fit(corpus, 30, initial_topics=4, **limit, **options)
