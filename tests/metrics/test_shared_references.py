"""The nearest documents by the works that they cite."""

import tracemalloc

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from jaxnrt.metrics import shared_references
from jaxnrt.metrics.shared_references import most_coupled


def test_the_nearest_are_those_of_the_dense_cosines(monkeypatch):
    monkeypatch.setattr(shared_references, "ROWS_AT_ONCE", 7)
    cited = sparse.csr_array((np.random.default_rng(0).random((60, 90)) < 0.03).astype(np.int32))
    rows = TfidfTransformer().fit_transform(cited).toarray()
    cosines = rows @ rows.T * (1 - np.eye(60))
    found = most_coupled(cited, 3).toarray()
    assert {0, 3} <= set((found > 0).sum(axis=1))
    np.testing.assert_allclose(found[found > 0], cosines[found > 0])
    np.testing.assert_allclose(np.sort(found)[:, -3:], np.sort(cosines)[:, -3:])
    assert not np.sort(found)[:, :-3].any()


def test_no_references_give_no_neighbours():
    for num_works in (0, 3):
        found = most_coupled(sparse.csr_array((4, num_works), dtype=np.int32), 5)
        assert (found.shape, found.nnz) == ((4, 4), 0)


def test_a_work_that_all_cite_costs_nothing():
    """Each document also shares one work with its partner."""
    docs = np.arange(6000)
    entries = np.tile(docs, 2), np.append(0 * docs, 1 + docs // 2)
    cited = sparse.csr_array((np.ones(2 * len(docs), np.int32), entries))
    tracemalloc.start()
    found = most_coupled(cited, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(found.indices, docs ^ 1)
    assert peak < 1000 * len(docs)
