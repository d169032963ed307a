"""Choosing settings on hidden tokens."""

import copy

import jax
import numpy as np
import pytest
from jaxnrt.runner.averages import Sums
from scipy import sparse

from jaxnrt import samplers
from jaxnrt.metrics.perplexity import perplexity
from jaxnrt.metrics.smoothing import smooth
from jaxnrt.runner import validation
from jaxnrt.runner.checkpoint import Checkpoint
from tests import planted


def counts_of(data):
    docs, words = jax.device_get(data.tokens)
    real = docs < data.num_docs
    cells = np.ones(real.sum()), (docs[real], words[real])
    return sparse.csr_array(cells, (data.num_docs, data.num_words)).toarray()[data.doc_rows]


def test_hidden_and_seen_tokens_make_up_the_corpus():
    data = samplers.prepare(planted.corpus())
    blind, hidden = validation.hide_tokens(data, np.random.default_rng(0))
    np.testing.assert_array_equal(counts_of(blind) + hidden.toarray(), counts_of(data))
    assert hidden.sum() / counts_of(data).sum() == pytest.approx(0.2, abs=0.08)


def test_each_amount_is_scored_as_the_smoothed_model_would_be():
    corpus, random = planted.corpus(), np.random.default_rng(0)
    rows = random.dirichlet(np.ones(3), corpus.num_documents)
    topics = random.dirichlet(np.ones(corpus.counts.shape[1]), 3)
    sums = Sums(*[np.ones(3)] * 4, topics.T, rows)
    scores = validation._score(sums, np.arange(len(rows)), corpus.links, corpus.counts, [0, 0.3])
    for amount, (linked, blunt) in zip([0, 0.3], scores, strict=True):
        smoothed = smooth(rows, corpus.links, amount)
        assert linked == pytest.approx(perplexity(smoothed, topics, corpus.counts))
        blurred = rows + amount * (corpus.links.sum(axis=1) > 0)[:, None] * (rows.mean(0) - rows)
        assert blunt == pytest.approx(perplexity(blurred, topics, corpus.counts))


class IdleChains:
    """Chains whose "sums" are their settings, for a scorer that is told the right ones."""

    def __init__(self):
        self.data, self.config = samplers.prepare(planted.corpus()), samplers.Config()
        self.runs = []

    def fork(self):
        return copy.copy(self)

    def reseed(self, key):
        pass

    def advance(self, num_sweeps, keep):
        self.runs.append(num_sweeps)
        return []

    def sums(self):
        return [self.config]


@pytest.mark.parametrize(
    ("best", "blunt", "chosen"),
    [((1.5, 0.3), np.inf, (1.5, 0.3)), ((0, 0.6), np.inf, (0, 0.6)), ((3, 0.3), -1, (3, 0))],
)
def test_the_best_trial_wins_if_it_beats_blurring(monkeypatch, best, blunt, chosen):
    def score(config, rows, links, hidden, smoothings):
        return [[abs(config.coupling - best[0]) + abs(s - best[1]), blunt] for s in smoothings]

    monkeypatch.setattr(validation, "_score", score)
    choices = validation.COUPLINGS, validation.SMOOTHINGS
    key, links = jax.random.key(0), planted.corpus().links
    assert validation.validate(key, IdleChains(), links, *choices, Checkpoint()) == chosen


@pytest.mark.parametrize(("short_by", "runs"), [(0, [15, 5, 20]), (1, [25, 10, 40])])
def test_a_long_text_has_shorter_trials(monkeypatch, short_by, runs):
    corpus, chains = planted.corpus(), IdleChains()
    monkeypatch.setattr(validation, "LONG_TEXT", corpus.num_tokens + short_by)
    monkeypatch.setattr(validation, "_score", lambda *_: [[1, 1]])
    validation.validate(jax.random.key(0), chains, corpus.links, [0], [0], Checkpoint())
    assert chains.runs == runs
