"""The inverted file, against the products of all pairs."""

import numpy as np
import pytest

from jaxnrt.predict import nearest as module
from jaxnrt.predict.nearest import nearest


def roots(size, num_topics=8):
    return np.sqrt(np.random.default_rng(size).dirichlet(np.full(num_topics, 0.2), size))


def search(queries, table, most):
    """Whatever is found must be distinct rows, best first, with their true products."""
    rows, products = map(np.vstack, zip(*nearest(queries, table, most), strict=True))
    assert rows.shape == (len(queries), most)
    assert (np.diff(np.sort(rows)) > 0).all()
    assert (np.diff(products) <= 0).all()
    np.testing.assert_allclose(products, np.vecdot(table[rows], queries[:, None]), atol=1e-6)
    return rows


def recall(rows, queries, table):
    exact = np.argsort(-queries @ table.T)[:, : rows.shape[1]]
    return np.mean([np.isin(due, found) for due, found in zip(exact, rows, strict=True)])


@pytest.fixture
def _small_cells(monkeypatch):
    for name, value in {"CELL": 8, "LARGEST_CELL": 32, "PROBES": 16}.items():
        monkeypatch.setattr(module, name, value)


@pytest.mark.usefixtures("_small_cells")
@pytest.mark.parametrize("sizes", [(256, 3000), (3000, 256)])
def test_few_queries_or_few_rows_are_compared_in_full(sizes):
    queries, table = map(roots, sizes)
    np.testing.assert_array_equal(search(queries, table, 5), np.argsort(-queries @ table.T)[:, :5])


def test_a_large_job_finds_nearly_all():
    table = roots(12_000, 20)
    assert recall(search(table, table, 10)[:500], table[:500], table) > 0.99


@pytest.mark.usefixtures("_small_cells")
def test_rows_of_many_topics_are_found_as_well():
    table = np.sqrt(np.random.default_rng(0).dirichlet(np.full(200, 0.02), 4000))
    assert recall(search(table, table, 10)[:500], table[:500], table) > 0.95


@pytest.mark.usefixtures("_small_cells")
@pytest.mark.parametrize("most", [1, 10, 40])
def test_many_cells_are_found_through_cells_of_their_own(most):
    queries, table = roots(700, 4), roots(8000, 4)
    assert recall(search(queries, table, most), queries, table) > 0.99


@pytest.mark.usefixtures("_small_cells")
@pytest.mark.parametrize("num_distinct", [1, 3])
def test_equal_rows_make_no_large_cell(num_distinct):
    table = np.tile(roots(num_distinct), (3000 // num_distinct, 1))
    np.testing.assert_array_equal(table[search(table, table, 12)[:, -1]], table)
    assert max(map(len, module.Cells(table, 12)._members)) == 32


@pytest.mark.usefixtures("_small_cells")
def test_batches_change_nothing(monkeypatch):
    queries, table = roots(300), roots(1000)
    whole = search(queries, table, 5)
    monkeypatch.setattr(module, "PROBING_ROWS", 7)
    np.testing.assert_array_equal(search(queries, table, 5), whole)
