"""Take a reference apart and find the documents that it may cite."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

from anyascii import anyascii

from jaxnrt.corpus.bibliography import Works, find_doi, find_dois
from jaxnrt.corpus.matching import IdIndex

_LOWER = bytes.maketrans(f'{ascii_uppercase}.:?()"'.encode(), f"{ascii_lowercase},,,,,,".encode())
_NOISE = bytes(
    code for code in range(256) if chr(_LOWER[code]) not in f"{ascii_lowercase}{digits},"
)
_NO_LETTERS = _NOISE + bytes(code for code in range(256) if _LOWER[code] == ord(","))
_PLAIN_LETTERS = dict(zip("øØłŁđĐæÆß\u0131", [*"oolldd", "ae", "ae", "ss", "i"], strict=True))
_WITHOUT_ACCENT = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")  # that NFKD could take off
_LATIN_LETTER, _OTHER_LETTER = re.compile("[a-zA-Z]"), re.compile(r"[^\x00-\u036f\W]")

_SEPARATOR = re.compile(r";(?<!\.[Cc][Oo];)\s*")  # older DOIs end as in 3.0.CO;2-X
_LAST_MARKS = frozenset(f"{digits})")  # no name ends so
_INITIALS = r"(?:[^\W\d_a-z]\.?[ -]{0,2}){1,4}"
_AUTHOR_ALONE = re.compile(rf"[^\d,;]{{1,50}},? {_INITIALS}(?:,? [JS]r\.?)?|[^\d,; ]{{1,30}}")
_INITIALS_LAST = re.compile(rf"(.+?)\.?\s({_INITIALS})(?:\s[JS]r\.?)?")
# Web of Science: Name AB, 2016, JOURNAL, V92, P242, DOI 10...
_SHORT_FORM = re.compile(
    r"(?:([^0-9,(]++(?:,[^0-9,(]++)?), )?(\d{4}), (?!DOI )([^,]*+)"
    r"(?:, (?![VP]\w*\d|DOI |ARTN )[^,]*+)*+(?:, V([^,]+))?(?:, (?:P|ARTN |UNSP )\[?([^,]+))?",
    re.IGNORECASE,
)
# An issue may have four digits too, as in "Nature, 424 (6947)".
_YEAR = re.compile(r".*(?<!\d )\(((?:1[5-9]|20)\d\d)[a-z]?\)|.*\b((?:19|20)\d\d)\b", re.DOTALL)
# Scopus: "Journal, 3 (7), pp. 366-374", or "Journal, 3, 7, pp. 366-374, (2018)".
_VOLUME = re.compile(r", (\d{1,5})(?=(?:-\d+)?(?:[,.]| \(|$| [A-Z]+,))")
_PAGE = re.compile(r".*, [Pp][Pp]?\. (\w+)", re.DOTALL)
_ARTICLE_NUMBER = re.compile(r"(?<=[,.] )[a-z]?\d{5,8}(?=[ ,.]|$)")
_LONGEST_VOLUME_AND_ISSUE = 30
_LETTERS_OF_SURNAME = 5
_LONGEST_NAME = 80


class Author(NamedTuple):
    surname: bytes  # its last letters, since "van", "de" and first surnames come and go
    initial: bytes


_NOBODY = Author(b"", b"")


class Reference(NamedTuple):
    """With "" for what it does not say."""

    text: str
    dois: list[str]  # in lower case
    author: Author = _NOBODY
    year: str = ""
    volume: str = ""
    page: str = ""
    venue: str = ""  # if it has no title
    clauses: bytes = b""  # if it may have a title


def clauses(text: str) -> bytes:
    """ASCII letters and digits in lower case, with a comma for any mark that ends a title."""
    return _in_ascii(text).translate(_LOWER, _NOISE)


def letters(text: str) -> bytes:
    return _in_ascii(text).translate(_LOWER, _NO_LETTERS)


def _in_ascii(text: str) -> bytes:
    if text.isascii():
        return text.encode()
    text = _WITHOUT_ACCENT.sub(lambda letter: _PLAIN_LETTERS[letter[0]], text)
    text = unicodedata.normalize("NFKD", text)
    plain = text.encode("ascii", "ignore")
    # Amid Latin letters, others are symbols or a translation, which references leave out.
    if len(text) - len(plain) > 2:
        others = len(_OTHER_LETTER.findall(text))
        if others > 2 and others > len(_LATIN_LETTER.findall(text)) * 2:
            return anyascii(text).encode()
    return plain


def split_references(cell: str, is_id: Callable[[str], bool] | None = None) -> Iterator[str]:
    """Since 2025 Scopus puts "; " between the authors of a reference too. No id is an author."""
    authors = ""
    for piece in _SEPARATOR.split(cell.replace("\xa0", " ")):
        if not authors and piece[-1:] in _LAST_MARKS:
            yield piece
        elif " " not in piece and is_id and is_id(piece):
            yield from filter(None, (authors.removesuffix(", "), piece))
            authors = ""
        elif piece[-1:] != ")" and not piece[-1:].isdigit() and _AUTHOR_ALONE.fullmatch(piece):
            authors += f"{piece}, "
        elif piece:
            yield authors + piece
            authors = ""
    if authors:
        yield authors.removesuffix(", ")


def parse_reference(text: str) -> Reference:
    dois = find_dois(text)
    dois = dois and [doi.lower() for doi in dois]
    if " " not in text:  # an id
        return Reference(text, dois)
    if short := _SHORT_FORM.match(text):
        name, year, venue, volume, page = short.groups("")
        author = first_author(name[:_LONGEST_NAME], is_surname_first=True)
        return Reference(text, dois, author, year, number(volume), number(page), venue)
    dated, paged = _YEAR.match(text), _PAGE.match(text)
    bound = _VOLUME.search(text, paged.start(1) - _LONGEST_VOLUME_AND_ISSUE if paged else 0)
    page = paged[1] if paged else ""
    if bound and not paged and (article := _ARTICLE_NUMBER.search(text, bound.end())):
        page = article[0]
    parts = clauses(text)
    return Reference(
        text,
        dois,
        first_author(text[:_LONGEST_NAME], is_surname_first=not parts),
        dated[1] or dated[2] if dated else "",
        bound[1].lstrip("0") if bound else "",
        page.lstrip("0").lower(),
        "",
        parts,
    )


def number(text: str) -> str:
    """A volume or a page, less what follows it, as in "12 LNCS" and "272-276"."""
    return text.partition(" ")[0].partition("-")[0].rstrip(".").lstrip("0").lower()


def first_author(authors: str, *, is_surname_first: bool = False) -> Author:
    """Of "Quill AB", "Quill A.B., Pen C.", "Quill, Ada B.; Pen, C." or "Ada B. Quill".

    "Quill Ada" needs `is_surname_first`.
    """
    name, _, given = authors.partition(";")[0].partition(",")
    initial = given.lstrip()[:1]
    author, takes_initial = _author(name, bool(initial), is_surname_first)
    return Author(author.surname, letters(initial)) if takes_initial else author


@lru_cache(2**17)
def _author(name: str, has_comma: bool, is_surname_first: bool) -> tuple[Author, bool]:
    """Of what is before any comma; and whether the initial is after it."""
    name, initial = name.strip(), ""
    if name.lower() == "[anonymous]":
        return _NOBODY, False
    if last := _INITIALS_LAST.fullmatch(name.upper() if name.islower() else name):
        # In "VAN DYKE, A", the capitals are no initials.
        if not (has_comma and name.isupper() and "." not in name):
            name, initial = last[1], last[2][0]
    elif not has_comma and " " in name:
        start, _, end = name.rpartition(" ")
        name, initial = (start, end[0]) if is_surname_first else (end, start[0])
    return Author(letters(name)[-_LETTERS_OF_SURNAME:], letters(initial)), has_comma and not initial


_LETTERS_OF_KEY = 24  # of a title
_TELLING_TITLE = 40  # letters, from which a title needs no author
_LEAST_SIMILARITY = 0.93  # of two spellings of a title
_YEARS_IN_PRESS = 2
_MOST_CANDIDATES = 20  # a key that more works share tells nothing, and would cost their number
_CLAUSE_KEY = re.compile(rb"([^,]{2,%d}+)[^,]*+" % _LETTERS_OF_KEY)
_WORD = re.compile(r"[^\W_]+")
# How sure a match is. Of several works, the surest is taken if it is alone.
_NONE, _PLAUSIBLE, _LIKELY, _SURE = range(4)


class _Agreement(NamedTuple):
    """Of a reference with a work. None where either does not say."""

    author: bool
    years_later: int | None
    volume: bool | None
    page: bool | None


Keys = dict[object, list[int]]  # the rows of the works that have each


class Matcher:
    """A reference is compared only with the few works that share one of its keys."""

    def __init__(self, works: Works, index: IdIndex) -> None:
        self._works, self._index = works, index
        self._authors = list(map(first_author, works.authors))
        self._volumes, self._pages = (list(map(number, own)) for own in (works.volume, works.page))
        self._titles = list(map(letters, works.title))
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for row, (doi, keys) in enumerate(zip(works.doi, works.keys, strict=True)):
            names = doi, find_doi(index.ids[row]), *keys.split()
            for name in set(map(str.lower, filter(None, names))):
                self._by_name[name].append(row)

    # Each kind of key is built when a reference first needs it.
    @cached_property
    def _by_place(self) -> Keys:
        def keys(year: str, volume: str, page: str) -> list[object]:
            years = [str(int(year) + off) for off in (-1, 0, 1)] if year else [""]
            return [(cited_year, volume, page) for cited_year in years] if volume and page else []

        return self._by_key(map(keys, self._works.year, self._volumes, self._pages))

    @cached_property
    def _by_title(self) -> Keys:
        firsts = (clauses(title).strip(b",").partition(b",")[0] for title in self._works.title)
        both = zip(self._titles, firsts, strict=True)
        return self._by_key({start[:_LETTERS_OF_KEY] for start in own if start} for own in both)

    @cached_property
    def _by_author(self) -> Keys:
        rows = zip(self._authors, self._works.year, self._volumes, self._pages, strict=True)
        return self._by_key([*_author_keys(*row), row[:2]] for row in rows)

    def _by_key(self, keys: Iterable[Iterable[object]]) -> Keys:
        """From each work's. A key that is too common has rows only together with a surname."""
        by_key: Keys = defaultdict(list)
        for row, own in enumerate(keys):
            for key in own:
                by_key[key].append(row)
        for key in [key for key, rows in by_key.items() if len(rows) > _MOST_CANDIDATES]:
            for row in by_key[key]:
                by_key[self._authors[row].surname, key].append(row)
        return {key: rows if len(rows) <= _MOST_CANDIDATES else [] for key, rows in by_key.items()}

    def by_name(self, reference: Reference) -> list[int]:
        """The works whose id or DOI the reference is or holds."""
        if ", " not in reference.text:
            if (row := self._index.row(reference.text)) >= 0:
                return [row]
            if rows := self._by_name.get(reference.text.lower()):
                return rows
        for doi in reference.dois:
            if rows := self._by_name.get(doi):
                return rows if len(rows) == 1 else self.by_text(reference, among=rows) or rows
        return []

    def by_text(self, reference: Reference, among: Sequence[int] = ()) -> list[int]:
        """The works that fit the reference best, if any fits."""
        if " " not in reference.text or not (rows := among or self._candidates(reference)):
            return []
        # With a DOI that is no work's, the reference is to an outside paper or has a misprint.
        has_other_doi = not among and bool(reference.dois)
        grades = {
            row: grade
            for row in rows
            if (grade := self._grade(reference, row))
            and (grade >= _SURE or not (has_other_doi and self._works.doi[row]))
        }
        return [row for row in grades if grades[row] == max(grades.values())]

    def _candidates(self, reference: Reference) -> set[int]:
        _, _, author, year, volume, page, venue, parts = reference
        if parts:
            by_key, keys = self._by_title, _CLAUSE_KEY.findall(parts)
        else:
            by_key, keys = self._by_author, _author_keys(author, year, volume, page)
            if venue and not volume:  # a paper that is online first gets its year and volume later
                keys += [(author, str(int(year) + later)) for later in range(_YEARS_IN_PRESS + 1)]
        found: set[int] = set()
        for known, own in (self._by_place, [(year, volume, page)]), (by_key, keys):
            for key in known.keys() & own:
                found.update(known[key] or known.get((author.surname, key), ()))
        return found

    def _grade(self, reference: Reference, row: int) -> int:
        author, year = self._authors[row], self._works.year[row]
        is_online_first = not reference.volume and bool(self._volumes[row])
        page = "" if is_online_first and reference.page == "1" else reference.page
        agreement = _Agreement(
            _same_surname(reference.author.surname, author.surname),
            int(year) - int(reference.year) if year and reference.year else None,
            _compare(reference.volume, self._volumes[row]),
            _compare(page, self._pages[row]),
        )
        if not -1 <= (agreement.years_later or 0) <= (_YEARS_IN_PRESS if is_online_first else 1):
            return _NONE
        grade = self._grade_with_title if reference.clauses else self._grade_without_title
        return grade(reference, row, agreement)

    def _grade_with_title(self, reference: Reference, row: int, agreement: _Agreement) -> int:
        author, years_later, volume, page = agreement
        title, is_telling = (
            self._title_fit(reference, row),
            len(self._titles[row]) >= _TELLING_TITLE,
        )
        # Another volume and page mean another version, such as the conference's.
        is_this_version = volume is not False or page
        is_this_work = (author and page is not False) or (
            is_telling and (author or years_later == 0)
        )
        if title == _SURE and is_this_work and is_this_version:
            return _SURE + (years_later == 0) + bool(volume) + bool(page)
        if volume and page and (title or (author and years_later == 0)):
            return _SURE
        if volume and page and (author or (years_later == 0 and self._names_venue(reference, row))):
            return _LIKELY
        is_likely = title and author and years_later == 0 and False not in (volume, page)
        return _LIKELY if is_likely else _NONE

    def _grade_without_title(self, reference: Reference, row: int, agreement: _Agreement) -> int:
        author, years_later, volume, page = agreement
        if author and page and (volume or (volume is None and years_later == 0)):
            return _SURE if volume and years_later == 0 else _LIKELY
        if False in (volume, page) or not self._has_venue(reference, row):
            return _NONE
        if volume and page:  # each issue may begin at page 1, so the name must be a co-author's
            is_among = reference.author.surname in letters(self._works.authors[row])
            return _LIKELY if is_among and years_later == 0 else _NONE
        if not author or _compare(reference.author.initial, self._authors[row].initial) is False:
            return _NONE
        if years_later == 0:
            return _LIKELY if volume else _PLAUSIBLE
        return _PLAUSIBLE if self._volumes[row] else _NONE  # a conference is another each year

    def _title_fit(self, reference: Reference, row: int) -> int:
        title, parts, spellings = self._titles[row], reference.clauses.split(b","), []
        for start, part in enumerate(parts):
            if part and title.startswith(part[:_LETTERS_OF_KEY]):
                written = b""
                for clause in parts[start:]:
                    written += clause
                    if written == title:
                        return _SURE
                    if len(written) >= _LEAST_SIMILARITY * len(title):
                        break
                if b"".join(parts[start:]).startswith(title) and len(title) >= _TELLING_TITLE:
                    return _LIKELY
                if len(part) > 3:  # not an initial
                    spellings.append(written)
        ratios = (SequenceMatcher(None, written, title, False).ratio() for written in spellings)
        return _LIKELY if any(ratio >= _LEAST_SIMILARITY for ratio in ratios) else _NONE

    def _names_venue(self, reference: Reference, row: int) -> bool:
        """And nothing before it but the year: each issue may begin at page 1, under other names."""
        written = reference.clauses.replace(b",", b"").removeprefix(reference.year.encode())
        names = self._works.abbreviation[row], self._works.venue[row]
        return any(name and written.startswith(letters(name)) for name in names)

    def _has_venue(self, reference: Reference, row: int) -> bool:
        names = self._works.abbreviation[row], self._works.venue[row]
        return any(_abbreviates(reference.venue, name) for name in names)


def _author_keys(author: Author, year: str, volume: str, page: str) -> list[object]:
    """For a reference without a title, which may lack its volume or page, or mistake its year."""
    if volume and page:
        return [(author.surname, year, volume, ""), (author.surname, "", volume, page)]
    return [(author.surname, year, volume, page)] if volume or page else []


def _compare(one: str | bytes, other: str | bytes) -> bool | None:
    """None if either is unknown."""
    return one == other if one and other else None


def _same_surname(surname: bytes, other: bytes) -> bool:
    """A short surname may have lost its "de"."""
    shorter, longer = sorted((surname, other), key=len)
    return bool(shorter) and (shorter == longer or (len(shorter) > 2 and longer.endswith(shorter)))


@lru_cache(2**16)
def _abbreviates(short: str, name: str) -> bool:
    """Whether the words of "J INVENT TIDES" begin words of the name, in their order."""
    words, wanted = iter(_WORD.findall(name.lower())), _WORD.findall(short.lower())
    return bool(wanted) and all(any(word.startswith(start) for word in words) for start in wanted)
