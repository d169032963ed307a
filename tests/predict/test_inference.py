"""The proportions of new documents, against sums over every assignment of their tokens."""

import itertools

import numpy as np
import pytest
from scipy import sparse, special

from jaxnrt.predict import inference
from jaxnrt.predict.inference import GammaPrior, infer_proportions

PI = np.array([4.0, 2.0, 1.0])


def exact_proportions(words, topics, prior):
    """The posterior mean of what `fit` averages, when every topic is always switched on."""
    scale = prior.pi / (1 + len(words) / prior.mean_length * prior.pi)
    total = np.zeros(len(topics))
    for assignment in itertools.product(range(len(topics)), repeat=len(words)):
        n = np.bincount(assignment, minlength=len(topics))
        chance = topics[assignment, words].prod() * (special.gamma(prior.b0 + n) * scale**n).prod()
        total += chance * scale * (prior.b0 + n) / (scale * (prior.b0 + n)).sum()
    return total / total.sum()


def infer(words, topics, prior):
    counts = sparse.csr_array([np.bincount(words, minlength=topics.shape[1])])
    return infer_proportions(counts, topics, prior)[0]


def test_exact_when_each_word_names_its_topic():
    topics, words = np.eye(3) + 1e-12, [0, 0, 0, 2, 2]
    prior = GammaPrior(PI, np.ones(3), b0=0.2, mean_length=10)
    expected = exact_proportions(words, topics, prior)
    np.testing.assert_allclose(infer(words, topics, prior), expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_close_when_words_are_shared(seed):
    rng = np.random.default_rng(seed)
    topics, words = rng.dirichlet(np.full(6, 0.5), 3), rng.integers(6, size=6).tolist()
    prior = GammaPrior(PI, np.ones(3), b0=1.0, mean_length=4)
    expected = exact_proportions(words, topics, prior)
    # The method is an approximation: this bounds its bias, and no draw is involved.
    np.testing.assert_allclose(infer(words, topics, prior), expected, atol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_close_when_tokens_may_be_repeats(seed):
    topics = np.random.default_rng(seed).dirichlet(np.full(4, 0.5), 3)
    words, ranks = np.array([0, 0, 0, 0, 1, 2, 2]), np.array([0, 1, 2, 3, 0, 0, 1])
    prior, total = GammaPrior(PI, np.ones(3), b0=1.0, mean_length=4), np.zeros(3)
    scale = 7 / 4 * PI / (1 + 7 / 4 * PI)
    for drawn in map(np.array, itertools.product(range(-1, 3), repeat=7)):
        n = np.bincount(drawn[drawn >= 0], minlength=3)
        weight = np.where(drawn >= 0, topics[drawn, words], 0.8 * ranks).prod()
        use = scale * (prior.b0 + n)
        total += weight * (special.gamma(prior.b0 + n) * scale**n).prod() * use / use.sum()
    counts, expected = sparse.csr_array([[4, 1, 2, 0]]), total / total.sum()
    found, plain = (infer_proportions(counts, topics, prior, burstiness=one)[0] for one in (0.8, 0))
    assert abs(found - expected).max() < 0.025 < abs(plain - expected).max() / 2


def test_an_empty_document_gets_the_prior_mean():
    prior = GammaPrior(PI, np.array([0.25, 1, 1]), b0=0.2, mean_length=10)
    proportions = infer_proportions(sparse.csr_array((1, 3), dtype=int), np.eye(3) + 0.1, prior)
    np.testing.assert_allclose(proportions, [[0.25, 0.5, 0.25]], rtol=1e-6)


def test_chunks_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    counts = sparse.csr_array(rng.poisson(0.4, (40, 9)) * rng.integers(2, size=(40, 1)))
    topics = rng.dirichlet(np.ones(9), 3)
    prior = GammaPrior(PI, np.full(3, 0.5), b0=0.2, mean_length=None)
    whole = infer_proportions(counts, topics, prior)
    monkeypatch.setattr(inference, "CHUNK_CELLS", 10)
    np.testing.assert_array_equal(infer_proportions(counts, topics, prior), whole)
