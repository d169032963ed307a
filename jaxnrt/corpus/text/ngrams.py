"""What pairs of neighbouring words show: frequent phrases, and near-duplicate texts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jaxnrt.corpus.structure import has_structure
from jaxnrt.corpus.text.tokens import BREAK, PhraseTree, Tokens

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
    def counting(cls, names: Sequence[str], joined: Tokens, forms: Mapping[str, str]) -> Self:
        """`forms` gives the word that a plural counts as, and `joined` is renamed by it."""
        phrases = [[forms.get(word, word) for word in name.split(" ")] for name in names]
        tree = PhraseTree(phrases, joined.runs)
        counts = joined.in_batches(lambda batch: batch.tally(*tree.find(batch.numbers), len(names)))
        return cls(tuple(names), sparse.vstack(counts, "csr"))


def find_phrases(
    tokens: Tokens, joined: Tokens, is_content: np.ndarray, fewest_texts: int
) -> list[list[tuple[str, ...]]]:
    """The spellings of each frequent phrase, commonest first.

    `joined` has the forms of a word as one run, and `is_content` is by run of `tokens`.
    """
    words, size = joined.numbers, len(joined.runs)
    is_usable = is_content[tokens.numbers]
    positions = np.flatnonzero(is_usable[:-1] & is_usable[1:] & (words[:-1] != words[1:]))
    keys = words[positions].astype(np.int64) * size + words[1:][positions]
    frequent, uses = _frequent(keys)
    frequencies = np.bincount(words, minlength=size)
    total = frequencies[1:].sum()
    expected = frequencies[frequent // size] / total * frequencies[frequent % size]
    association = np.log(uses / expected) / np.log(total / uses)
    pairs = _Uses.of(
        positions, keys, frequent[association >= _LEAST_ASSOCIATION], tokens, fewest_texts
    )

    # A triple is two such pairs that overlap.
    left = np.flatnonzero(np.diff(pairs.positions) == 1)
    keys = pairs.which[left] * len(pairs.uses) + pairs.which[left + 1]
    triples = _Uses.of(pairs.positions[left], keys, _frequent(keys)[0], tokens, fewest_texts)
    left = np.searchsorted(pairs.positions, triples.first_positions())
    halves = pairs.which[np.stack([left, left + 1])]
    is_inside = triples.uses >= _MOSTLY * pairs.uses[halves]
    triples = triples.only(2 * triples.uses >= pairs.uses[halves].min(axis=0))
    pairs = pairs.only(~np.isin(np.arange(len(pairs.uses)), halves[is_inside]))

    commonest = np.argsort(-np.concatenate([pairs.uses, triples.uses]), kind="stable")[
        :MOST_PHRASES
    ]
    is_kept = np.isin(np.arange(len(pairs.uses) + len(triples.uses)), commonest)
    spellings = pairs.only(is_kept[: len(pairs.uses)]).spellings(tokens, 2)
    spellings += triples.only(is_kept[len(pairs.uses) :]).spellings(tokens, 3)
    return [spellings[phrase] for phrase in (np.cumsum(is_kept) - 1)[commonest]]


def _frequent(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In order, with their uses. Most keys are rare, and go before anything that takes memory."""
    ordered = np.sort(keys)
    later = ordered[_FEWEST_USES - 1 :]
    frequent, uses = np.unique(later[later == ordered[: len(later)]], return_counts=True)
    return frequent, uses + _FEWEST_USES - 1


class _Uses(NamedTuple):
    positions: np.ndarray  # in order
    which: np.ndarray  # the phrase at each position
    uses: np.ndarray  # of each phrase

    @classmethod
    def of(
        cls,
        positions: np.ndarray,
        keys: np.ndarray,
        wanted: np.ndarray,
        tokens: Tokens,
        fewest_texts: int,
    ) -> Self:
        """Those of the `wanted` keys that are in enough texts. Equal keys are one phrase."""
        import pandas as pd

        which = pd.Index(wanted).get_indexer(keys)  # by hashing: bisection is far slower
        found = np.flatnonzero(which >= 0)
        positions, which = positions[found], which[found]
        in_texts = tokens.tally(positions, which, len(wanted))
        uses, num_texts = (np.bincount(own, None, len(wanted)) for own in (which, in_texts.indices))
        return cls(positions, which, uses).only(num_texts >= fewest_texts)

    def only(self, is_kept: np.ndarray) -> Self:
        at = np.flatnonzero(is_kept[self.which])
        which = (np.cumsum(is_kept) - 1)[self.which[at]]
        return type(self)(self.positions[at], which, self.uses[is_kept])

    def first_positions(self) -> np.ndarray:
        first = np.zeros(len(self.uses), int)
        first[self.which[::-1]] = self.positions[::-1]
        return first

    def spellings(self, tokens: Tokens, length: int) -> list[list[tuple[str, ...]]]:
        """Of each phrase, commonest first, and then in order of appearance."""
        import pandas as pd

        which = tokens.numbers[self.positions].astype(np.int64)
        for offset in range(1, length):
            which = pd.factorize(
                which * len(tokens.runs) + tokens.numbers[offset:][self.positions]
            )[0]
        uses = np.bincount(which)
        firsts = _Uses(self.positions, which, uses).first_positions()[
            np.argsort(-uses, kind="stable")
        ]
        phrases = self.which[np.searchsorted(self.positions, firsts)].tolist()
        columns = (
            map(tokens.runs.__getitem__, tokens.numbers[firsts + offset].tolist())
            for offset in range(length)
        )
        spellings: list[list[tuple[str, ...]]] = [[] for _ in self.uses]
        for phrase, spelling in zip(phrases, zip(*columns, strict=True), strict=True):
            spellings[phrase].append(spelling)
        return spellings


# The Jaccard index of two texts' pairs of neighbouring words: four words in five are the same.
LEAST_OVERLAP = 0.5
BIN_BITS, BANDS, EMPTY = 5, 12, 2**32 - 1
FEWEST_TESTED = 6  # texts, to show subjects of their own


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
    left, right = np.random.default_rng(0).integers(EMPTY, size=(2, len(is_content)), dtype="u4")

    def of_batch(batch: Tokens) -> np.ndarray:
        is_used = is_content.take(batch.numbers)
        is_used[batch.starts[1:] - 1] = True  # the break that ends each text
        words = batch.numbers[np.flatnonzero(is_used)]
        before = np.r_[BREAK, words[:-1]]
        hashes = (left.take(before) ^ right.take(words)) * np.uint32(0x9E3779B1)
        texts = np.cumsum(before == BREAK) - 1
        places = (texts << BIN_BITS) + (hashes >> 32 - BIN_BITS)
        values = np.where(before == words, EMPTY, hashes << BIN_BITS)  # an empty text gets none
        signatures = np.full((len(batch.starts) - 1, 2**BIN_BITS), EMPTY, np.uint32)
        np.minimum.at(signatures.ravel(), places, values)
        return signatures

    return np.concatenate(tokens.in_batches(of_batch))
