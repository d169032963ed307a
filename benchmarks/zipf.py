"""A corpus of any size with Zipf's words and power-law links, made in seconds."""

import numpy as np
from scipy import sparse

from jaxnrt import Corpus

DEGREE_EXPONENT = 2.5
TABLE_SIZE = 2**24
# Documents, words, tokens and links.
CORA_SIZES, LARGE_SIZES = (2708, 1433, 49_216, 5278), (10**6, 50_000, 10**8, 5 * 10**6)


def zipf_corpus(num_documents: int, num_words: int, num_tokens: int, num_links: int) -> Corpus:
    """Words and links are independent, so the corpus is for timing and has no topics to find."""
    random = np.random.default_rng(0)
    counts = _counts(random, num_documents, num_words, num_tokens)
    return Corpus(counts, _links(random, num_documents, num_links))


def _counts(
    random: np.random.Generator, num_documents: int, num_words: int, num_tokens: int
) -> sparse.csr_array:
    lengths = random.multinomial(num_tokens, random.dirichlet(np.full(num_documents, 4.0)))
    words = _power_law(random, num_words, 1.0, num_tokens)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    ones = np.ones(num_tokens, np.int32)
    return sparse.csr_array((ones, words, starts), (num_documents, num_words))


def _links(random: np.random.Generator, num_documents: int, wanted: int) -> np.ndarray:
    """Each end falls on a document in proportion to its expected degree (Chung and Lu, 2002)."""
    ends = _power_law(random, num_documents, 1 / (DEGREE_EXPONENT - 1), 2 * (wanted * 5 // 4))
    low, high = np.sort(ends.reshape(2, -1), axis=0).astype(np.int64)
    pairs = np.sort((low * num_documents + high)[low != high])
    distinct = pairs[np.diff(pairs, prepend=-1) > 0]
    return np.column_stack(np.divmod(random.permutation(distinct)[:wanted], num_documents))


def _power_law(random: np.random.Generator, size: int, exponent: float, draws: int) -> np.ndarray:
    """Draws from `size` shuffled items, with chances in proportion to rank^-exponent."""
    running = np.cumsum(np.arange(1, size + 1) ** -exponent)
    # Looking up a table is several times faster than searching the running sums.
    places = np.diff(np.round(running / running[-1] * TABLE_SIZE), prepend=0).astype(int)
    table = np.repeat(random.permutation(size).astype(np.int32), places)
    return table[random.integers(TABLE_SIZE, size=draws, dtype=np.int32)]
