"""Errors in units of their Monte Carlo standard error."""

import numpy as np
from scipy import stats

# A right answer passes this 7 times in a million, so a thousand checks survive a change of seed.
Z_LIMIT = 4.5


def mean_z(samples, expected, rounding=0.0):
    """The z-scores of the means of independent `samples`, which run along the first axis."""
    samples = np.asarray(samples, np.float64)
    error = np.sqrt(samples.var(axis=0, ddof=1) / len(samples) + rounding**2)
    return (samples.mean(axis=0) - expected) / error


def difference_z(first, second):
    """The z-scores of the differences between the means of two independent samples."""
    first, second = np.asarray(first, np.float64), np.asarray(second, np.float64)
    variance = sum(sample.var(axis=0, ddof=1) / len(sample) for sample in (first, second))
    return (first.mean(axis=0) - second.mean(axis=0)) / np.sqrt(variance)


def count_z(counts, trials, probabilities):
    """Binomial tail areas as z-scores: right for rare events too, infinite for impossible ones."""
    below = stats.binom.cdf(counts, trials, probabilities)
    above = stats.binom.sf(np.asarray(counts) - 1, trials, probabilities)
    return stats.norm.isf(np.minimum(np.minimum(below, above), 0.5))


def quantile_z(levels):
    """`count_z` of a histogram of `levels`, the true distribution function at each draw."""
    edges = np.array([0, 0.001, 0.01, *np.linspace(0.1, 0.9, 9), 0.99, 0.999, 1])
    assert np.isfinite(levels).all()
    return count_z(np.histogram(levels, edges)[0], np.size(levels), np.diff(edges))


def largest(z_scores):
    return float(np.max(np.abs(z_scores)))
