"""The random draws against their distribution functions."""

import jax
import numpy as np
import pytest
from scipy import special, stats

from jaxnrt.samplers.kernels import draws
from tests.samplers.kernels.monte_carlo import Z_LIMIT, count_z, largest, mean_z, quantile_z

N = 100_000
KEY = draws.threefry_key(jax.random.key(0))
SHAPES = [1e-6, 1e-3, 0.05, 0.5, 1.0, 7.0, 3e3, 1e7]
CONCENTRATIONS = [(0.5, 2.0, 30.0), (0.05, 0.05, 0.05), (0.05, 1.05, 1e4), (1e-3, 2e-3, 5e-3)]

log_gamma, dirichlet = jax.jit(draws.log_gamma), jax.jit(draws.dirichlet)
refresh_gamma = jax.jit(draws.refresh_gamma)
log_gamma_by_rows = jax.jit(jax.vmap(draws.log_gamma))
poisson = jax.jit(draws.poisson)


@jax.jit
def refresh_dirichlet(key, old, concentration):
    return draws.refresh_dirichlet(key, old, concentration, concentration.sum(axis=0))


def filled(value):
    return np.full(N, value, np.float32)


def in_columns(concentration):
    return np.stack([filled(value) for value in concentration])


def log_gamma_cdf(log_values, shape):
    log_values = np.asarray(log_values, np.float64)
    # Where the value itself underflows, the first term of the series is the whole sum.
    series = np.exp(shape * np.minimum(log_values, -50) - special.gammaln(shape + 1))
    return np.where(log_values < -50, series, special.gammainc(shape, np.exp(log_values)))


def dirichlet_z(vectors, concentration):
    """Checks each Beta marginal at points that float32 can tell from 0 and 1."""
    points = np.array([1e-30, 1e-10, 1e-4, 0.01, 0.1, 0.5, 0.9, 0.9999])
    own = np.array(concentration)[:, None]
    below = (np.asarray(vectors)[..., None] < points).sum(axis=1)
    return count_z(below, N, stats.beta.cdf(points, own, own.sum() - own))


def test_open_uniform_avoids_both_ends():
    # So many draws meet each of the 2^23 possible values.
    def extremes(key):
        uniforms = draws.open_uniform(key, (2**23,))
        return uniforms.min(), uniforms.max()

    lows, highs = jax.lax.map(extremes, jax.random.split(KEY, 12))
    assert (lows.min(), highs.max()) == (2.0**-24, 1 - 2.0**-24)


@pytest.mark.parametrize(
    ("draw", "distribution"),
    [
        (draws.open_uniform, stats.uniform),
        (draws.logistic, stats.logistic),
        (draws.exponential, stats.expon),
    ],
)
def test_simple_draws(draw, distribution):
    assert largest(quantile_z(distribution.cdf(draw(KEY, (N,))))) < Z_LIMIT


@pytest.mark.parametrize("mean", [0.0, 0.3, 8.0, 40.0])
def test_each_poisson_count(mean):
    counts = np.bincount(poisson(KEY, filled(mean)), minlength=100)
    assert largest(count_z(counts, N, stats.poisson.pmf(np.arange(100), mean))) < Z_LIMIT


@pytest.mark.parametrize("mean", [0.0, 0.3, 9.99, 10.0, 40.0, 3000.0])
def test_poisson(mean):
    counts = np.asarray(poisson(KEY, filled(mean)))
    # Each count's step of the distribution function is filled evenly.
    jitter = np.random.default_rng(0).random(N) * stats.poisson.pmf(counts, mean)
    assert largest(quantile_z(stats.poisson.cdf(counts - 1, mean) + jitter)) < Z_LIMIT
    assert largest(mean_z(counts, mean, rounding=1e-9)) < Z_LIMIT


@pytest.mark.parametrize("shape", SHAPES)
def test_log_gamma_of_small_arrays(shape):
    assert N // 20 <= draws.SMALL_ARRAY < N
    values = log_gamma_by_rows(jax.random.split(KEY, 20), filled(shape).reshape(20, -1)).ravel()
    assert largest(quantile_z(log_gamma_cdf(values, shape))) < Z_LIMIT


@pytest.mark.parametrize("shape", SHAPES)
def test_log_gamma(shape):
    assert largest(quantile_z(log_gamma_cdf(log_gamma(KEY, filled(shape)), shape))) < Z_LIMIT


def test_log_gamma_ends_when_a_shape_is_not_finite():
    shapes = filled(1.0)
    shapes[:2] = np.nan, np.inf
    assert np.flatnonzero(~np.isfinite(log_gamma(KEY, shapes))).tolist() == [0, 1]


@pytest.mark.parametrize("shape", [0.2, 1.0, 50.0])
def test_refresh_gamma_keeps_the_distribution_and_forgets_the_old_value(shape):
    old = np.random.default_rng(0).gamma(shape, 1 / 3, N).astype(np.float32)
    new = np.asarray(refresh_gamma(KEY, old, filled(shape), filled(3.0)))
    assert largest(quantile_z(stats.gamma.cdf(new, shape, scale=1 / 3))) < Z_LIMIT
    assert np.mean(np.isclose(new, old, rtol=1e-6, atol=0)) < 0.05


@pytest.mark.parametrize("concentration", CONCENTRATIONS)
def test_dirichlet(concentration):
    vectors = dirichlet(KEY, in_columns(concentration))
    np.testing.assert_allclose(vectors.sum(axis=0), 1, rtol=1e-6)
    assert largest(dirichlet_z(vectors, concentration)) < Z_LIMIT


@pytest.mark.parametrize("concentration", CONCENTRATIONS[:3])
def test_refresh_dirichlet_keeps_the_distribution(concentration):
    start = np.random.default_rng(0).dirichlet(concentration, N).T.astype(np.float32)
    vectors = start
    for key in jax.random.split(KEY, 3):
        vectors = refresh_dirichlet(key, vectors, in_columns(concentration))
    assert largest(dirichlet_z(vectors, concentration)) < Z_LIMIT
    products = (start[0] - concentration[0] / sum(concentration)) * vectors[0]
    assert largest(mean_z(products, 0)) < Z_LIMIT


def test_refresh_dirichlet_gives_vectors_when_nearly_every_part_underflows():
    concentration = in_columns([1e-6] * 3)
    vectors = refresh_dirichlet(
        KEY, dirichlet(jax.random.fold_in(KEY, 1), concentration), concentration
    )
    np.testing.assert_allclose(vectors.sum(axis=0), 1, rtol=1e-6)
    assert largest(count_z((vectors > 0.5).sum(axis=1), N, 1 / 3)) < Z_LIMIT
