"""Choosing settings on hidden tokens."""

import numpy as np
import pytest
from scipy import sparse

from jaxnrt import Corpus
from jaxnrt.fitting import trials
from jaxnrt.fitting.samples import linked_sample
from jaxnrt.fitting.trials import COUPLINGS, SMOOTHINGS
from jaxnrt.metrics.graph import smooth
from jaxnrt.metrics.perplexity import Urns, perplexity
from jaxnrt.native.cells import Text
from tests import planted


def counts_of(docs, words):
    return sparse.coo_array((np.ones(len(docs)), (docs, words)), (36, 18)).toarray()


def test_hidden_and_seen_tokens_make_up_the_corpus():
    corpus = planted.corpus()
    seen, hidden, _ = trials.hide_tokens(Text.of(corpus.counts), np.random.default_rng(0))
    both = counts_of(seen.docs(), seen.words) + counts_of(*hidden)
    np.testing.assert_array_equal(both, corpus.counts.toarray())
    assert len(hidden[0]) / corpus.num_tokens == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize("burstiness", [0, 0.5])
def test_each_amount_is_scored_as_the_smoothed_model_would_be(burstiness):
    corpus, random = planted.corpus(), np.random.default_rng(0)
    rows = random.dirichlet(np.ones(3), corpus.num_documents)
    topics = random.dirichlet(np.ones(corpus.counts.shape[1]), 3)
    text = Text.of(corpus.counts)
    hidden, seen = (text.docs(), text.words), corpus.counts[::-1]
    urns = Urns.of(seen, seen.sum(axis=1) / 2, burstiness, *hidden)
    given = rows, topics.T, corpus.links, hidden, urns

    def expected(own):
        weights = seen.sum(axis=1)[:, None] / 2 * (own @ topics) + burstiness * seen.toarray()
        return perplexity(weights / weights.sum(axis=1)[:, None], np.eye(18), corpus.counts)

    scores = trials.score_smoothings(*given, [0, 0.3])
    for amount, (linked, overall) in zip([0, 0.3], scores, strict=True):
        smoothed = smooth(rows, corpus.links, amount)
        assert linked == pytest.approx(expected(smoothed))
        blurred = rows + amount * (corpus.links.sum(axis=1) > 0)[:, None] * (rows.mean(0) - rows)
        assert overall == pytest.approx(expected(blurred))


@pytest.mark.parametrize("noise", [0, 2], ids=["long trials", "short trials"])
@pytest.mark.parametrize(
    ("best", "overall", "chosen"),
    [((1.5, 0.3), 99, (1.5, 0.3)), ((0, 0.6), 99, (0, 0.6)), ((3, 0.3), 0.01, (3, 0))],
)
def test_the_best_trial_wins_if_it_beats_blurring(best, overall, chosen, noise):
    """Smoothing hides the noise of the averages, which halves when the draws double."""

    def score(coupling, amount, draws):
        return np.exp(
            abs(coupling - best[0]) + abs(amount - best[1]) + noise * (1 - amount) / draws
        )

    scores = [
        [[(score(coupling, amount, draws), overall) for amount in SMOOTHINGS] for draws in (0.5, 1)]
        for coupling in COUPLINGS
    ]
    assert trials.best_settings(np.array(scores), COUPLINGS, SMOOTHINGS) == chosen


@pytest.mark.parametrize("num_links", [0, 30, 20_000])
def test_a_large_corpus_is_tried_on_documents_that_link_to_each_other(num_links):
    random = np.random.default_rng(0)
    corpus = Corpus(random.poisson(1, (10_000, 5)), random.integers(10_000, size=(num_links, 2)))
    text = Text.of(corpus.counts)
    sample, links, is_taken = linked_sample(text, corpus.links, 5000, random)
    assert 5000 <= len(sample.words) < 5020
    np.testing.assert_array_equal(sample.words, text.words[is_taken[text.docs()]])
    assert links.shape == (sample.num_docs,) * 2
    # A tenth of the documents at random would keep a hundredth of the links.
    assert links.nnz >= 0.04 * corpus.links.nnz * (num_links > 30)
