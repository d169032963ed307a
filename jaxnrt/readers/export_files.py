"""Bibliographies that are no tables: RIS, Web of Science's plain text, PubMed's and BibTeX."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.corpus.text.cleaning import latex_text
from jaxnrt.readers.exports import BIBTEX, OPENALEX, PUBMED, RIS, WEB_OF_SCIENCE, Export
from jaxnrt.readers.files import Lines, parsing, read_bytes
from jaxnrt.readers.tables import Sheet, sheet_of_fields

_NOTE_OF_REFERENCES = "references:"  # Scopus puts them in a note
_GLUED_ADDRESS = re.compile(r"(?<=.)(?=UR  - https?:)")
_LONE_AUTHOR = re.compile(r"^(\S+ [A-Z]{1,3})\.")  # in "Quill AB. A title"
# Where PubMed's XML has the fields of its tagged format, for articles and for books.
_PUBMED_PATHS = {
    "PMID": "*/PMID",
    "TI": ".//ArticleTitle",
    "BTI": "*/Book/BookTitle",
    "AB": ".//Abstract/AbstractText",
    "OAB": "*/OtherAbstract/AbstractText",
    "DP": ".//PubDate/*",
    "JT": "*/Article/Journal/Title",
    "TA": "*/Article/Journal/ISOAbbreviation",
    "VI": "*/Article/Journal/JournalIssue/Volume",
    "PG": "*/Article/Pagination/*",
    "AID": "*/ArticleIdList/ArticleId[@IdType='doi']",
    "LID": "*/Article/ELocationID[@EIdType='doi']",
    "OT": "*/KeywordList/Keyword",
    "MH": "*/MeshHeadingList/MeshHeading/DescriptorName",
}


class Dialect(NamedTuple):
    export: Export
    field: re.Pattern[str]  # the tag, up to where its value begins
    first_tag: str
    last_tag: str | None
    lists: tuple[str, ...] = ()  # tags with an item on each line


DIALECTS = {
    "ris": Dialect(RIS, re.compile(r"(?i)([A-Z][A-Z\d])\s{1,3}[-\u2013](?:\s|$)"), "TY", "ER"),
    "pubmed": Dialect(
        PUBMED, re.compile(r"(?i)([A-Z]{2,4})\s{0,3}[-\u2013](?:\s|$)"), "PMID", None
    ),
    "wos": Dialect(
        WEB_OF_SCIENCE,
        re.compile(r"(?i)([A-Z][A-Z\d])(?:\s|$)"),
        "PT",
        "ER",
        ("AU", "AF", "CR"),
    ),
}


def tagged_sheet(path: Path, encoding: str, kind: str) -> Sheet:
    """A column for each tag. The values of a repeated tag are joined by "; "."""
    dialect = DIALECTS[kind]
    export = dialect.export
    rows: list[tuple[int, dict[str, str]]] = []
    fields: dict[str, list[str]] | None = None  # of the open record
    parts, joiner, has_capital_tags = list[str](), " ", False

    def close() -> None:
        if fields:
            rows[-1][1].update((tag, "".join(own[1:]).strip()) for tag, own in fields.items())

    for line, text in _numbered(Lines(path, encoding)):
        found = None if text[:1] == " " else dialect.field.match(text.removeprefix("\ufeff"))
        # A line of running text may begin with "of" or "to - ".
        if not found or (has_capital_tags and not found[1].isupper()):
            if text := text.strip():
                parts += joiner, text
            continue
        tag, value = found[1].upper(), found.string[found.end() :].strip()
        if tag == "FN" and value.lower() == "openalex":  # it borrows Web of Science's tags
            export = export._replace(name=OPENALEX.name, advice=OPENALEX.advice)
        if tag in (dialect.first_tag, dialect.last_tag):
            close()
            fields, parts = None, []
        # Some of Scopus's RIS files have no TY.
        if tag == dialect.first_tag or (kind == "ris" and fields is None and tag == "TI"):
            fields, has_capital_tags = {}, found[1].isupper()
            rows.append((line, {}))
        if fields is not None:
            if tag == "N1" and value.lower().startswith(_NOTE_OF_REFERENCES):
                tag, value = "References", value[len(_NOTE_OF_REFERENCES) :]
            parts = fields.setdefault(tag, [])
            parts += "; ", value
            joiner = "; " if tag in dialect.lists else " "
    close()
    if not rows:
        raise ValueError(
            f"{path} has no record that begins with the tag {dialect.first_tag}; export it again, "
            "or give another format= (--format)"
        )
    cut = f"{path} ends inside the record of line {rows[-1][0]}; if it was cut short, copy it again"
    notices = (warn_dropped(cut),) if fields and dialect.last_tag else ()
    return sheet_of_fields(str(path), rows, export=export, notices=notices)


def pubmed_xml_sheet(path: Path) -> Sheet:
    """With the tags of PubMed's own format as its columns, and `References`."""
    data, rows = io.BytesIO(read_bytes(path)), list[tuple[int, dict[str, str]]]()
    with parsing(path, "PubMed's XML", "download it again, as one PubmedArticleSet"):
        for _, element in ElementTree.iterparse(data):
            if element.tag in ("PubmedArticle", "PubmedBookArticle"):
                rows.append((len(rows) + 1, _pubmed_fields(element)))
                element.clear()
    export = PUBMED._replace(advice="publishers gave PubMed none for these papers")
    return sheet_of_fields(str(path), rows, unit="record", export=export)


def _pubmed_fields(article: ElementTree.Element) -> dict[str, str]:
    def texts(element: ElementTree.Element, *paths: str) -> list[str]:
        found = (one for path in paths for one in element.findall(path))
        return list(filter(None, (" ".join("".join(one.itertext()).split()) for one in found)))

    fields = {tag: texts(article, path) for tag, path in _PUBMED_PATHS.items()}
    authors = article.findall("*/Article/AuthorList/*") or article.findall("*/AuthorList/*")
    fields["AU"] = [
        " ".join(texts(one, "LastName", "Initials", "CollectiveName")) for one in authors
    ]
    ids = (f"*/ArticleId[@IdType='{kind}']" for kind in ("pubmed", "doi"))
    surest_first = *ids, "Citation"
    fields["References"] = [
        _LONE_AUTHOR.sub(r"\1,", text).replace(";", ",") if " " in text else text
        for reference in article.iter("Reference")
        for text in texts(reference, *surest_first)[:1]
    ]
    return {tag: (" " if tag.endswith("AB") else "; ").join(own) for tag, own in fields.items()}


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Scopus may leave out the line break between the last reference and the address."""
    for line, text in enumerate(lines, 1):
        if "UR  - " in text:
            yield from ((line, part) for part in _GLUED_ADDRESS.split(text))
        else:
            yield line, text


_ENTRY = re.compile(r"[ \t\ufeff]*@[a-zA-Z]+\s*[{(]")
_COMMENTED_OUT = re.compile(r"\s*%+\s*(?:@\w+\s*\{|[\w-]+\s*=)")
_ESCAPE = re.compile(r"\\([_&%$#])")
_BROKEN_ESCAPE = re.compile(r"(?<!\\)\\[\r\n]\s*(?=[{}])")  # Web of Science wraps lines anywhere
_AND = re.compile(r"\s+and\s+", re.IGNORECASE)
_COMMAND = re.compile(r"\\\S")
_PROSE = "title", "abstract", "author", "editor", "journal", "journaltitle", "booktitle"


def bibtex_sheet(path: Path, encoding: str) -> Sheet:
    """A column for each field, and `key`."""
    from bibtexparser.splitter import Splitter

    logging.getLogger("bibtexparser").setLevel(logging.ERROR)
    rows, strings = [], dict[str, str]()
    # An entry at a time, since keys may repeat and a file may be large.
    for line, text in _bibtex_entries(Lines(path, encoding)):
        library = Splitter(_BROKEN_ESCAPE.sub(r"\\", text)).split()
        strings |= {
            string.key.lower(): _bibtex_value(string.value, strings) for string in library.strings
        }
        # Scopus repeats a field for each funder.
        repeats = [block.ignore_error_block for block in library.failed_blocks]
        if None in repeats:
            raise ValueError(
                f"{path}, line {line}: the entry cannot be read as BibTeX, most often for a brace "
                "or a comma that is missing; mend or remove it"
            )
        rows += [(line, _bibtex_fields(entry, strings)) for entry in (*library.entries, *repeats)]
    return sheet_of_fields(str(path), rows, export=BIBTEX)


def _bibtex_entries(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    first, entry = 1, list[str]()
    for line, text in enumerate(lines, 1):
        if "@" in text and _ENTRY.match(text):
            yield first, "".join(entry)
            first, entry = line, []
        if not _COMMENTED_OUT.match(text):
            entry.append(text)
    yield first, "".join(entry)


def _bibtex_fields(entry: Any, strings: dict[str, str]) -> dict[str, str]:
    fields = {"key": entry.key.strip()}
    for field in entry.fields:
        name, value = field.key.strip().lower(), _bibtex_value(field.value, strings)
        if name == "cited-references":  # one a line, each with a full stop
            value = "; ".join(filter(None, (one.strip().rstrip(".") for one in value.splitlines())))
        if name in ("author", "editor"):
            value = _AND.sub("; ", value)
        if name in _PROSE:
            value = " ".join(value.split())
            value = latex_text(value) if _COMMAND.search(_ESCAPE.sub("", value)) else value
        fields.setdefault(name, _ESCAPE.sub(r"\1", value).replace("{", "").replace("}", "").strip())
    return fields


def _bibtex_value(written: str, strings: dict[str, str]) -> str:
    written = written.strip()
    return written[1:-1] if written[:1] in '{"' else strings.get(written.lower(), written)
