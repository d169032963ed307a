from itertools import permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxnrt.metrics.links import link_auc, link_recall
from jaxnrt.utils.arrays import largest


@given(st.lists(st.sampled_from([-np.inf, np.nan, 0, 1, 2.5]), min_size=1), st.integers(1, 12))
def test_largest_is_the_start_of_a_stable_sort(values, most):
    values = np.array(values)
    np.testing.assert_array_equal(largest(values, most), np.argsort(-values, kind="stable")[:most])


@given(
    st.lists(st.tuples(st.sampled_from([-np.inf, 0, 1]), st.booleans()), min_size=2, max_size=6),
    st.integers(1, 7),
)
def test_auc_and_recall_are_means_over_every_order_of_the_ties(targets, top):
    scores, links = map(np.array, zip(*targets, strict=True))
    orders = (sorted(one, key=lambda at: -scores[at]) for one in permutations(range(len(links))))
    hits = links[list(orders)]
    with np.errstate(invalid="ignore"):
        auc = (hits.cumsum(axis=1) * ~hits).sum(axis=1).mean() / (links.sum() * (~links).sum())
        recall = hits[:, :top].sum(axis=1).mean() / links.sum()
    # A row with a missing score has no measure, and leaves the others theirs.
    table = np.array([[np.nan, *scores[1:]], scores]), np.array([links, links], int)
    np.testing.assert_allclose(link_auc(*table), [np.nan, auc])
    np.testing.assert_allclose(link_recall(*table, top), [np.nan, recall])
