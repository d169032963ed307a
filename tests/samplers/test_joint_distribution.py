"""Sweeps leave the joint distribution of pi, q, r, beta, theta and the tokens as it is."""

import pytest

from tests.samplers.geweke import CHANGES, geweke_z
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest
from tests.samplers.many_chains import Chains

EACH_MODEL = pytest.mark.parametrize("case", "ABD", ids=["beta", "binary", "repeats"])


@EACH_MODEL
def test_truncated_sampler(case):
    assert largest(geweke_z(Chains("truncated", case, **CHANGES[case]), 100)) < Z_LIMIT


@pytest.mark.long
def test_truncated_sampler_with_astar():
    chains = Chains("truncated", "A", q_method="astar", **CHANGES["A"])
    assert largest(geweke_z(chains, 60)) < Z_LIMIT


@pytest.mark.long
@EACH_MODEL
def test_slice_sampler(case):
    assert largest(geweke_z(Chains("slice", case, **CHANGES[case]), 24)) < Z_LIMIT
