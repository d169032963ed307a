"""Bibliographic coupling (Kessler, 1963): documents that cite the same works are alike."""

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.metrics.tfidf import idf, tfidf
from jaxnrt.utils.arrays import largest

# A document meets at most this many others, through its least cited works first. A work that
# thousands cite says little, and would cost the square of their number.
MOST_MET = 2000
ROWS_AT_ONCE = 1000


def with_shared_references(corpus: Corpus, most: int) -> sparse.csr_array:
    """Its links, and a tie from each document to the `most` that cite the most like it outside."""
    if not (most and corpus.details.outside):
        return corpus.links
    nearest = most_coupled(corpus.details.outside.cited, most)
    return sparse.csr_array(corpus.links + nearest + nearest.T > 0, dtype=corpus.links.dtype)


def most_coupled(cited: sparse.csr_array, most: int) -> sparse.csr_array:
    """Each row has the cosines of the `most` other documents with the most similar references.

    `cited` has 0 and 1 for (documents, works). Works are weighted by IDF. A document that shares
    none has an empty row, and the table is not symmetric. Time and memory are linear.
    """
    weighted = tfidf(cited, idf(cited))
    by_work, telling = sparse.csr_array(weighted.T), _least_cited(weighted)
    targets, cosines = [], []
    for first in range(0, cited.shape[0], ROWS_AT_ONCE):
        met = telling[first : first + ROWS_AT_ONCE] @ by_work
        met.sort_indices()  # so that ties go to the earlier document
        for row, span in enumerate(zip(met.indptr[:-1], met.indptr[1:], strict=True), first):
            others, values = met.indices[slice(*span)], met.data[slice(*span)]
            others, values = others[others != row], values[others != row]
            best = np.sort(largest(values, most)) if len(values) > most else slice(None)
            targets.append(others[best])
            cosines.append(values[best])
    ends = np.cumsum([0, *map(len, targets)])
    shape = (cited.shape[0],) * 2
    return sparse.csr_array((np.concatenate(cosines), np.concatenate(targets), ends), shape)


def _least_cited(weighted: sparse.csr_array) -> sparse.csr_array:
    """The entries of each row through which it meets at most `MOST_MET` others."""
    sizes = np.diff(weighted.indptr)
    others = np.bincount(weighted.indices)[weighted.indices] - 1
    order = np.lexsort((others, np.repeat(np.arange(len(sizes)), sizes)))
    totals = np.append(0, np.cumsum(others[order]))
    met = totals[1:] - np.repeat(totals[weighted.indptr[:-1]], sizes)
    kept = weighted.copy()
    kept.data[order[met > MOST_MET]] = 0
    kept.eliminate_zeros()
    return kept
