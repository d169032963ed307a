"""The usual names of a paper's columns, and how the exports of databases are known."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from jaxnrt.corpus.bibliography import DATABASE_CITATIONS, KEYWORDS, METADATA
from jaxnrt.corpus.names import column_key

# For each fact, the first of these columns that is filled counts. Case, spaces and punctuation
# do not matter, and a dot may also lead into a nested object.
USUAL = {
    "title": "title|article title|document title|item title|paper title|primary title|titles"
    "|biblio.invention title|título|titulo|titre|titel|标题",
    "abstract": "abstract|abstract note|abstract text|paper abstract|abstract inverted index"
    "|resumen|resumo|résumé|zusammenfassung|摘要",
    "year": "year|publication year|published year|year published|pub year|early access date"
    "|publication date|date published|issued.date parts|versions.created|año|ano|année|jahr|年份",
    "authors": "authors parsed|authors.name|authors|author|author names|author full names"
    "|authorships.author.display name|group authors|inventors"
    "|biblio.parties.inventors.extracted name|autores|auteurs|autoren|作者",
    "venue": "source.title|publication title|venue|journal.name|journal|journal title|journal/book"
    "|book title|proceedings title|container title|source title/anthology title|anthology title"
    "|primary location.source.display name|primary location.display name|host venue.display name",
    "doi": "doi|item doi|paper doi|external ids.doi|external ids",
    "keywords": "author keywords|keywords.display name|keywords|keyword|manual tags|automatic tags"
    "|index keywords|keywords plus|ieee terms|mesh terms",
    DATABASE_CITATIONS: "database citations|cited by|cited by count|times cited|citation count"
    "|times cited wos core|article citation count|citing works count|scholarly citations count"
    "|is referenced by count",
    "volume": "volume|journal volume|journal.volume",
    "page": "start page|page start|first page|pages|pagination|journal.pages|art no|art number"
    "|article number",
    "abbreviation": "journal abbreviation|journal iso",
    "references": "references|cited references|referenced works|biblio.references cited.citations",
    "link": "url|link",  # which may hold a DOI
}
# These count only in a table of papers that has none of the usual ones.
VAGUE = {
    "abstract": "summary|description|body|content|full text|self text",
    "year": "date|published",
    "venue": "publication|conference",
}
DETAILS = (*METADATA, KEYWORDS, DATABASE_CITATIONS)  # what `Corpus.metadata` has of any table
_SCOPUS_OR_WOS = r"2-s2\.0-\d+|\b(?:WOS|ISI):\w+"
_NOT_ALPHANUMERIC = re.compile(r"[^\w#]|_")


class Export(NamedTuple):
    """`own` has the names that mean a fact only here. They come before the usual ones."""

    name: str
    signs: tuple[str, ...]  # a header with all the columns of one of these is this export
    own: Mapping[str, str]  # also "keys", the database's ids, and "name", any other id
    advice: str = ""  # for a file without references
    key: str = ""  # the pattern of its ids, which may be inside an address
    id_column: str = "id"  # it comes before all other ids

    def names(self, fact: str) -> list[str]:
        return [name for names in (self.own, USUAL) for name in alternatives(names.get(fact, ""))]


SCOPUS = Export(
    "Scopus export",
    ("eid|title", "author(s) id|title", "title|year|source title|cited by"),
    {"keys": "eid|link"},
    "export it again as CSV, with 'Include references'",
    _SCOPUS_OR_WOS,
)
WEB_OF_SCIENCE = Export(
    "Web of Science export",
    ("ut|ti", "pt|au|ti", "ut (unique wos id)", "ut (unique id)", "article title|source title"),
    {
        **{"keys": "ut|ut (unique wos id)|ut (unique id)", "title": "ti", "abstract": "ab"},
        **{"year": "py|ea", "authors": "au|ca", "venue": "so", "doi": "di", "keywords": "de"},
        **{"volume": "vl", "page": "bp|ar", "abbreviation": "j9", DATABASE_CITATIONS: "tc"},
        "references": "cr|cr raw",  # bibliometrix moves them when it merges databases
    },
    "export 'Full Record and Cited References' as plain text",
    id_column="",
)
OPENALEX = Export(
    "OpenAlex export",
    (
        *("id|referenced works", "id|abstract inverted index", "id|display name|publication year"),
        *("work id|title|author|year|source", "work id|title|citation count"),  # since 2026
    ),
    {"keys": "id|work id", "title": "title|display name", "venue": "source"},
    "take the field referenced_works from its API too",
    r"W\d+",
)
LENS = Export("Lens export", ("lens id",), {"keys": "lens id"}, "export the field References too")
DIMENSIONS = Export(
    "Dimensions export",
    ("publication id|pubyear",),
    {"keys": "publication id"},
    "choose 'Export for bibliometric mapping'",
)
PUBMED = Export(
    "PubMed export",
    ("pmid|title|journal/book",),
    {
        **{"keys": "pmid", "title": "ti|bti", "abstract": "ab|oab", "year": "dp", "venue": "jt"},
        **{"authors": "au|fau|cn", "doi": "aid|lid", "keywords": "ot|mh", "volume": "vi"},
        **{"page": "pg", "abbreviation": "ta"},
    },
    "its XML has those that publishers gave",
)
RIS = Export(
    "RIS export",
    (),
    {
        **{"keys": "an|ur", "name": "id", "title": "ti|t1|ct|bt", "abstract": "ab|n2"},
        **{"year": "py|y1|da", "authors": "au|a1", "venue": "t2|jf|jo|ja|c3", "doi": "do|di|ur"},
        **{"link": "l3|m3|l2", "keywords": "kw", "volume": "vl", "page": "sp|c7"},
        **{"abbreviation": "j2", "references": "cr", "note": "n1"},
    },
    "for citations, use the database's CSV or plain text export",
    _SCOPUS_OR_WOS,
    id_column="",
)
BIBTEX = RIS._replace(
    name="BibTeX export",
    own={
        **{"keys": "unique-id|url|key", "name": "key", "year": "year|date"},
        **{"authors": "author|editor", "doi": "doi|url", "note": "note"},
    },
)
MAIL = Export(
    "Mailbox",
    (),
    {"keys": "uri", "title": "subject", "year": "date", "references": "in-reply-to"},
    id_column="Message-ID",
)
PAPERS = Export(
    "Table of papers",
    (),
    {
        "keys": "eid|ut|paper id",
        "name": "key|covidence #|paper id|article id|document id|doc id|record id|arxiv id"
        "|corpus id|central id|pmid",
    },
    key=rf"{_SCOPUS_OR_WOS}|^[\da-f]{{40}}$",  # the last is Semantic Scholar's
)


def export_of(header: Iterable[Any]) -> Export | None:
    """A table with the columns `id` and `text` is the user's own, whatever else it has."""
    present = set(map(column_key, header))
    if present >= {"id", "text"}:
        return None
    for export in SCOPUS, WEB_OF_SCIENCE, OPENALEX, LENS, DIMENSIONS, PUBMED:
        if any(present.issuperset(alternatives(sign)) for sign in export.signs):
            return export
    return None


def lists_papers(header: Iterable[Any], *, has_text: bool = False) -> bool:
    """A title and authors are not enough, beside an unknown column that may be the text."""
    present = {name_key(str(name)) for name in header} - {"", "id"}
    found = {
        fact: present.intersection(map(name_key, PAPERS.names(fact)))
        for fact in (*USUAL, *PAPERS.own)
    }
    has_text = has_text or not present.isdisjoint(map(name_key, alternatives(VAGUE["abstract"])))
    is_cited = any(found[fact] for fact in ("venue", "doi", "keys"))
    is_all_known = present == set().union(*found.values())
    return bool(found["abstract"] or (found["title"] and (has_text or is_cited or is_all_known)))


@lru_cache(2**12)
def name_key(name: str) -> str:
    """The same for 'Page start', R's 'Page.start' and 'pageStart'."""
    return _NOT_ALPHANUMERIC.sub("", name).casefold()


def alternatives(names: str) -> list[str]:
    return names.split("|") if names else []
