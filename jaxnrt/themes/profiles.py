"""What a review prints of each theme: its authors, venues, keywords and the works that it cites."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from jaxnrt.corpus.bibliography import AUTHORS, DOI_PREFIX, KEYWORDS, VENUE, find_doi
from jaxnrt.corpus.spellings import author_keys, keyword_keys, name_parts, venue_keys
from jaxnrt.readers.citations import parse_reference
from jaxnrt.themes.catalogue import Catalogue
from jaxnrt.utils.text import one_line, unescaped

if TYPE_CHECKING:
    from jaxnrt.themes.themes import Statistics

OUTSIDE_WORKS = "outside_works"
# What can lead a theme, and the column of its names in a table.
KINDS = {"authors": "author", "venues": "venue", "keywords": "keyword", OUTSIDE_WORKS: "work"}
LEADING = 10  # of each kind, in the folder and the page
FEWEST_DOCUMENTS = 2  # with one, hundreds would tie
_LONGEST_START, _WORDS_OF_NAME = 50, 4
_SOURCES = {
    "authors": (AUTHORS, author_keys),
    "venues": (VENUE, venue_keys),
    "keywords": (KEYWORDS, keyword_keys),
}
_PLAIN_WORD = re.compile(r"[a-z]{3,}\b")  # unlike "mRNA" and "p-type", it may take a capital
_DOI_CLAUSE = re.compile(
    rf"(?:\bDOI:? ?|https?://(?:dx\.)?doi\.org/|\[){{0,4}}{DOI_PREFIX}\S*", re.IGNORECASE
)
_AFTER_PAGES = re.compile(r"(\bpp?\. [\w-]+)\. ,.*")  # Scopus's remarks, such as a month or a code
_EMPTY_FIELDS = re.compile(r"(?: ?,){2,}| ,")


class Tally(NamedTuple):
    named: sparse.csr_array  # (documents, names), of 0 and 1
    names: list[str]


def tally(themes: "Statistics", kind: str) -> Tally | None:
    """None if the corpus does not say."""
    if kind == OUTSIDE_WORKS:
        outside = themes.corpus.details.outside
        return outside and Tally(outside.cited[:, : len(outside.names)], outside.names)
    cells = themes.catalogue.field(_SOURCES[kind][0])
    return _tally_of(tuple(cells), kind) if cells and any(cells) else None


@lru_cache(len(_SOURCES))  # the tables and the page ask in turn
def _tally_of(cells: tuple[str, ...], kind: str) -> Tally:
    """Each goes by its most frequent spelling. Only keywords gain a meaning from capitals."""
    items = ([cell] if kind == "venues" else cell.split(";") for cell in map(unescaped, cells))
    lists = [[name for one in own if (name := " ".join(one.split()))] for own in items]
    keys, uses = _SOURCES[kind][1](lists), Counter(chain(*lists))
    shown: dict[Hashable, str] = {}
    is_keyword = kind == "keywords"
    for name in sorted(uses, key=lambda one: (one.isupper() and not is_keyword, -uses[one], one)):
        is_plain = is_keyword and _PLAIN_WORD.match(name)
        shown.setdefault(keys[name], name[0].upper() + name[1:] if is_plain else name)
    numbers = {key: number for number, key in enumerate(sorted(shown, key=shown.__getitem__))}
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    columns = np.array([numbers[keys[name]] for name in chain(*lists)], int)
    named = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (len(lists), len(shown)))
    return Tally(named.astype(np.int32), sorted(shown.values()))


def leading_table(
    themes: "Statistics", kind: str, top: int, is_counted: np.ndarray | bool = True
) -> pd.DataFrame:
    """Of equals, which share a rank, those that are rarer in other themes come first."""
    labels, sizes, names = themes.labels, themes.grouping.sizes, themes.grouping.names
    rows = []
    if found := tally(themes, kind):
        totals = found.named.sum(axis=0)
        for theme in themes.grouping.shown:
            counts = found.named[(labels == theme) & is_counted].sum(axis=0)
            best = np.flatnonzero(counts >= FEWEST_DOCUMENTS)
            best = best[np.lexsort((totals[best], -counts[best]))][:top]
            ranks = 1 + np.searchsorted(-counts[best], -counts[best])
            for rank, at in zip(ranks, best, strict=True):
                figures = counts[at], round(counts[at] / sizes[theme], 3), totals[at]
                rows.append((theme, names[theme], rank, found.names[at], *figures))
    columns = "theme", "name", "rank", KINDS[kind], "documents", "share", "documents_in_set"
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    table = table.astype(dict.fromkeys(("theme", "rank", *columns[4:]), int) | {"share": float})
    if kind == OUTSIDE_WORKS:
        table["doi"], table["work"] = table["work"].map(find_doi), table["work"].map(_tidied)
    return table


def _tidied(reference: str) -> str:
    """Without its DOI, unless that is all, and without the empty fields that Scopus leaves."""
    text = " ".join(_DOI_CLAUSE.sub("", unescaped(reference)).split())
    text = _AFTER_PAGES.sub(r"\1", text)
    return _EMPTY_FIELDS.sub(",", text).removesuffix("doi:").strip(" ,") or find_doi(reference)


def profile_table(themes: "Statistics", top: int) -> pd.DataFrame:
    """A row for each theme. What the corpus does not say has no column."""
    table, catalogue = themes.table()[["name", "documents"]], themes.catalogue
    years, counts = catalogue.years(), catalogue.database_citations()
    if np.isfinite(years).any():
        by_theme = pd.Series(years).groupby(themes.labels)
        table["first_year"], table["last_year"] = by_theme.min(), by_theme.max()
        table.insert(3, "median_year", by_theme.quantile(0.5, "lower"))
        table = table.astype({f"{which}_year": "Int64" for which in ("first", "median", "last")})

    def add(column: str, listed: Iterable[tuple[int, str, int]]) -> None:
        items: dict[int, list[str]] = {theme: [] for theme in table.index}
        for theme, name, count in listed:
            items[theme].append(f"{name} [{count:,}]")
        if any(items.values()):
            table[column] = pd.Series(
                {at: "; ".join(own) for at, own in items.items()}, dtype=object
            )

    for kind, column in KINDS.items():
        leading = leading_table(themes, kind, top)
        names = map(_short_reference, leading[column]) if kind == OUTSIDE_WORKS else leading[column]
        add(kind, zip(leading["theme"], names, leading["documents"], strict=True))
    for column, cited in ("in_database", counts), ("in_set", themes.times_cited):
        rows = np.concatenate(themes.leading(top, cited))
        papers = themes.labels[rows], _distinct_citations(catalogue, rows), cited[rows].astype(int)
        add(f"most_cited_{column}", zip(*papers, strict=True))
    return table


def _short_reference(reference: str) -> str:
    """As "Quill (2004)", if it begins with an author."""
    author, year = reference.partition(",")[0], parse_reference(reference).year
    is_named = year and len(author.split()) <= _WORDS_OF_NAME and not re.search(r"[\d\[]", author)
    surname, initials = name_parts(author)
    surname = surname.title() if surname.isupper() and initials else surname  # unlike "WHO"
    return f"{surname} ({year})" if is_named else _start_of(reference)


def _start_of(text: str) -> str:
    start = one_line(text, _LONGEST_START)
    return re.sub(r",? \S*…$", "…", start) if len(text) > _LONGEST_START else start


def _distinct_citations(catalogue: Catalogue, rows: np.ndarray) -> list[str]:
    """Papers that would read alike get the start of their titles."""
    short, titles = catalogue.short_citations(rows), catalogue.titles()
    uses = Counter(short)
    return [
        f"{own}, \u201c{_start_of(titles[row])}\u201d" if uses[own] > 1 else own
        for own, row in zip(short, rows, strict=True)
    ]
