"""Find the texts that are nearly the same, by MinHash."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jaxnrt.corpus.structure import has_structure
from jaxnrt.corpus.text.tokens import BREAK, Tokens

# The Jaccard index of two texts' pairs of neighbouring words: four words in five are the same.
LEAST_OVERLAP = 0.5
BIN_BITS, BANDS, EMPTY = 5, 12, 2**32 - 1
FEWEST_TESTED = 6  # texts, to show subjects of their own
BATCH_TEXTS = 2**14


def find_originals(tokens: Tokens, is_content: np.ndarray, counts: sparse.csr_array) -> np.ndarray:
    """For each text, the first of its near-duplicates, or itself. `counts` is of texts by runs."""
    signatures, rows = _signatures(tokens, is_content), np.arange(counts.shape[0])
    # A long text of a few words has most of their pairs, and so has any other.
    tokens_of, words_of = counts @ is_content, counts.sign() @ is_content
    signatures[tokens_of - words_of > np.square(words_of, dtype=float) / 4] = EMPTY
    originals, random = rows, np.random.default_rng(0)
    for band in np.array_split(signatures, BANDS, axis=1):
        keys, order = band.min(axis=1), random.permutation(rows)
        # Each text is compared with one of its bucket, and with another in each band.
        buckets, firsts = np.unique(keys[order], return_index=True)
        others = order[firsts[np.searchsorted(buckets, keys)]]
        own = np.flatnonzero((keys != EMPTY) & (originals != originals[others]))
        ours, theirs = signatures[own], signatures[others[own]]
        filled, differing = (np.minimum(ours, theirs) != EMPTY).sum(1), (ours != theirs).sum(1)
        if not len(own := own[filled - differing >= LEAST_OVERLAP * filled]):
            continue
        ends = np.r_[rows, own], np.r_[originals, others[own]]
        graph = sparse.coo_array((np.ones(len(ends[0]), bool), ends), (len(rows),) * 2)
        groups = connected_components(graph, directed=False)[1]
        originals = np.unique(groups, return_index=True)[1][groups]
    order, sizes = np.argsort(originals, kind="stable"), np.bincount(originals)
    for size, end in np.c_[sizes, sizes.cumsum()][sizes >= FEWEST_TESTED]:
        members = order[end - size : end]
        runs, uses = np.unique((group := counts[members]).indices, return_counts=True)
        shared = runs[is_content[runs] & (uses > 1) & (uses <= size / 2)]
        # Texts with subjects of their own are no copies, however long a footer they share.
        if len(shared) > 1 and has_structure(group[:, shared]):
            originals[members] = members
    return originals.astype(np.int32)


def _signatures(tokens: Tokens, is_content: np.ndarray) -> np.ndarray:
    """By one-permutation hashing: each pair of words is hashed once, into one of a text's bins."""
    size, is_used = len(tokens.starts) - 1, is_content[tokens.numbers]
    is_used[tokens.starts[1:] - 1] = True  # the break that ends each text
    left, right = np.random.default_rng(0).integers(EMPTY, size=(2, len(is_content)), dtype="u4")
    signatures = np.full((size, 2**BIN_BITS), EMPTY, np.uint32)
    for first in range(0, size, BATCH_TEXTS):
        span = slice(tokens.starts[first], tokens.starts[min(first + BATCH_TEXTS, size)])
        words = tokens.numbers[span][is_used[span]]
        before = np.r_[BREAK, words[:-1]]
        hashes = (left[before] ^ right[words]) * np.uint32(0x9E3779B1)
        texts = first + np.cumsum(before == BREAK) - 1
        places = (texts << BIN_BITS) + (hashes >> 32 - BIN_BITS)
        values = np.where(before == words, EMPTY, hashes << BIN_BITS)  # an empty text gets none
        np.minimum.at(signatures.ravel(), places, values)
    return signatures
