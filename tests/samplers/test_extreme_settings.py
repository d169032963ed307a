"""At the ends of the allowed settings float32 underflows; the state must stay sound."""

import numpy as np
import pytest

from jaxnrt.posterior.priors import LARGEST, MOST_BURSTINESS, SMALLEST
from tests.samplers.consistency import assert_consistent
from tests.samplers.exact_cases import COUNTS
from tests.samplers.many_chains import Chains

NAMES = ("a0", "c0", "b0", "eta", "coupling", "mass", "rate")


def settings():
    """Each number at each end, alone and in random company."""
    yield {}
    yield {"coupling": 0.0}
    yield from ({"burstiness": end} for end in (SMALLEST, MOST_BURSTINESS))
    yield from ({name: end} for name in NAMES for end in (SMALLEST, LARGEST))
    for ends in np.random.default_rng(0).choice([SMALLEST, LARGEST], (8, len(NAMES))).tolist():
        yield dict(zip(NAMES, ends, strict=True))


@pytest.mark.parametrize("case", "ABD", ids=["beta", "binary", "repeats"])
@pytest.mark.parametrize("sampler", ["truncated", pytest.param("slice", marks=pytest.mark.long)])
def test_the_state_stays_consistent(sampler, case):
    start = Chains(sampler, case).init()
    for changes in settings():
        chains, state = Chains(sampler, case, **changes), start
        for _ in range(3):
            state, info = chains.step(state)
        assert_consistent(state, chains.data, COUNTS[case])
        assert np.isfinite(info.log_likelihood).all(), changes
