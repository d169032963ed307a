"""CTM against a planted covariance, and its inference against quadrature."""

import re

import jax
import numpy as np
import pytest
from scipy import sparse, special

from jaxnrt import CTM, Corpus
from jaxnrt.evaluation import perplexity
from jaxnrt.samplers import ctm, prepare
from jaxnrt.samplers.kernels.tokens import Tokens

pytestmark = pytest.mark.long

MEAN = np.array([1.5, 1.0, 0.5])
# Wide enough that each topic nearly fills some document. Otherwise mixed topics fit as well.
COVARIANCE = 2.5 * np.array([[1.0, 0.8, -0.4], [0.8, 1.2, -0.3], [-0.4, -0.3, 1.0]])
NUM_DOCS, LENGTH = 600, 400


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    ratios = random.multivariate_normal(MEAN, COVARIANCE, NUM_DOCS)
    topics = np.kron(np.eye(4), random.dirichlet(np.full(50, 5)))
    chances = special.softmax(np.pad(ratios, ((0, 0), (0, 1))), axis=1) @ topics
    counts, hidden = (random.multinomial(LENGTH, chances) for _ in range(2))
    return ratios, topics, counts, sparse.csr_array(hidden)


@pytest.fixture(scope="module")
def model(planted):
    return CTM(4, random_state=0, progress=False).fit(planted[2])


def test_the_planted_covariance_is_recovered(model, planted):
    np.testing.assert_allclose(model.topics_, planted[1], atol=0.01)
    # The fit may stray from the drawn ratios by two of their own standard errors.
    ratios, variances = planted[0], np.diag(COVARIANCE)
    errors = np.sqrt((np.outer(variances, variances) + COVARIANCE**2) / NUM_DOCS)
    assert (abs(model.covariance_ - np.cov(ratios.T)) < 2 * errors).all()
    assert (abs(model.mean_ - ratios.mean(axis=0)) < 2 * np.sqrt(variances / NUM_DOCS)).all()


def test_the_correlations_need_no_reference_topic(model, planted):
    logs = np.pad(planted[0], ((0, 0), (0, 1)))
    expected = np.corrcoef((logs - logs.mean(axis=1, keepdims=True)).T)
    np.testing.assert_allclose(model.correlation_, expected, atol=3 / np.sqrt(NUM_DOCS))
    assert model.correlation_graph().to_numpy().tolist() == [[0, 1, model.correlation_[0, 1]]]
    assert len(model.correlation_graph(-1)) == 6


def test_a_long_run_stays_where_it_settled(model, planted):
    settled, longer = (
        CTM(**model.get_params() | {"num_iterations": count}).fit(planted[2])
        for count in (500, 1500)
    )
    np.testing.assert_allclose(settled.covariance_, model.covariance_, rtol=0.02)
    np.testing.assert_allclose(longer.covariance_, settled.covariance_, rtol=0.005)
    short, long = (perplexity(fit.doc_topics_, fit.topics_, planted[3]) for fit in (model, longer))
    assert long == pytest.approx(short, rel=1e-3)


def test_a_round_scatters_only_whole_numbers():
    """On a GPU, floats would be added slowly and in no fixed order."""
    key, data, config = jax.random.key(0), prepare(Corpus([[1, 2]])), ctm.Config(num_topics=3)
    traced = jax.jit(ctm.step).trace(key, jax.eval_shape(ctm.init, key, data, config), data, config)
    text = traced.lower(lowering_platforms=("cuda",)).as_text()
    scattered = re.findall(r"stablehlo\.scatter.*?\^bb0\(%\w+: tensor<(\w+)>", text, re.DOTALL)
    assert set(scattered) == {"i32"}


def test_a_frequent_word_keeps_its_small_shares():
    """The second topic's share of a token is a third of the unit in which the word is summed."""
    num_docs, length, share = 2**12, 2**8, 2.0**-10 / 3
    docs = np.repeat(np.arange(num_docs, dtype=np.int32), length)[None]
    by_doc = np.tile(np.float32([1 - share, share]), (num_docs, 1))
    given = Tokens(docs, np.zeros_like(docs)), by_doc, np.ones((1, 2), np.float32)
    doc_counts, word_counts, _ = jax.jit(ctm._share_out, static_argnums=3)(*given, jax.lax.mul)
    np.testing.assert_allclose(doc_counts, length * by_doc, rtol=1e-3)
    np.testing.assert_allclose(word_counts[0], docs.size * by_doc[0], rtol=0.01)


def test_inference_is_close_to_quadrature():
    theta = np.array([[0.8, 0.1], [0.2, 0.9]], np.float32)
    counts = np.array([[0, 0], [1, 0], [3, 5], [0, 12], [60, 20]])
    ratios = np.linspace(-12, 12, 4001)
    shares = special.expit(ratios)
    likelihoods = counts @ np.log(theta @ [shares, 1 - shares])
    posteriors = special.softmax(likelihoods - (ratios - 0.5) ** 2 / 2, axis=1)
    tokens = Tokens(*np.repeat(np.nonzero(counts), counts[counts > 0], axis=1)[:, None])
    prior = np.float32([0.5, 0]), np.eye(2, dtype=np.float32) / 2
    found = jax.jit(ctm.infer, static_argnums=4)(tokens, theta, *prior, len(counts), 50)
    # The method is an approximation: this bounds its bias, and no draw is involved.
    np.testing.assert_allclose(found[:, 0], posteriors @ shares, atol=0.03)
