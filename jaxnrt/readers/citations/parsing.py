"""Take a reference apart."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

from anyascii import anyascii

_LOWER = bytes.maketrans(f'{ascii_uppercase}.:?()"'.encode(), f"{ascii_lowercase},,,,,,".encode())
_NOISE = bytes(
    code for code in range(256) if chr(_LOWER[code]) not in f"{ascii_lowercase}{digits},"
)
_PLAIN_LETTERS = dict(zip("øØłŁđĐæÆß\u0131", [*"oolldd", "ae", "ae", "ss", "i"], strict=True))
_WITHOUT_ACCENT = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")  # that NFKD could take off
_LATIN_LETTER, _OTHER_LETTER = re.compile("[a-zA-Z]"), re.compile(r"[^\x00-\u036f\W]")

_DOI = re.compile(r"10\.\d{4,9}/(?:[^\s,;]|;(?=\d))+")
_SEPARATOR = re.compile(r";(?<!\.[Cc][Oo];)\s*")  # older DOIs end as in 3.0.CO;2-X
_INITIALS = r"(?:[^\W\d_a-z]\.?[ -]{0,2}){1,4}"
_AUTHOR_ALONE = re.compile(rf"[^\d,;]{{1,50}},? {_INITIALS}(?:,? [JS]r\.?)?|[^\d,; ]{{1,30}}")
_INITIALS_LAST = re.compile(rf"(.+?)\.?\s({_INITIALS})(?:\s[JS]r\.?)?")
# Web of Science: Name AB, 2016, JOURNAL, V92, P242, DOI 10...
_SHORT_FORM = re.compile(
    r"(?:([^0-9,(]++(?:,[^0-9,(]++)?), )?(\d{4}), (?!DOI )([^,]*+)"
    r"(?:, (?![VP]\w*\d|DOI |ARTN )[^,]*+)*+(?:, V([^,]+))?(?:, (?:P|ARTN |UNSP )\[?([^,]+))?",
    re.IGNORECASE,
)
_YEAR = re.compile(r".*\((\d{4})[a-z]?\)|.*\b((?:19|20)\d\d)\b", re.DOTALL)
# Scopus: "Journal, 3 (7), pp. 366-374", or "Journal, 3, 7, pp. 366-374, (2018)".
_VOLUME = re.compile(r", (\d{1,5})(?=(?:-\d+)?(?:[,.]| \(|$| [A-Z]+,))")
_PAGE = re.compile(r".*, [Pp][Pp]?\. (\w+)", re.DOTALL)
_ARTICLE_NUMBER = re.compile(r"(?<=[,.] )[a-z]?\d{5,8}(?=[ ,.]|$)")
_LONGEST_VOLUME_AND_ISSUE = 30
_LETTERS_OF_SURNAME = 5


class Author(NamedTuple):
    surname: bytes  # its last letters, since "van", "de" and first surnames come and go
    initial: bytes


class Reference(NamedTuple):
    """With "" for what it does not say."""

    text: str  # from the first author on
    year: str
    volume: str
    page: str
    venue: str  # if it has no title
    clauses: bytes  # if it may have a title

    @property
    def author(self) -> Author:
        return first_author(self.text[:80], is_surname_first=not self.clauses)


def clauses(text: str) -> bytes:
    """ASCII letters and digits in lower case, with a comma for any mark that ends a title."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", _WITHOUT_ACCENT.sub(_plain_letter, text))
        # Amid Latin letters, others are symbols or a translation, which references leave out.
        others = len(_OTHER_LETTER.findall(text))
        if others > 2 and others > len(_LATIN_LETTER.findall(text)) * 2:
            text = anyascii(text)
    return text.encode("ascii", "ignore").translate(_LOWER, _NOISE)


def _plain_letter(letter: re.Match[str]) -> str:
    return _PLAIN_LETTERS[letter[0]]


def letters(text: str) -> bytes:
    return clauses(text).replace(b",", b"")


def dois(text: str) -> list[str]:
    return [_trimmed(doi) for doi in _DOI.findall(text)] if "10." in text else []


def first_doi(text: str) -> str:
    return next(iter(dois(text)), "")


def _trimmed(doi: str) -> str:
    """Less the punctuation that follows it in a sentence, and with a typesetter's dash undone."""
    doi = doi.rstrip(".]'\"").replace("\u2013", "-")
    return doi[:-1] if doi.endswith(")") and doi.count(")") > doi.count("(") else doi


def split_references(cell: str, is_id: Callable[[str], bool] | None = None) -> Iterator[str]:
    """Since 2025 Scopus puts "; " between the authors of a reference too. No id is an author."""
    authors = ""
    for piece in _SEPARATOR.split(cell.replace("\xa0", " ")):
        if " " not in piece and (authors or not piece[-1:].isdigit()) and is_id and is_id(piece):
            yield from filter(None, (authors.removesuffix(", "), piece))
            authors = ""
        elif not piece[-1:].isdigit() and piece[-1:] != ")" and _AUTHOR_ALONE.fullmatch(piece):
            authors += f"{piece}, "
        elif piece:
            yield authors + piece
            authors = ""
    if authors:
        yield authors.removesuffix(", ")


def parse_reference(text: str) -> Reference:
    if short := _SHORT_FORM.match(text):
        name, year, venue, volume, page = short.groups("")
        return Reference(name, year, number(volume), number(page), venue, b"")
    dated, paged = _YEAR.match(text), _PAGE.match(text)
    start = max(0, paged.start(1) - _LONGEST_VOLUME_AND_ISSUE) if paged else 0
    bound = _VOLUME.search(text, start)
    page = paged[1] if paged else ""
    if bound and not paged and (article := _ARTICLE_NUMBER.search(text, bound.end())):
        page = article[0]
    return Reference(
        text,
        dated[1] or dated[2] if dated else "",
        bound[1].lstrip("0") if bound else "",
        page.lstrip("0").lower(),
        "",
        clauses(text),
    )


def number(text: str) -> str:
    """A volume or a page, less what follows it, as in "12 LNCS" and "272-276"."""
    return text.partition(" ")[0].partition("-")[0].rstrip(".").lstrip("0").lower()


def first_author(authors: str, *, is_surname_first: bool = False) -> Author:
    """Of "Quill AB", "Quill A.B., Pen C.", "Quill, Ada B.; Pen, C." or "Ada B. Quill".

    "Quill Ada" needs `is_surname_first`.
    """
    name, _, given = authors.partition(";")[0].partition(",")
    return _author(name.strip(), given.strip()[:1], is_surname_first)


@lru_cache(2**16)
def _author(name: str, initial: str, is_surname_first: bool) -> Author:
    if name.lower() == "[anonymous]":
        return Author(b"", b"")
    if last := _INITIALS_LAST.fullmatch(name.upper() if name.islower() else name):
        # In "VAN DYKE, A", the capitals are no initials.
        if not (initial and name.isupper() and "." not in name):
            name, initial = last[1], last[2][0]
    elif not initial and " " in name:
        start, _, end = name.rpartition(" ")
        name, initial = (start, end[0]) if is_surname_first else (end, start[0])
    return Author(letters(name)[-_LETTERS_OF_SURNAME:], letters(initial))
