"""Turn links that name documents into row numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from jaxnrt.corpus.bibliography import DOI_PREFIX
from jaxnrt.corpus.names import as_name
from jaxnrt.corpus.notices import Notice, warn_dropped
from jaxnrt.utils.wording import counted, examples, quoted

# All of such an id counts, with any punctuation that would end a DOI in a sentence.
_DOI_AS_ID = re.compile(rf"(?i)(?:https?://(?:dx\.)?doi\.org/|doi:\s*)?({DOI_PREFIX}.+)")
_PRINTED_FLOAT = re.compile(r"^(\d{1,15})\.0$")  # a gap makes pandas write the id 2 as 2.0

# Many links may leave the corpus, so a low share alone is no mistake:
# the matches must also be too few to link the documents.
_FEW_OF_THE_LINKS = 0.05
_FEW_PER_DOCUMENT = 0.5


def id_key(name: str) -> str:
    """What the spellings of one id share: accents composed, and DOIs bare and in lower case."""
    name = unicodedata.normalize("NFC", name.strip())
    doi = _DOI_AS_ID.fullmatch(name)
    return doi[1].lower() if doi else name


class IdIndex:
    """Finds a document's row from any spelling of its id."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = ids
        keys = list(map(self._key, ids))
        uses = Counter(keys)
        self._rows = {key: row for row, key in enumerate(keys) if uses[key] == 1}
        self._rows.update((name, row) for row, name in enumerate(ids))

    def row(self, name: str) -> int:
        """The row, or -1 for an unknown id."""
        row = self._rows.get(name)
        return self._rows.get(self._key(name), -1) if row is None else row

    def __contains__(self, name: str) -> bool:
        return self.row(name) >= 0

    @staticmethod
    def _key(name: str) -> str:
        key = id_key(name)
        return _PRINTED_FLOAT.sub(r"\1", key) if key.endswith(".0") else key


def as_id_pairs(links: Any) -> list[tuple[str, str]]:
    """Pairs of ids from any collection of pairs, or a table of two columns."""
    requirement = "links must be (source, target) pairs of ids"
    if hasattr(links, "itertuples"):
        links = links.itertuples(index=False)
    if isinstance(links, str) or not isinstance(links, Iterable):
        raise ValueError(f"{requirement}, not {quoted(links)}; for files use read")
    pairs = []
    for link in links:
        ends = list(link) if isinstance(link, Iterable) and not isinstance(link, str) else []
        if len(ends) != 2:
            raise ValueError(f"{requirement}, but one is {quoted(link)}")
        pairs.append((as_name(ends[0]), as_name(ends[1])))
    return pairs


def match_links(
    pairs: Sequence[tuple[str, str]], index: IdIndex, *, are_references: bool = False
) -> tuple[np.ndarray, list[str]]:
    """Row pairs for the links whose ends are both known, and a notice of the others.

    References may all leave the corpus. Other links that nearly all miss are an error.
    """
    names = [name for pair in pairs for name in pair]
    rows = np.fromiter(map(index.row, names), np.int64, len(names))
    unknown = list(dict.fromkeys(names[position] for position in np.flatnonzero(rows < 0)))
    matched = rows.reshape(-1, 2)[(rows.reshape(-1, 2) >= 0).all(axis=1)]
    if not unknown:
        return matched, []
    _check_numbering(set(names), index.ids)
    details = examples(unknown)
    if len(matched) < min(_FEW_OF_THE_LINKS * len(pairs), _FEW_PER_DOCUMENT * len(index.ids)):
        remedy = "spell them alike, or choose other ids with id_column= (--id-column)"
        ids = f"ids look like {examples(index.ids, 3)}"
        if not are_references:
            raise ValueError(
                f"{len(matched):,} of {counted(len(pairs), 'link')} match the documents: links "
                f"name {examples(unknown, 3)} but {ids}; {remedy}"
            )
        details += f"; {ids}, so unless those are outside the set, {remedy}"
    dropped = counted(len(pairs) - len(matched), "link")
    summary = f"{dropped} dropped for naming {counted(len(unknown), 'unknown id')}"
    return matched, [warn_dropped(Notice.of(summary, details))]


def unmatched(pairs: Sequence[tuple[str, str]], index: IdIndex) -> list[tuple[str, str]]:
    return [pair for pair in pairs if pair[0] not in index or pair[1] not in index]


def _check_numbering(linked: set[str], ids: Sequence[str]) -> None:
    """Links that are off by one nearly all match, each to the wrong documents."""
    known, size = set(ids), len(ids)
    for first, stray, unused, base, remedy in (
        (0, size, 0, 1, "subtract 1 from"),
        (1, 0, size, 0, "add 1 to"),
    ):
        if (
            linked - known == {str(stray)}
            and str(unused) not in linked
            and known == set(map(str, range(first, first + size)))
        ):
            raise ValueError(
                f"id {stray} is unknown and {unused} is never used, so the links look "
                f"{base}-based while the documents are numbered from {first}; {remedy} the links"
            )
