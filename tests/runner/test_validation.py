"""Choosing settings on hidden tokens."""

import copy

import jax
import numpy as np
import pytest
from scipy import sparse

from jaxnrt import samplers
from jaxnrt.runner import validation
from tests import planted

ALL = frozenset({"eta", "b0", "coupling", "smoothing"})


def counts_of(data):
    docs, words = jax.device_get(data.tokens)
    real = docs < data.num_docs
    cells = np.ones(real.sum()), (docs[real], words[real])
    return sparse.csr_array(cells, (data.num_docs, data.num_words)).toarray()


def test_hidden_and_seen_tokens_make_up_the_corpus():
    data = samplers.prepare(planted.corpus())
    blind, hidden = validation.hide_tokens(data, np.random.default_rng(0))
    np.testing.assert_array_equal(counts_of(blind) + hidden.toarray(), counts_of(data))
    assert hidden.sum() / counts_of(data).sum() == pytest.approx(0.2, abs=0.08)


class IdleChains:
    """Chains whose "sums" are their settings, for a scorer that is told the right ones."""

    def __init__(self):
        self.data, self.config = samplers.prepare(planted.corpus()), samplers.Config(eta=0.05)

    def fork(self):
        return copy.copy(self)

    def reseed(self, key):
        pass

    def advance(self, num_sweeps, keep):
        return []

    def sums(self):
        return [self.config]


@pytest.mark.parametrize(
    ("best", "blunt", "tuned", "chosen"),
    [
        ((0.1, 1.5, 0.3), np.inf, ALL, (0.1, 0.4, 1.5, 0.3)),
        ((0.05, 0, 0.6), np.inf, ALL, (0.05, 0.2, 0, 0.6)),
        ((0.05, 3, 0.3), -1, ALL, (0.05, 0.2, 3, 0)),
        ((0.1, 0, 0.3), np.inf, frozenset({"eta"}), (0.1, 0.2, 3, 0)),
    ],
)
def test_the_best_trial_wins(monkeypatch, best, blunt, tuned, chosen):
    def score(config, links, hidden, smoothings):
        tried = ((config.eta, config.coupling, amount) for amount in smoothings)
        return [[np.abs(np.subtract(settings, best)).sum(), blunt] for settings in tried]

    monkeypatch.setattr(validation, "_score", score)
    arguments = IdleChains(), planted.corpus().links, 0.0, tuned, lambda: None
    config, smoothing = validation.validate(jax.random.key(0), *arguments)
    assert (config.eta, config.b0, config.coupling, smoothing) == chosen
