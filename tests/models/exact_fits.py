"""Whole fits of the exact cases. The benchmark for accelerators runs them too."""

import numpy as np

from jaxnrt import NRT
from tests.samplers.exact_cases import COUNTS, EXPECTED, LINKS, OPTIONS, TRUNCATION

NUM_BATCHES = 64  # whole chains, or traces of a lone one
# Each z-score is Student's t with 63 degrees of freedom: 32 pass together 999 times in 1,000.
LARGEST_Z = 4.5


def fit_case(sampler, case, num_chains, **options):
    return NRT(
        sampler=sampler,
        max_topics=TRUNCATION if sampler == "truncated" else None,
        num_warmup=200,
        num_samples=300 * NUM_BATCHES // num_chains,
        num_chains=num_chains,
        random_state=0,
        progress=False,
        **{"burstiness": 0} | OPTIONS[case] | {"search": False} | options,
    ).fit(COUNTS[case], links=LINKS)


def largest_z(model, case):
    expected = np.array(EXPECTED[model.sampler][case])
    draws = model.trace_["active_topics"].reshape(NUM_BATCHES, -1, 1)
    shares = (draws == np.arange(1, len(expected) + 1)).mean(axis=1)
    # Batches can understate the error of a rare count, which is at least that of independent draws.
    variance = np.maximum(
        shares.var(axis=0, ddof=1) / NUM_BATCHES, expected * (1 - expected) / draws.size
    )
    z = (shares.mean(axis=0) - expected) / np.sqrt(variance)
    print(f"largest |z|: {np.abs(z).max():.2f}")
    return np.abs(z).max()
