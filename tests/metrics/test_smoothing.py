import tracemalloc

import numpy as np

from jaxnrt import Corpus
from jaxnrt.metrics import graph
from jaxnrt.metrics.graph import smooth


def test_rows_borrow_from_one_and_two_links_away():
    links = Corpus(np.ones((4, 1)), [(0, 1), (1, 2)]).links
    expected = [[0.7, 0.2, 0.1, 0], [0.1, 0.8, 0.1, 0], [0.1, 0.2, 0.7, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(smooth(np.eye(4), links, 0.4), expected)


def test_blocks_change_nothing_and_need_little_beyond_the_result(monkeypatch):
    random = np.random.default_rng(0)
    rows = random.dirichlet(np.ones(101), 2000)
    links = Corpus(np.ones((2000, 1)), random.integers(2000, size=(2000, 2))).links
    whole = smooth(rows, links, 0.5)
    monkeypatch.setattr(graph, "BLOCK_CELLS", 4000)
    tracemalloc.start()
    in_blocks = smooth(rows, links, 0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(in_blocks, whole)
    assert peak < 1.3 * rows.nbytes
