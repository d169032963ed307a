import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxnrt.utils.arrays import largest


@given(st.lists(st.sampled_from([-np.inf, np.nan, 0, 1, 2.5]), min_size=1), st.integers(1, 12))
def test_largest_is_the_start_of_a_stable_sort(values, most):
    values = np.array(values)
    np.testing.assert_array_equal(largest(values, most), np.argsort(-values, kind="stable")[:most])
