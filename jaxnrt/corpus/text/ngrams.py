"""What pairs of neighbouring words show: frequent phrases, and near-duplicate texts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jaxnrt.corpus.structure import has_structure
from jaxnrt.corpus.text.tokens import BREAK, PhraseTree, Tokens, numbered
from jaxnrt.utils.arrays import occurrences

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
        tree = PhraseTree(phrases, map(forms.get, tokens.runs, tokens.runs))
        counts = tokens.in_batches(lambda batch: batch.tally(*tree.find(batch.numbers), len(names)))
        return cls(tuple(names), sparse.vstack(counts, "csr"))


def find_phrases(
    tokens: Tokens, is_content: np.ndarray, forms: Mapping[str, str], fewest_texts: int
) -> list[list[tuple[str, ...]]]:
    """The spellings of each frequent phrase, commonest first. `is_content` is by run."""
    pairs = _associated_pairs(tokens, is_content, forms).in_texts(tokens, fewest_texts)

    # A triple is two such pairs that overlap.
    left = np.flatnonzero(np.diff(pairs.positions) == 1)
    keys = pairs.which[left] * len(pairs.uses) + pairs.which[left + 1]
    frequent, uses = _frequent(keys.copy())
    found, which = _look_up(frequent, keys)
    triples = _Uses(pairs.positions[left[found]], which, uses).in_texts(tokens, fewest_texts)
    left = np.searchsorted(pairs.positions, triples.first_positions())
    halves = pairs.which[np.stack([left, left + 1])]
    is_inside = triples.uses >= _MOSTLY * pairs.uses[halves]
    triples = triples.only(2 * triples.uses >= pairs.uses[halves].min(axis=0))
    pairs = pairs.only(~np.isin(np.arange(len(pairs.uses)), halves[is_inside]))

    uses = np.concatenate([pairs.uses, triples.uses])
    commonest = np.argsort(-uses, kind="stable")[:MOST_PHRASES]
    is_kept = np.isin(np.arange(len(uses)), commonest)
    spellings = pairs.only(is_kept[: len(pairs.uses)]).spellings(tokens, 2)
    spellings += triples.only(is_kept[len(pairs.uses) :]).spellings(tokens, 3)
    return [spellings[phrase] for phrase in (np.cumsum(is_kept) - 1)[commonest].tolist()]


def _associated_pairs(tokens: Tokens, is_content: np.ndarray, forms: Mapping[str, str]) -> "_Uses":
    """The frequent pairs of neighbouring content words that chance does not explain."""
    word_of, words = numbered(list(map(forms.get, tokens.runs, tokens.runs)))
    size, content_word_of = len(words), np.where(is_content, word_of, BREAK)

    def neighbours(batch: Tokens) -> tuple[np.ndarray, np.ndarray]:
        own = content_word_of.take(batch.numbers)
        first, second = own[:-1], own[1:]
        at = np.flatnonzero((first != BREAK) & (second != BREAK) & (first != second))
        return at, first[at].astype(np.int64) * size + second[at]

    frequent, uses = _frequent(np.concatenate(tokens.in_batches(lambda one: neighbours(one)[1])))
    frequencies = np.bincount(word_of, occurrences(tokens.numbers, len(word_of)))
    total = frequencies[1:].sum()
    expected = frequencies[frequent // size] / total * frequencies[frequent % size]
    is_associated = np.log(uses / expected) / np.log(total / uses) >= _LEAST_ASSOCIATION
    wanted = frequent[is_associated]

    def find(batch: Tokens) -> tuple[np.ndarray, np.ndarray, int]:
        positions, keys = neighbours(batch)
        found, which = _look_up(wanted, keys)
        return positions[found], which, len(batch.numbers)

    positions, which, lengths = zip(*tokens.in_batches(find), strict=True)
    positions = tuple(map(np.add, positions, np.cumsum([0, *lengths])))
    return _Uses(np.concatenate(positions), np.concatenate(which), uses[is_associated])


def _frequent(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In order, with their uses. To save memory, `keys` is sorted in place."""
    keys.sort()
    later = keys[_FEWEST_USES - 1 :]
    frequent, uses = np.unique(later[later == keys[: len(later)]], return_counts=True)
    return frequent, uses + _FEWEST_USES - 1


def _look_up(wanted: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where `keys` has a wanted one, and which. By hashing: bisection is far slower."""
    import pandas as pd

    which = pd.Index(wanted).get_indexer(keys)
    found = np.flatnonzero(which >= 0)
    return found, which[found]


class _Uses(NamedTuple):
    positions: np.ndarray  # in order
    which: np.ndarray  # the phrase at each position
    uses: np.ndarray  # of each phrase

    def in_texts(self, tokens: Tokens, fewest: int) -> Self:
        """The phrases that are in so many texts."""
        counts = tokens.tally(self.positions, self.which, len(self.uses))
        return self.only(np.bincount(counts.indices, minlength=len(self.uses)) >= fewest)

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
            following = tokens.numbers[offset:][self.positions]
            which = pd.factorize(which * len(tokens.runs) + following)[0]
        spelled = _Uses(self.positions, which, np.bincount(which))
        firsts = spelled.first_positions()[np.argsort(-spelled.uses, kind="stable")]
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
