import numpy as np

from jaxnrt import Corpus
from jaxnrt.metrics.smoothing import smooth


def test_rows_borrow_from_one_and_two_links_away():
    links = Corpus(np.ones((4, 1)), [(0, 1), (1, 2)]).links
    expected = [[0.7, 0.2, 0.1, 0], [0.1, 0.8, 0.1, 0], [0.1, 0.2, 0.7, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(smooth(np.eye(4), links, 0.4), expected)
