"""`NRT.fit`, with its own buffers and chunks, draws from the exact posterior."""

import numpy as np
import pytest

from jaxnrt import NRT
from tests.samplers.exact_cases import COUNTS, EXPECTED, LINKS, OPTIONS, TRUNCATION

NUM_BATCHES = 50
# Each z-score is Student's t with 49 degrees of freedom: 27 pass together 999 times in 1,000.
LARGEST_Z = 4.6


@pytest.mark.filterwarnings("ignore:the truncation binds")
@pytest.mark.parametrize("case", COUNTS)
@pytest.mark.parametrize("sampler", EXPECTED)
def test_the_number_of_topics(sampler, case):
    model = NRT(
        sampler=sampler,
        max_topics=TRUNCATION if sampler == "truncated" else None,
        num_warmup=500,
        num_samples=20_000,
        random_state=0,
        progress=False,
        **OPTIONS[case],
    ).fit(COUNTS[case], links=LINKS)
    expected = np.array(EXPECTED[sampler][case])
    batches = model.trace_["active_topics"].reshape(NUM_BATCHES, -1, 1)
    shares = (batches == np.arange(1, len(expected) + 1)).mean(axis=1)
    # Batches can understate the error of a rare count, which is at least that of independent draws.
    variance = np.maximum(
        shares.var(axis=0, ddof=1) / NUM_BATCHES, expected * (1 - expected) / batches.size
    )
    z = (shares.mean(axis=0) - expected) / np.sqrt(variance)
    print(f"largest |z|: {np.abs(z).max():.2f}")
    assert np.abs(z).max() < LARGEST_Z
