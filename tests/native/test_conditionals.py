"""The parts of a sweep, each against its own exact answer."""

import itertools

import numba
import numpy as np
import pytest
from scipy import special, stats

from jaxnrt import Corpus
from jaxnrt.native import draws, nrt, vectors
from jaxnrt.native.field import Network, step_field, unpack_indicators
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import draw_omega, draw_topic
from jaxnrt.posterior.priors import Priors
from tests.samplers.kernels.monte_carlo import Z_LIMIT, count_z, largest, mean_z, quantile_z


@numba.njit
def gammas(shape, size):
    return np.array([draws.gamma(draws.random_bits(7, number), shape) for number in range(size)])


@pytest.mark.parametrize("shape", [0.02, 0.7, 1.0, 3.5, 1e7])
def test_gamma(shape):
    assert largest(quantile_z(stats.gamma.cdf(gammas(shape, 200_000), shape))) < Z_LIMIT


def test_uniforms_are_even_and_unrelated():
    @numba.njit
    def draw(table):
        for row in range(len(table)):
            vectors.store(table[row], 0, draws.uniforms(7, row))
            table[row, 16], table[row, 17] = draws.two_uniforms(8, row)

    draw(table := np.zeros((100_000, 18), np.float32))
    assert largest([quantile_z(column) for column in table.T]) < Z_LIMIT
    correlations = np.corrcoef(np.hstack([table[1:], table[:-1]]).T)[np.triu_indices(36, 1)]
    assert largest(correlations * np.sqrt(len(table))) < Z_LIMIT


def test_exp():
    @numba.njit
    def apply(values):
        for first in range(0, len(values), 16):
            vectors.store(values, first, vectors.exp(vectors.load(values, first)))

    x = np.float32([-1e9, *np.linspace(-80, 80, 16_000 - 2), 1e9])
    apply(found := x.copy())
    np.testing.assert_allclose(found, np.exp(np.clip(x, -80, 80).astype(float)), rtol=1e-5)


@numba.njit
def topics_drawn(variates, factors, of_word, eta, partial_sums):
    given = factors, of_word, eta, np.uint32(0), of_word, partial_sums
    return np.array([draw_topic(variate, *given)[0] for variate in variates])


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
@pytest.mark.parametrize("size", [16, 32, 48, 272])
def test_each_topic_gets_its_share_of_even_variates(size, dtype):
    random, eta = np.random.default_rng(size), np.float32(0.3)
    factors = random.random(size, np.float32) * (random.random(size) < 0.6)
    of_word = random.integers(5, size=size, dtype=dtype)
    variates = np.float32((np.arange(100_000) + 0.5) / 100_000)
    topics = topics_drawn(variates, factors, of_word, eta, np.zeros_like(factors))
    weights = factors * (eta + of_word)
    expected = len(variates) * weights / weights.sum()
    np.testing.assert_allclose(np.bincount(topics, minlength=size), expected, atol=1.1)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float32])
def test_put_changes_one_entry(dtype):
    put = numba.njit(lambda row, place, number: vectors.put(row, place, number))
    row, expected = np.arange(48, dtype=dtype), np.arange(48, dtype=dtype)
    for place in range(48):
        put(row, place, dtype(-1000 - place))
        expected[place] = -1000 - place
        np.testing.assert_array_equal(row, expected)


@pytest.mark.parametrize("shapes", [(0.5, 3), (40, 1e4)])
def test_omega(shapes):
    omega = draw_omega(np.random.default_rng(0), np.tile(shapes, (100_000, 1)).T)
    assert largest(quantile_z(stats.beta.cdf(omega[0], *shapes))) < Z_LIMIT


def test_omega_of_tiny_shapes_is_all_in_one_group():
    omega = draw_omega(np.random.default_rng(0), np.tile([1e-6, 3e-6], (10_000, 1)).T)
    np.testing.assert_allclose(omega.sum(axis=0), 1)
    assert count_z((omega[0] > 0.5).sum(), 10_000, 0.25) < Z_LIMIT


def test_proposals_are_a_gamma_process_above_the_cut():
    priors, random, edges = (
        Priors(mass=3, rate=2),
        np.random.default_rng(0),
        [1e-3, 0.02, 0.3, 1, 9],
    )
    counts = [np.histogram(nrt.propose_atoms(random, priors, 1e-3), edges)[0] for _ in range(8000)]
    expected = -3 * np.diff(special.exp1(2 * np.array(edges)))
    assert largest(mean_z(counts, expected)) < Z_LIMIT
    assert largest(mean_z((counts - expected) ** 2, expected)) < Z_LIMIT


@pytest.mark.parametrize("num_threads", [1, 3])
def test_indicators_and_exposures(num_threads):
    """Every slot is an independent chain of the same field, on a triangle with a tail."""
    links, n, size, pi = (
        [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)],
        np.array([0, 0, 0, 2, 0]),
        2**15,
        0.8,
    )
    priors, lengths = Priors(a0=1, c0=2, b0=0.6, coupling=2.5), np.array([1, 3, 3, 8, 0])
    network = Network.of(Corpus(np.ones((5, 1)), links).links, lengths, priors)
    indicators, by_doc = (
        np.zeros((size // 16, 5), np.uint16),
        np.tile(n[:, None], size).astype("i4"),
    )
    given = indicators, by_doc, np.full(size, pi), network, priors, Threads(num_threads)
    exposures = step_field(np.random.default_rng(0), *given, num_sweeps=60)

    r, s = np.array(list(itertools.product([0, 1], repeat=5))), lengths / lengths.mean()
    degrees = np.bincount(np.ravel(links))
    energy = sum(2.5 * (r[:, a] != r[:, b]) / np.sqrt(degrees[a] * degrees[b]) for a, b in links)
    probabilities = np.where(r, 0.5 * (1 + s * pi) ** -0.6, n == 0).prod(axis=1) * np.exp(-energy)
    found = unpack_indicators(indicators).T
    counts = np.bincount(found @ 2 ** np.arange(4, -1, -1), minlength=32)
    assert largest(count_z(counts, size, probabilities / probabilities.sum())) < Z_LIMIT

    np.testing.assert_allclose(exposures.indicated, found @ s, rtol=1e-6)
    scale, shapes = s / (1 + s * pi), found * (0.6 + n)
    errors = exposures.drawn - shapes @ scale
    assert largest(mean_z(np.column_stack([errors, errors**2 - shapes @ scale**2]), 0)) < Z_LIMIT
