"""The posterior number of topics on tiny corpora, against exact enumeration."""

import pytest

from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest
from tests.samplers.many_chains import Chains, exact_table_z

pytestmark = pytest.mark.long


@pytest.mark.parametrize(("case", "num_sweeps"), [("A", 600), ("B", 1800), ("C", 600), ("D", 900)])
def test_truncated_sampler(case, num_sweeps):
    assert largest(exact_table_z(Chains("truncated", case), num_sweeps)) < Z_LIMIT


@pytest.mark.parametrize("case", "AC")
def test_truncated_sampler_with_astar(case):
    assert largest(exact_table_z(Chains("truncated", case, q_method="astar"), 300)) < Z_LIMIT


@pytest.mark.parametrize(
    ("case", "num_sweeps"),
    [
        ("A", 150),
        ("B", 300),
        ("C", 150),
        ("D", 300),
    ],
)
def test_slice_sampler(case, num_sweeps):
    assert largest(exact_table_z(Chains("slice", case), num_sweeps)) < Z_LIMIT
