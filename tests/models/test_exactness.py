"""`NRT.fit`, with its own buffers and chunks, draws from the exact posterior."""

import numpy as np
import pytest

from jaxnrt import NRT
from tests.samplers.exact_cases import COUNTS, EXPECTED, LINKS, OPTIONS, TRUNCATION

NUM_CHAINS = 64
# Each z-score is Student's t with 63 degrees of freedom: 27 pass together 999 times in 1,000.
LARGEST_Z = 4.5


@pytest.mark.filterwarnings("ignore:the truncation binds", "ignore:the chains disagree")
@pytest.mark.parametrize("case", COUNTS)
@pytest.mark.parametrize("sampler", EXPECTED)
def test_the_number_of_topics(sampler, case):
    model = NRT(
        sampler=sampler,
        max_topics=TRUNCATION if sampler == "truncated" else None,
        num_warmup=200,
        num_samples=500,
        num_chains=NUM_CHAINS,
        random_state=0,
        progress=False,
        **OPTIONS[case],
    ).fit(COUNTS[case], links=LINKS)
    expected = np.array(EXPECTED[sampler][case])
    draws = model.trace_["active_topics"][..., None]
    shares = (draws == np.arange(1, len(expected) + 1)).mean(axis=1)
    # Chains can understate the error of a rare count, which is at least that of independent draws.
    variance = np.maximum(
        shares.var(axis=0, ddof=1) / NUM_CHAINS, expected * (1 - expected) / draws.size
    )
    z = (shares.mean(axis=0) - expected) / np.sqrt(variance)
    print(f"largest |z|: {np.abs(z).max():.2f}")
    assert np.abs(z).max() < LARGEST_Z
