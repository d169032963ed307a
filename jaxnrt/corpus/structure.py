"""Whether documents have subjects in common at all, by a permutation test."""

import numpy as np
from scipy import sparse

# Real text passes on the first sample. Only weak subjects need the others.
SAMPLE_SIZES = 256, 1024, 4096
SHUFFLES, FEWEST_SHUFFLES = 499, 16


def has_structure(counts: sparse.csr_array, rows: np.ndarray | None = None) -> bool:
    """Whether pairs of words share documents, or these `rows`, more than in shuffled tokens.

    Texts drawn from one distribution of words pass about once in 500 for each sample.
    """
    random = np.random.default_rng(0)
    rows = np.arange(counts.shape[0]) if rows is None else rows
    rows = random.permutation(rows[np.diff(counts.indptr)[rows] > 0])
    sizes = sorted({min(size, len(rows)) for size in SAMPLE_SIZES})
    return any(_beats_shuffles(counts[np.sort(rows[:size])], random) for size in sizes)


def _beats_shuffles(counts: sparse.csr_array, random: np.random.Generator) -> bool:
    counts = counts[:, np.flatnonzero(counts.sum(axis=0) > 1)]
    counts = counts[np.flatnonzero(np.diff(counts.indptr))]
    if counts.shape[0] < 3 or counts.shape[1] < 2:
        return False
    lengths, words = counts.sum(axis=1), np.repeat(counts.indices, counts.data)
    docs, ones = np.repeat(np.arange(len(lengths)), lengths), np.ones(len(words))
    observed, scores = _quadrilaterals(counts), list[float]()
    while len(scores) < SHUFFLES:
        shuffled = sparse.csr_array((ones, (docs, random.permutation(words))), counts.shape)
        scores.append(_quadrilaterals(shuffled))
        if scores[-1] >= observed:
            return False
        # Far above the shuffles so far, the others are needless: 12 standard deviations after 16.
        margin = (4 + 128 / len(scores)) * np.std(scores)
        if len(scores) >= FEWEST_SHUFFLES and observed > np.mean(scores) + margin:
            break
    return True


def _quadrilaterals(counts: sparse.csr_array) -> float:
    """The products of Pearson's residuals over two documents and two words, summed to a z-score.

    It is a signed quadrilateral. Unlike chi-squared, it does not grow when a document merely
    repeats its own words.
    """
    places = counts.indices, counts.indptr
    counts = sparse.csr_array((1 + np.log(counts.data, dtype=np.float32), *places), counts.shape)
    by_doc, by_word = np.sqrt(counts.sum(axis=1)), np.sqrt(counts.sum(axis=0) / counts.sum())
    # The residuals are `scaled` less an outer product, and their squares `squared` plus one.
    expected = np.repeat(by_doc, np.diff(counts.indptr)) * by_word[counts.indices]
    values = counts.data / expected
    scaled = sparse.csr_array((values, *places), counts.shape)
    squared = sparse.csr_array((values * (values - 2 * expected), *places), counts.shape)
    products = (scaled @ scaled.T).toarray() - np.outer(by_doc, by_doc)
    cross = np.outer(squared @ by_word**2 + by_doc**2 * (by_word**4).sum() / 2, by_doc**2)
    variances = (squared @ squared.T).toarray() + cross + cross.T
    norms = np.sqrt(np.maximum(products.diagonal(), 1e-9))
    scale = 1 / np.outer(norms, norms)
    np.fill_diagonal(scale, 0)
    cosines, variances = products * scale, variances * scale**2
    # Residuals sum to zero over the documents, which alone would make them look opposed.
    size = len(norms)
    means = cosines.sum(axis=1) / (size - 2)
    centred = (cosines - means - means[:, None] + means.sum() / (size - 1)) * (scale > 0)
    excess = np.square(centred).sum(dtype=float) - variances.sum(dtype=float)
    return float(excess / (2 * np.linalg.norm(variances) + 1e-12))
