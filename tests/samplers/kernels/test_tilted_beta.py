"""Draws of q against quadrature of Beta(q; a, b) * exp(-pull * (q - centre)^2)."""

import jax
import numpy as np
import pytest
from scipy import integrate, special

from jaxnrt.samplers.kernels import draws
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest, quantile_z

N = 10_000
KEY = draws.threefry_key(jax.random.key(0))
metropolis, astar = jax.jit(draws.metropolis), jax.jit(draws.astar)

# a, b, pull, centre
ORDINARY = {
    "no links": (2.0, 1.0, 0.0, 0.0),
    "one link": (1.0, 2.0, 1.0, 0.8),
    "both proposals": (1.3, 0.3, 10.0, 0.2),
    "two peaks": (0.3, 0.3, 20.0, 0.6),
    "hub": (2.0, 1.0, 2000.0, 0.3),
    "hub at the edge": (1.0, 2.0, 500.0, 1.0),
    "beyond float32": (1.02, 0.02, 3.0, 0.5),
}
HARD = {
    "narrow prior": (300.0, 101.0, 5.0, 0.1),
    "spiked prior at a hub": (0.01, 1.01, 1000.0, 0.5),
    "prior against links": (200.0, 2.0, 1e4, 0.0),
    "links against prior": (30.0, 60.0, 1e5, 0.9),
}


def as_target(density):
    return draws.TiltedBeta(*(np.full(N, value, np.float32) for value in density))


def quadrature(a, b, pull, centre):
    """A grid of logits, and the distribution function on it."""
    logits = np.sinh(np.linspace(-9, 9, 400_001))
    log_q, log_rest = special.log_expit(logits), special.log_expit(-logits)
    log_density = a * log_q + b * log_rest - pull * (np.exp(log_q) - centre) ** 2
    cdf = integrate.cumulative_trapezoid(np.exp(log_density - log_density.max()), logits, initial=0)
    return logits, cdf / cdf[-1]


def fit_z(logits, density):
    return quantile_z(np.interp(logits, *quadrature(*density)))


@pytest.mark.parametrize("density", [*ORDINARY.values(), *HARD.values()], ids=[*ORDINARY, *HARD])
def test_astar_draws_from_the_density(density):
    assert largest(fit_z(astar(KEY, as_target(density)), density)) < Z_LIMIT


@pytest.mark.parametrize("density", ORDINARY.values(), ids=ORDINARY)
def test_metropolis_spreads_from_the_median_to_the_density(density):
    grid, cdf = quadrature(*density)
    logits, target = np.full(N, np.interp(0.5, cdf, grid), np.float32), as_target(density)
    for key in jax.random.split(KEY, 100):
        logits = metropolis(key, logits, target)
    assert largest(fit_z(logits, density)) < Z_LIMIT


@pytest.mark.parametrize("density", HARD.values(), ids=HARD)
def test_metropolis_keeps_the_density_where_it_mixes_slowly(density):
    grid, cdf = quadrature(*density)
    logits = np.interp(np.random.default_rng(0).random(N), cdf, grid).astype(np.float32)
    for key in jax.random.split(KEY, 20):
        logits = metropolis(key, logits, as_target(density))
    assert largest(fit_z(logits, density)) < Z_LIMIT


def test_metropolis_moves_at_a_hub():
    start = np.full(N, special.logit(0.3), np.float32)
    assert np.mean(metropolis(KEY, start, as_target(ORDINARY["hub"])) != start) > 0.9


def test_astar_is_exact_when_its_queue_is_full(monkeypatch):
    monkeypatch.setattr(draws, "ASTAR_QUEUE", 2)
    density = ORDINARY["two peaks"]
    logits = jax.jit(lambda key: draws.astar(key, as_target(density)))(KEY)
    assert largest(fit_z(logits, density)) < Z_LIMIT
