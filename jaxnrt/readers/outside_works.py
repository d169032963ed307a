"""Join the spellings of each work that is cited and is no document of the set."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import Works
from jaxnrt.corpus.cited_works import OutsideWorks
from jaxnrt.corpus.matching import id_key
from jaxnrt.readers.citations import Reference, first_author, letters, number

# Only a work that is cited twice can lead a theme, and names would be most of a large model.
MOST_NAMED = 20_000
_LETTERS_OF_VENUE = 17  # Web of Science cuts it short, at several lengths
_SHORTEST_TITLE = 8
_UNSHARED, _LACKING = -1, -2  # a key
# "Quill A.B., ", "Quill, A.B., " or "Quill AB, ", but not "A title, J. " before "Tides".
_NAME = (
    r"(?:[^,(]{1,50}+(?:, (?:\w\.[ -]?){1,5})?(?<=[^\W\d_a-z]\.)(?:, [JS]r\.?)?(?:, | (?=[(&]))"
    r"|[^\s,(]++(?: [^\s,(]++)?? [A-Z]{1,3}, )"
)
# The authors, any year, and the title or else the venue, which a volume would follow.
_START = re.compile(
    rf"(?:{_NAME})?+(?:&? ?({_NAME}))?+(?:&? ?{_NAME}|[Ee]t al\., )*+(?:\(\d{{4}}\w?\)[.,]? ?)?"
    r"((?:[^,(]++|,(?! )|\((?!\d{4}\)))*+)(, \d)?"
)


# What tells one work from another. Facts are only compared, so each is kept as its 64-bit hash.
# That of an empty text is 0, which stands for what a reference does not say. The venue is in place
# of a title, in Web of Science's short form, and the source is whichever of the two there is.
_FACTS = range(10)
_DOI, _SURNAME, _INITIAL, _YEAR, _VOLUME, _PAGE, _TITLE, _VENUE, _SOURCE, _COAUTHOR = _FACTS


class Key(NamedTuple):
    """What two spellings of a work may share."""

    facts: list[int]  # all must be known, but for the initial
    telling: list[int]  # those in which two works then differ


_BY_TITLE = Key([_SURNAME, _YEAR, _SOURCE], [_DOI, _VOLUME, _PAGE, _INITIAL])
_KEYS = (  # the surest first
    Key([_DOI], []),
    Key([_SURNAME, _YEAR, _VOLUME, _PAGE], [_DOI]),
    _BY_TITLE,
    # A namesake in the same journal may hold the key above.
    Key([_SURNAME, _INITIAL, _YEAR, _VENUE], _BY_TITLE.telling),
    Key([_SURNAME, _INITIAL, _YEAR, _VOLUME], [_DOI, _PAGE, _TITLE, _VENUE, _COAUTHOR]),
)


def _agree(own: Sequence[int], other: Sequence[int], key: Key) -> bool:
    """Given that they share the key."""
    telling = key.telling
    if key is _BY_TITLE and own[_TITLE]:
        # A misprint in one of the two does not outweigh a whole title.
        is_anchored = 0 != own[_VOLUME] == other[_VOLUME] or 0 != own[_PAGE] == other[_PAGE]
        telling = [_DOI] if is_anchored else [_DOI, _VOLUME, _PAGE]
    return not any(0 != own[fact] != other[fact] != 0 for fact in telling)


def _facts_of(reference: Reference) -> tuple[str | bytes, ...]:
    text, dois, (surname, initial), year, volume, page, written_venue, clauses = reference
    doi = dois[0] if dois else "" if " " in text else id_key(text).lower()
    title = venue = coauthor = b""
    if written_venue:
        venue = letters(written_venue)[:_LETTERS_OF_VENUE]
    elif clauses and (start := _START.match(text)):
        second, words, has_volume = start.groups()
        if not has_volume and len(spelled := letters(words)) >= _SHORTEST_TITLE:
            title = spelled
        if second:
            coauthor = first_author(second).surname
    return doi, surname, initial, year, volume, page, title, venue, title or venue, coauthor


def facts_of(references: Iterable[Reference]) -> np.ndarray:
    """A row for each. `hash` differs among processes, so all must come from the same `Workers`."""
    facts = chain.from_iterable(map(_facts_of, references))
    return np.fromiter(map(hash, facts), np.int64).reshape(-1, len(_FACTS))


def facts_of_documents(works: Works | None) -> np.ndarray:
    facts = np.zeros((len(works.title) if works else 0, len(_FACTS)), np.int64)
    if works:
        authors, titles = list(map(first_author, works.authors)), list(map(letters, works.title))
        columns: dict[int, Iterable[str | bytes]] = {
            _DOI: map(str.lower, works.doi),
            _SURNAME: (author.surname for author in authors),
            _INITIAL: (author.initial for author in authors),
            _YEAR: works.year,
            _VOLUME: map(number, works.volume),
            _PAGE: map(number, works.page),
            _TITLE: titles,
            _SOURCE: titles,
        }
        for fact, column in columns.items():
            facts[:, fact] = list(map(hash, column))
    return facts


class Spellings(NamedTuple):
    """The references that match no document."""

    texts: list[str]  # each once
    facts: np.ndarray  # of each text
    entries: np.ndarray  # (citing row, place in `texts`), for each reference

    def followed_by(self, other: "Spellings") -> "Spellings":
        """The entries of a text that both have go to the first."""
        if not self.texts:
            return other
        known = dict(zip(self.texts, count()))
        places = np.fromiter(map(known.get, other.texts, count(len(known))), np.int32)
        moved = np.column_stack([other.entries[:, 0], places[other.entries[:, 1]]])
        facts = np.vstack([self.facts, other.facts])
        return Spellings(self.texts + other.texts, facts, np.vstack([self.entries, moved]))

    def joined(self, documents: np.ndarray, size: int) -> OutsideWorks | None:
        """Of `size` documents, given their facts.

        A reference too vague to cite one of the documents may still be its.
        """
        texts, facts, (sources, spellings) = self.texts, self.facts, self.entries.T
        if not texts:
            return None
        uses = np.bincount(spellings, minlength=len(texts))
        works = _works_of(facts, uses, documents)
        is_outside = works[spellings] >= 0
        ends = sources[is_outside], works[spellings[is_outside]]
        cited = sparse.csr_array((np.ones(len(ends[0]), bool), ends), (size, len(texts)))
        totals = np.bincount(cited.indices, minlength=len(texts))
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        best = np.lexsort((-uses, facts[:, _TITLE] == 0, works))
        named = order[totals[order] > 1][:MOST_NAMED]
        names = [texts[at] for at in best[np.searchsorted(works[best], named)].tolist()]
        return OutsideWorks(cited[:, order].sorted_indices().astype(np.int32), names)


def _works_of(spellings: np.ndarray, uses: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """From the facts of each spelling, the number of one that spells the same work, or -1.

    The documents come first, and then full and frequent spellings. Each joins the first that it
    agrees with, so a vague reference never joins two works into one.
    """
    facts, size = np.vstack([documents, spellings]), len(documents)
    groups = np.column_stack([_groups(facts, key) for key in _KEYS])
    fullness = 2 * (groups != _LACKING).sum(axis=1) + (facts[:, _TITLE] != 0)
    order = np.r_[:size, size + np.lexsort((-uses, -fullness[size:]))]
    order = order[groups.max(axis=1)[order] >= 0]  # most share no key

    works = np.arange(len(facts))
    first_with: list[dict[int, int]] = [{} for _ in _KEYS]
    for at, own_groups in zip(order.tolist(), groups[order].tolist(), strict=True):
        work = at
        for key, group, first in zip(_KEYS, own_groups, first_with, strict=True):
            if group in first and _agree(facts[at].tolist(), facts[first[group]].tolist(), key):
                work = works[at] = first[group]
                facts[work] = np.where(facts[work], facts[work], facts[at])
                break
        for group, first in zip(own_groups, first_with, strict=True):
            if group >= 0:
                first.setdefault(group, work)
    return np.maximum(works[size:] - size, -1)


def _groups(facts: np.ndarray, key: Key) -> np.ndarray:
    """A number that the rows with the same key share."""
    import pandas as pd

    has_key = np.all([facts[:, fact] != 0 for fact in key.facts if fact != _INITIAL], axis=0)
    table = pd.DataFrame(facts[np.ix_(has_key, key.facts)])
    numbers, _ = pd.factorize(pd.util.hash_pandas_object(table, index=False))
    groups = np.full(len(facts), _LACKING, np.int32)
    groups[has_key] = np.where(np.bincount(numbers)[numbers] > 1, numbers, _UNSHARED)
    return groups
