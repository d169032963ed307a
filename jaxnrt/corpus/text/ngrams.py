"""What pairs of neighbouring words show: frequent phrases, and near-duplicate texts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jaxnrt.corpus.structure import has_structure
from jaxnrt.corpus.text.words import BREAK, Tokens

MOST_PHRASES = 20_000
_FEWEST_USES = 3
# Normalised pointwise mutual information: 0 for independent words, 1 for inseparable ones.
_LEAST_ASSOCIATION = 0.3
# A pair that is mostly seen inside a longer phrase, as "support vector" is, yields to it.
_MOSTLY = 0.75


class Phrases(NamedTuple):
    """Phrases in their commonest spelling, and their uses in each document, which may overlap."""

    names: tuple[str, ...]
    counts: sparse.csr_array  # documents by phrases

    @classmethod
    def none(cls, num_documents: int) -> Self:
        return cls((), sparse.csr_array((num_documents, 0), dtype=np.int32))

    @classmethod
    def counting(cls, names: Sequence[str], tokens: Tokens, forms: Mapping[str, str]) -> Self:
        """`forms` gives the word that a plural counts as."""
        phrases = [[forms.get(word, word) for word in name.split(" ")] for name in names]
        positions, which = tokens.renamed(forms).find(phrases)
        entries = np.ones(len(which), np.int32), (tokens.texts_at(positions), which)
        return cls(tuple(names), sparse.csr_array(entries, (len(tokens.starts) - 1, len(names))))


def find_phrases(
    tokens: Tokens, is_content: np.ndarray, forms: Mapping[str, str], fewest_texts: int
) -> list[list[tuple[str, ...]]]:
    """The spellings of each frequent phrase, commonest first. `is_content` is by run."""
    joined = tokens.renamed(forms)
    words, size = joined.numbers, len(joined.runs)
    is_usable = is_content[tokens.numbers]
    positions = np.flatnonzero(is_usable[:-1] & is_usable[1:])
    positions = positions[words[positions] != words[positions + 1]]
    keys = words[positions].astype(np.int64) * size + words[positions + 1]
    pairs = _Uses.of(positions, keys, tokens, fewest_texts)

    frequencies = np.bincount(words, minlength=size)
    total, first = frequencies[1:].sum(), pairs.first_positions()
    expected = frequencies[words[first]] / total * frequencies[words[first + 1]]
    association = np.log(pairs.uses / expected) / np.log(total / pairs.uses)
    pairs = pairs.only(association >= _LEAST_ASSOCIATION)

    # A triple is two such pairs that overlap.
    left = np.flatnonzero(np.diff(pairs.positions) == 1)
    keys = pairs.which[left] * len(pairs.uses) + pairs.which[left + 1]
    triples = _Uses.of(pairs.positions[left], keys, tokens, fewest_texts)
    left = np.searchsorted(pairs.positions, triples.first_positions())
    halves = pairs.which[np.stack([left, left + 1])]
    is_inside = triples.uses >= _MOSTLY * pairs.uses[halves]
    triples = triples.only(2 * triples.uses >= pairs.uses[halves].min(axis=0))
    pairs = pairs.only(~np.isin(np.arange(len(pairs.uses)), halves[is_inside]))

    spellings = pairs.spellings(tokens, 2) + triples.spellings(tokens, 3)
    commonest = np.argsort(-np.concatenate([pairs.uses, triples.uses]), kind="stable")
    return [spellings[phrase] for phrase in commonest[:MOST_PHRASES]]


class _Uses(NamedTuple):
    positions: np.ndarray  # in order
    which: np.ndarray  # the phrase at each position
    uses: np.ndarray  # of each phrase

    @classmethod
    def of(cls, positions: np.ndarray, keys: np.ndarray, tokens: Tokens, fewest_texts: int) -> Self:
        """Those that are frequent. Equal keys are one phrase."""
        import pandas as pd

        # Most keys are rare, and are dropped before anything that takes memory.
        ordered = np.sort(keys)
        later = ordered[_FEWEST_USES - 1 :]
        frequent = np.unique(later[later == ordered[: len(later)]])
        del ordered, later
        which = pd.Index(frequent).get_indexer(keys)  # by hashing: bisection is far slower
        positions, which = positions[which >= 0], which[which >= 0]
        entries = np.ones(len(which), bool), (tokens.texts_at(positions), which)
        in_texts = sparse.csr_array(entries, (len(tokens.starts), len(frequent)))
        uses, num_texts = (
            np.bincount(own, None, len(frequent)) for own in (which, in_texts.indices)
        )
        return cls(positions, which, uses).only(num_texts >= fewest_texts)

    def only(self, is_kept: np.ndarray) -> Self:
        at = is_kept[self.which]
        which = (np.cumsum(is_kept) - 1)[self.which[at]]
        return type(self)(self.positions[at], which, self.uses[is_kept])

    def first_positions(self) -> np.ndarray:
        first = np.zeros(len(self.uses), int)
        first[self.which[::-1]] = self.positions[::-1]
        return first

    def spellings(self, tokens: Tokens, length: int) -> list[list[tuple[str, ...]]]:
        columns = (tokens.numbers[self.positions + offset] for offset in range(length))
        spellings: list[list[tuple[str, ...]]] = [[] for _ in self.uses]
        rows = zip(*(column.data for column in (self.which, *columns)), strict=True)
        for (phrase, *numbers), _ in Counter(rows).most_common():
            spellings[phrase].append(tuple(tokens.runs[number] for number in numbers))
        return spellings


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
