"""All that a corpus cites: its own documents, and the works outside it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class OutsideWorks(NamedTuple):
    """The works that references name and that are no documents, the most cited first."""

    cited: sparse.csr_array  # (documents, works), of 0 and 1
    names: list[str]  # of the first works, each as its references most often spell it

    def only(self, is_kept: np.ndarray) -> "OutsideWorks":
        return self._replace(cited=self.cited[is_kept])


def cited_works(links: np.ndarray, outside: sparse.csr_array) -> sparse.csr_array:
    """(documents, works), of 0 and 1. The first columns are the documents, and the rest outside."""
    inside = sparse.csr_array((np.ones(len(links), np.int32), links.T), (outside.shape[0],) * 2)
    return sparse.csr_array(sparse.hstack([inside, outside]))
