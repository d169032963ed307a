"""Let documents borrow proportions from those they are linked to."""

import numpy as np
from scipy import sparse


def smooth(doc_topics: np.ndarray, links: sparse.csr_array, amount: float) -> np.ndarray:
    """Take `amount` of each row from the documents one and two links away, half from each.

    A document with no links keeps its row.
    """
    if amount == 0:
        return doc_topics
    degrees = np.diff(links.indptr)[:, None]

    def neighbour_mean(rows: np.ndarray) -> np.ndarray:
        return np.where(degrees > 0, links @ rows / np.maximum(degrees, 1), rows)

    near = neighbour_mean(doc_topics)
    return np.asarray((1 - amount) * doc_topics + amount * (near + neighbour_mean(near)) / 2)
