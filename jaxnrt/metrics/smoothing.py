"""Let documents borrow proportions from those they are linked to."""

import numpy as np
from scipy import sparse

# A third each from the document, from one link away and from two.
EVEN_SMOOTHING = 2 / 3


def smooth(doc_topics: np.ndarray, links: sparse.csr_array, amount: float) -> np.ndarray:
    """Take `amount` of each row from the documents one and two links away, half from each.

    A document with no links keeps its row.
    """
    if amount == 0:
        return doc_topics
    near = neighbour_mean(doc_topics, links, doc_topics)
    far = neighbour_mean(near, links, near)
    return np.asarray((1 - amount) * doc_topics + amount * (near + far) / 2)


def neighbour_mean(rows: np.ndarray, links: sparse.csr_array, otherwise: np.ndarray) -> np.ndarray:
    """For each row of `links`, the mean of the `rows` that it marks, if it marks any."""
    degrees = np.diff(links.indptr)[:, None]
    return np.where(degrees > 0, links @ rows / np.maximum(degrees, 1), otherwise)


def walk_matrix(links: sparse.csr_array) -> sparse.csr_array:
    """One step along a random link. A document with no links stays where it is."""
    degrees = np.diff(links.indptr)
    stays = sparse.diags_array((degrees == 0).astype(float))
    return sparse.csr_array(links / np.maximum(degrees, 1)[:, None] + stays)
