"""The rows of a table that have the largest products with each query. Rows have a length of 1.

A large job uses an inverted file: k-means divides the rows into cells, and a query is compared with
the cells whose centres are nearest to it. Finding those is the same job on a smaller table.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from scipy import sparse

from jaxnrt.metrics.links import Ranking, best_targets
from jaxnrt.utils.threads import in_threads

# The mean and the largest number of rows in a cell, and the fewest cells to compare a query with.
CELL, LARGEST_CELL, PROBES = 128, 512, 32
# Of k-means, on a sample with so many rows for each centre.
ROUNDS, SAMPLED = 3, 16
# With few queries in a batch, a product would mostly wait for memory.
COMPARED_ROWS, PROBING_ROWS, BATCH_CELLS = 64, 8192, 2**23
Result = TypeVar("Result")


def nearest(queries: np.ndarray, table: np.ndarray, most: int) -> Iterator[Ranking]:
    """A batch of queries at a time. It is exact if the queries or the rows are few."""
    if _is_small(queries, most) or _is_small(table, most):
        size = min(COMPARED_ROWS, BATCH_CELLS // len(table))
        return _in_batches(lambda some: best_targets(some @ table.T, most), queries, size)
    cells = Cells(table.astype(np.float32), most)

    def search(some: np.ndarray) -> Ranking:
        rows, products = cells.search(some.astype(np.float32))
        order = np.lexsort((rows, -products))
        return Ranking(_taken(rows, order), _taken(products, order).astype(float))

    return _in_batches(search, queries, min(PROBING_ROWS, BATCH_CELLS // cells.width))


class Cells:
    """An inverted file, for finding `most` rows."""

    def __init__(self, table: np.ndarray, most: int) -> None:
        labels = _labels(table, _k_means(table))
        order = np.argsort(labels, kind="stable")
        # Many equal rows share a centre, so their cell is cut up.
        places = np.arange(len(table)) - np.searchsorted(labels[order], labels[order])
        starts = np.flatnonzero(places % LARGEST_CELL == 0)
        self._members, self._tables = (np.split(one, starts[1:]) for one in (order, table[order]))
        centres = _unit(np.array([rows.sum(axis=0) for rows in self._tables]))
        self._most, self._probe = most, _finder(centres, _probes(table, most))
        self._kept = min(most, LARGEST_CELL)
        self.width = _probes(table, most) * self._kept

    def search(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each query's rows, in no order, and its products with them."""
        probed = self._probe(queries)
        rows = np.zeros((probed.size, self._kept), np.int32)
        products = np.full(rows.shape, -np.inf, np.float32)
        order = np.argsort(probed, axis=None)
        cells, starts = np.unique(probed.ravel()[order], return_index=True)
        for cell, visits in zip(cells, np.split(order, starts[1:]), strict=True):
            own = queries[visits // probed.shape[1]] @ self._tables[cell].T
            best = _leading(own, self._kept)
            rows[visits, : best.shape[1]] = self._members[cell][best]
            products[visits, : best.shape[1]] = _taken(own, best)
        shape = len(queries), -1
        best = _leading(products.reshape(shape), self._most)
        return _taken(rows.reshape(shape), best), _taken(products.reshape(shape), best)


def _finder(table: np.ndarray, most: int) -> Callable[[np.ndarray], np.ndarray]:
    """It gives each query's `most` nearest rows, in no order."""
    if not _is_small(table, most):
        cells = Cells(table, most)
        return lambda queries: cells.search(queries)[0]

    def compare(queries: np.ndarray) -> np.ndarray:
        batches = _batches(queries, COMPARED_ROWS)
        return np.vstack([_leading(some @ table.T, most) for some in batches])

    return compare


def _k_means(table: np.ndarray) -> np.ndarray:
    """The centres, which have a length of 1 too."""
    number = len(table) // CELL
    sample = table[np.random.default_rng(0).permutation(len(table))[: SAMPLED * number]]
    centres = sample[:number]
    for _ in range(ROUNDS):
        labels = np.unique(_labels(sample, centres), return_inverse=True)[1]
        members = sparse.csr_array((np.ones(len(labels), bool), (labels, np.arange(len(labels)))))
        centres = _unit(members @ sample)
    return centres


def _labels(table: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.vstack(list(_in_batches(_finder(centres, 1), table, PROBING_ROWS)))[:, 0]


def _probes(rows: np.ndarray, most: int) -> int:
    """No cell is empty, so they hold enough rows. With more columns, neighbours scatter further."""
    return max(PROBES, most, rows.shape[1] // 2)


def _is_small(rows: np.ndarray, most: int) -> bool:
    return len(rows) <= 2 * CELL * _probes(rows, most)


def _leading(products: np.ndarray, most: int) -> np.ndarray:
    most = min(most, products.shape[1])
    return np.argpartition(products, -most, axis=1)[:, -most:].copy()


def _taken(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.take_along_axis(table, columns, axis=1)


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // max(size, 1)))


def _in_batches(
    function: Callable[[np.ndarray], Result], rows: np.ndarray, size: int
) -> Iterator[Result]:
    return in_threads(function, _batches(rows, size))
