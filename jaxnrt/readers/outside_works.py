"""Join the spellings of each work that is cited and is no document of the set."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import Works, find_doi
from jaxnrt.corpus.cited_works import OutsideWorks
from jaxnrt.corpus.matching import id_key
from jaxnrt.readers.citations import first_author, letters, number, parse_reference

# Only a work that is cited twice can lead a theme, and names would be most of a large model.
MOST_NAMED = 20_000
_LETTERS_OF_VENUE = 17  # Web of Science cuts it short, at several lengths
_SHORTEST_TITLE = 8
_BY_DOI, _BY_PAGE, _BY_TITLE, _BY_VOLUME = range(4)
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


class Facts(NamedTuple):
    """What tells one work from another, empty where a reference does not say."""

    doi: str
    surname: bytes
    initial: bytes
    year: str
    volume: str
    page: str
    title: bytes = b""
    venue: bytes = b""  # in place of a title, in Web of Science's short form
    coauthor: bytes = b""

    def keys(self) -> Iterator[tuple[object, ...]]:
        """What two spellings of the work may share, each after its kind, the surest first."""
        doi, surname, initial, year, volume, page, title, venue, _ = self
        if doi:
            yield _BY_DOI, doi
        if surname and year:
            if volume and page:
                yield _BY_PAGE, surname, year, volume, page
            if title or venue:
                yield _BY_TITLE, surname, year, title or venue
            if venue:  # a namesake in the same journal may hold the key above
                yield _BY_TITLE, surname, initial, year, venue
            if volume:
                yield _BY_VOLUME, surname, initial, year, volume

    def agrees(self, other: "Facts", kind: object) -> bool:
        """Given that they share a key of this kind."""
        telling = ["doi"]
        if kind == _BY_TITLE:  # a misprint in one of the two does not outweigh a whole title
            is_anchored = self.title and any(
                getattr(self, fact) == getattr(other, fact) != "" for fact in ("volume", "page")
            )
            telling += [] if is_anchored else ["volume", "page"]
            telling += [] if self.title else ["initial"]
        elif kind == _BY_VOLUME:
            telling += ["page", "title", "venue", "coauthor"]
        pairs = ((getattr(self, fact), getattr(other, fact)) for fact in telling)
        return kind == _BY_DOI or not any(own and theirs and own != theirs for own, theirs in pairs)


def _facts_of(text: str) -> Facts:
    if " " not in text:
        return Facts((find_doi(text) or id_key(text)).lower(), b"", b"", "", "", "")
    cited = parse_reference(text)
    facts = find_doi(text).lower(), *cited.author, cited.year, cited.volume, cited.page
    if not cited.clauses:
        return Facts(*facts, venue=letters(cited.venue)[:_LETTERS_OF_VENUE])
    start = _START.match(text)
    coauthor, title, volume = start.groups("") if start else ("", "", "")
    spelled = b"" if volume else letters(title)
    return Facts(
        *facts,
        title=spelled if len(spelled) >= _SHORTEST_TITLE else b"",
        coauthor=first_author(coauthor).surname if coauthor else b"",
    )


class OutsideReferences:
    """Collects the references that match no document."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._entries = array("i")

    def add(self, source: int, text: str) -> None:
        self._entries.extend((source, self._numbers.setdefault(text, len(self._numbers))))

    def joined(self, documents: Works | None, size: int) -> OutsideWorks | None:
        """Of `size` documents. A reference too vague to cite one of them may still be its."""
        if not self._numbers:
            return None
        texts, (sources, spellings) = list(self._numbers), np.reshape(self._entries, (-1, 2)).T
        uses = np.bincount(spellings)
        works, has_title = _works_of(texts, uses, _facts_of_documents(documents))
        is_outside = works[spellings] >= 0
        entries = sources[is_outside], works[spellings[is_outside]]
        cited = sparse.csr_array((np.ones(len(entries[0]), bool), entries), (size, len(texts)))
        totals = np.bincount(cited.indices, minlength=len(texts))
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        best = np.lexsort((-uses, ~has_title, works))
        named = order[totals[order] > 1][:MOST_NAMED]
        names = [texts[at] for at in best[np.searchsorted(works[best], named)].tolist()]
        return OutsideWorks(cited[:, order].sorted_indices().astype(np.int32), names)


def _facts_of_documents(works: Works | None) -> list[Facts]:
    rows = zip(*works, strict=True) if works else ()
    return [
        Facts(
            doi.lower(), *first_author(authors), year, number(volume), number(page), letters(title)
        )
        for title, year, authors, _, doi, volume, page, *_ in rows
    ]


def _works_of(
    texts: Sequence[str], uses: np.ndarray, documents: list[Facts]
) -> tuple[np.ndarray, np.ndarray]:
    """For each text, the number of one that spells the same work or -1; and whether it has a title.

    Full and frequent spellings come first, and each of the others joins the first that it agrees
    with. So a vague reference never joins two works into one.
    """
    # Most texts share no key, and hashes show that in a tenth of the memory.
    hashes, owners, fullness = array("q"), array("i"), array("b")
    for at, facts in enumerate(chain(documents, map(_facts_of, texts)), -len(documents)):
        own = list(map(hash, facts.keys()))
        hashes.extend(own)
        owners.extend([at] * len(own))
        fullness.append(2 * len(own) + bool(facts.title))
    _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    shared = np.unique(np.asarray(owners)[sizes[groups] > 1])
    full = np.asarray(fullness)[len(documents) :]
    later = shared[shared >= 0]
    later = later[np.lexsort((-uses[later], -full[later]))]

    works, known = np.arange(len(texts)), dict[int, Facts]()
    first_with: dict[tuple[object, ...], int] = {}
    for at in [*shared[shared < 0].tolist(), *later.tolist()]:
        facts = documents[at] if at < 0 else _facts_of(texts[at])
        keys = list(facts.keys())
        alike = ((first_with[key], key[0]) for key in keys if key in first_with)
        work = next((one for one, kind in alike if facts.agrees(known[one], kind)), at)
        both = zip(known.get(work, facts), facts, strict=True)
        known[work] = Facts._make(earlier or own for earlier, own in both)
        for key in keys:
            first_with.setdefault(key, work)
        if at >= 0:
            works[at] = max(work, -1)
    return works, full % 2 == 1
