"""Tell which spellings name one author, one venue or one keyword.

Each function takes the documents' lists of names, and gives each spelling a key. Spellings of one
thing share theirs.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from jaxnrt.corpus.text.terms import singulars

Lists = Sequence[Sequence[str]]
Keys = dict[str, Hashable]

_ACCENT = re.compile(r"(?<=[a-zA-Z])[\u0300-\u036f]+")
_STROKES = str.maketrans("øłđ\u0131", "oldi")
# Marks that change no meaning, unlike those of "C++", "C#" and "2.5D".
_BETWEEN_WORDS = re.compile(r"(?:[\s_,:;/()'\"\u2010-\u2015\u2018-\u201d-]|\.(?!\d))+")
_ACRONYM = re.compile(r"\s*\(([A-Z][A-Za-z-]{0,8}[A-Z])s?\)")
_SUFFIX = re.compile(r",? (?:[JS]r\.?|II|III)(?=,|$)")
_MOST_INITIALS = 3
_MOST_NAMESAKES = 50  # among more, no evidence here tells who is who


def _words(text: str) -> list[str]:
    """In lower case, and without the accents of Latin letters."""
    text = text.casefold()
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_STROKES)))
    return [word for word in _BETWEEN_WORDS.split(text) if word]


def venue_keys(lists: Lists) -> Keys:
    def key(venue: str) -> str:
        return "".join(word for word in _words(venue) if word not in ("the", "and", "&")) or venue

    return {venue: key(venue) for venue in set(chain(*lists))}


def keyword_keys(lists: Lists) -> Keys:
    """Plurals join their singulars, and an acronym the keyword that mostly explains it."""
    uses = Counter(chain(*lists))
    known = set(chain.from_iterable(map(_words, uses)))
    singular = singulars(known, known)

    def key(keyword: str) -> str:
        return "".join(singular.get(word, word) for word in _words(keyword)) or keyword

    keys, meanings = dict[str, str](), defaultdict[str, Counter[str]](Counter)
    for keyword, count in uses.items():
        forms = _long_and_short(keyword)
        keys[keyword] = key(forms[0] if forms else keyword)
        if forms:
            meanings[key(forms[1])][keys[keyword]] += count
    usual = {
        short: long
        for short, longs in meanings.items()
        for long, count in longs.items()
        if 2 * count > longs.total()
    }
    return {keyword: usual.get(own, own) for keyword, own in keys.items()}


def _long_and_short(keyword: str) -> tuple[str, str] | None:
    """Of "tidal flat (TF) model": "tidal flat model" and "TF model". "Iron (III)" has neither."""
    if not (found := _ACRONYM.search(keyword)):
        return None
    before, after = keyword[: found.start()], keyword[found.end() :]
    acronym, spelled = "".join(_words(found[1])), "".join(_words(before))
    letters = iter(spelled)
    is_acronym = spelled.startswith(acronym[0]) and all(one in letters for one in acronym)
    return (before + after, found[1] + after) if is_acronym else None


class Person(NamedTuple):
    surname: str
    forenames: tuple[str, ...]  # or their initials

    @property
    def family(self) -> tuple[str, str]:
        """What all spellings of the name share."""
        return self.surname, "".join(self.forenames)[:1]

    def shortens(self, other: "Person") -> bool:
        pairs = zip(self.forenames, other.forenames, strict=False)
        is_shorter = self != other and len(self.forenames) <= len(other.forenames)
        return is_shorter and all(own in (full, full[0]) for own, full in pairs)


def name_parts(author: str) -> tuple[str, str]:
    """The surname and the rest, of "Quill, Ada B.", "Quill AB" or "Ada B. van Quill"."""
    surname, comma, given = _SUFFIX.sub("", author).partition(",")
    words = surname.split()
    if comma or len(words) < 2:
        return surname.strip(), given.strip()
    if initials := len(list(takewhile(_are_initials, words[:0:-1]))):
        return " ".join(words[:-initials]), " ".join(words[-initials:])
    start = -1 - len(list(takewhile(str.islower, words[-2:0:-1])))
    return " ".join(words[start:]), " ".join(words[:start])


def _are_initials(word: str) -> bool:
    return word.isupper() and (len(word) <= _MOST_INITIALS or "." in word)


def _person(author: str) -> Person:
    surname, given = name_parts(author)
    # "AB" is two forenames, unless a surname in capitals shows that it may be one, as "ADA" is.
    is_split = not surname.isupper() or "," not in author
    parts = (
        " ".join(part) if _are_initials(part) and (is_split or len(part) < 3) else part
        for part in given.split()
    )
    return Person("".join(_words(surname)) or author, tuple(_words(" ".join(parts))))


def author_keys(lists: Lists) -> Keys:
    """A name joins the one fuller name that it shortens, as "Quill, A." does "Quill, Ada".

    If it shortens several, or lacks a middle name, the two must also share a co-author.
    """
    people = {author: _person(author) for author in set(chain(*lists))}
    families = defaultdict(set)
    for person in people.values():
        families[person.family].add(person)
    doubtful = [own for own in families.values() if 1 < len(own) <= _MOST_NAMESAKES]
    circles: dict[Person, set[tuple[str, str]]] = {one: set() for one in chain(*doubtful)}
    for authors in lists:
        team = [people[author] for author in authors[:_MOST_NAMESAKES]]
        for person in filter(circles.__contains__, team):
            circles[person].update(one.family for one in team if one.family != person.family)
    joined: dict[Person, Person] = {}
    for namesakes in doubtful:
        # The fullest first, so that those which a name shortens have been joined already.
        for person in sorted(namesakes, key=lambda one: -len(" ".join(one.forenames))):
            fuller = list(filter(person.shortens, namesakes))
            owners = {joined.get(one, one) for one in fuller}
            if len(owners) > 1 or all(len(one.forenames) > len(person.forenames) for one in fuller):
                owners = {joined.get(one, one) for one in fuller if circles[one] & circles[person]}
            if len(owners) == 1:
                joined[person] = owners.pop()
    return {author: joined.get(person, person) for author, person in people.items()}
