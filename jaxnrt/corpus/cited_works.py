"""All that a corpus cites: its own documents, and the works outside it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    from jaxnrt.corpus.corpus import Corpus


class OutsideWorks(NamedTuple):
    """The works that references name and that are no documents, the most cited first."""

    cited: sparse.csr_array  # (documents, works), of 0 and 1
    names: list[str]  # of the first works, each as its references most often spell it

    def only(self, is_kept: np.ndarray) -> "OutsideWorks":
        return self._replace(cited=self.cited[is_kept])


def cited_works(corpus: "Corpus") -> sparse.csr_array:
    """(documents, works), of 0 and 1. The first columns are the documents, and the rest outside."""
    links, size = corpus.directed_links, len(corpus)
    inside = sparse.csr_array((np.ones(len(links), np.int32), links.T), (size, size))
    outside = corpus.details.outside
    return sparse.csr_array(sparse.hstack([inside, outside.cited])) if outside else inside
