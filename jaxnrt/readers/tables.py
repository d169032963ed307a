"""Rows under a header, with columns found by their name or by the fact that they hold."""

import ast
import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from jaxnrt.corpus.bibliography import AUTHORS, DATABASE_CITATIONS, KEYWORDS, VENUE, find_doi
from jaxnrt.corpus.dates import year_of
from jaxnrt.corpus.names import as_name, column_key
from jaxnrt.corpus.text.cleaning import without_html
from jaxnrt.readers.delimited import Record
from jaxnrt.readers.exports import (
    PAPERS,
    PUBMED,
    SCOPUS,
    VAGUE,
    Export,
    alternatives,
    lists_papers,
    name_key,
)
from jaxnrt.utils.wording import counted, examples, quoted

MADE_UP = "no-id-"
_LISTED_COLUMNS = 40


# How R, pandas, spreadsheets and databases write that a value is missing.
MISSING = frozenset(
    ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "none"]
)
_INDEX = "abstract_inverted_index"  # OpenAlex's abstract, as {word: [positions]}
# The field that stands for an object, such as a reference or a journal.
_LABELS = alternatives("lensid|paperid|patcit|nplcit|title|name|collectivename|literal|value|text")

_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_PRINTED_OBJECT = re.compile(r"""\[?\{['"}]|\[\[['"]""")
_PRINTED_LIST = re.compile(rf"\[(?:(?:{_STRING}|\d+),?\s*)*+\]")
_ITEM = re.compile(rf"{_STRING}|\d+")
_WORD_AND_PLACES = re.compile(rf"({_STRING}): ?(\[[\d, ]+\])")

_LAST_STOP = re.compile(r"(?<=\w\w)\.$")  # PubMed ends each title with one
_THOUSANDS = re.compile(r"(?<=^\d)[,.'\s](?=\d{3}(?!\d))")  # a spreadsheet's, as in 2.015
UNKNOWN = re.compile(r"\[(?:no [a-z ]+ available|anonymous)\]", re.IGNORECASE)
_AFTER_INITIALS = re.compile(r"(?<=\.), (?!Jr|Sr|I+\b)")  # Scopus joined authors so until 2022
# In 2025 it wrote "A., Quill, Ada".
_INITIALS_FIRST = re.compile(r"(?:^|(?<=; ))(?:[^\W\d_]\.[ -]?)+, (?=[^,;]+, )")
_ADDRESS_AFTER_NAME = re.compile(r"(?<=\.), [^\s;@]++@[^\s;]+")  # in Scopus's RIS
_BETWEEN_NAMES = re.compile(r"(?:,? (?:and|&)|,) (?![JS]r\b|I+\b)")
_WHOLE_NAME = re.compile(r"(?=.*[^\W\d_]{2})\S+ \S")  # unlike "Quill" and "A. B."
_KEYWORD_SEPARATORS = [re.compile(marks) for marks in (r"[;|]", r"\n", ",")]  # the surest first
_MESH_MARKS = re.compile(r"\*|/[^;]*")  # of a major topic, and its subheadings
_COUNT = re.compile(r"(\d{1,3}(?:[,.' ]\d{3})+|\d{1,9})(?:[.,]00?)?", re.ASCII)
_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+?0?[0-8]", re.ASCII)
_SEVERAL_NUMBERS = re.compile(r"\d[;,|\s]+\d")
_COUNT_IN_NOTE = re.compile(
    r"\b(?:cited by(?: \(since \d+\))?|times cited[a-z ]{0,40}?)[\s:]+(\d{1,9})"
    r"(?=\s*(?:;|$)|\s+(?-i:[A-Z]))",  # but not in "cited by 3 reviews"
    re.IGNORECASE | re.ASCII,
)


class Sheet(NamedTuple):
    """The rows of any source that are not blank, any header among them."""

    name: str
    records: list[Record]
    unit: str = "line"
    has_header: bool = False  # the format says so; otherwise it has to be seen
    notices: tuple[str, ...] = ()
    export: Export | None = None  # if its format has shown that

    def at(self, record: Record) -> str:
        return f"{self.name}, {self.unit} {record.line}"


def sheet_of_fields(name: str, rows: Sequence[tuple[int, dict[str, Any]]], **options: Any) -> Sheet:
    """From each record's line and its named fields. The names make a header."""
    names = list(dict.fromkeys(key for _, fields in rows for key in fields))
    records = [Record(line, [fields.get(key, "") for key in names]) for line, fields in rows]
    return Sheet(name, [Record(0, names), *records] if rows else [], has_header=True, **options)


def _repeats(row: Record, header: Record) -> bool:
    """The second file's byte order mark keeps its first name from being unquoted."""
    first = str(row.cells[0]).removeprefix("\ufeff")
    return first.strip('"') == header.cells[0] and row.cells[1:] == header.cells[1:]


class Table:
    """A header and the rows below it, each as wide as the header."""

    def __init__(self, sheet: Sheet, header: Record, rows: Sequence[Record]) -> None:
        self.sheet = sheet
        self.columns = list(map(str, header.cells))
        # Files that were joined end to end repeat their header.
        self.rows = [row for row in rows if sheet.has_header or not _repeats(row, header)]
        self._check_widths()

    def has(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.columns)

    def position(self, name: str, option: str) -> int:
        """The column with this name: spelled exactly if there is one, else ignoring case."""
        found = [i for i, column in enumerate(self.columns) if column == name] or [
            i for i, column in enumerate(self.columns) if column_key(column) == column_key(name)
        ]
        if not found:
            raise ValueError(
                f"{self.sheet.name} has no column {quoted(name)}; choose one with {option} from "
                f"{examples(self.columns, _LISTED_COLUMNS)}"
            )
        if len(found) > 1:
            raise ValueError(
                f"{self.sheet.name} has {len(found)} columns named {quoted(name)}; "
                "rename all but one"
            )
        return found[0]

    def strings(self, position: int) -> list[str]:
        """A column that holds one string a row."""
        for row in self.rows:
            if not isinstance(row.cells[position], str):
                raise self._wrong_type(row, position, "a string or a number")
        return [row.cells[position] for row in self.rows]

    def strings_or_lists(self, position: int) -> list[str | list[str]]:
        """A column that may also hold lists of strings."""
        for row in self.rows:
            cell = row.cells[position]
            items = cell if isinstance(cell, list) else [cell]
            if not all(isinstance(item, str) for item in items):
                raise self._wrong_type(row, position, "a string or a list of strings")
        return [row.cells[position] for row in self.rows]

    def _wrong_type(self, row: Record, position: int, wanted: str) -> ValueError:
        if isinstance(row.cells[position], float):
            wanted = "text where it was made, since a number this long may have lost digits"
        return ValueError(
            f"{self.sheet.at(row)}: {quoted(self.columns[position])} is "
            f"{quoted(row.cells[position])}; make it {wanted}"
        )

    def _check_widths(self) -> None:
        """A row of another width has its cells under the wrong names."""
        width = len(self.columns)
        # A delimiter that ends only the header, or ends every other row, moves nothing.
        row_widths = {len(row.cells) for row in self.rows}
        if len(row_widths) == 1:
            (common,) = row_widths
            if common < width and not any(self.columns[common:]):
                self.columns = self.columns[:common]
                return
            if common > width and not any(any(row.cells[width:]) for row in self.rows):
                return
        for row in self.rows:
            if len(row.cells) != width:
                raise ValueError(
                    f"{self.sheet.at(row)} has {counted(len(row.cells), 'field')}, not "
                    f"{width}: {examples(row.cells, 4)}; complete or remove the row, and put "
                    "quotation marks around text that holds the delimiter or a line break"
                )


def made_up_id(*facts: object) -> str:
    """The same in any file and order, so that later files can be added."""
    text = "\n".join(map(str, facts)).encode(errors="replace")
    return f"{MADE_UP}{hashlib.sha256(text).hexdigest()[:12]}"


class Facts:
    """The columns of a table, by what they hold. Without an export, only usual names count.

    `named` has the columns that the user chose for some facts.
    """

    def __init__(
        self,
        table: Table,
        export: Export | None,
        missing: frozenset[str] = MISSING,
        named: Mapping[str, str] = {},
    ):
        self.table, self.export, self._missing = table, export, missing
        self._named = named
        self._positions: dict[str, list[int]] = defaultdict(list)
        for at, name in enumerate(table.columns):
            self._positions[name_key(name)].append(at)
        self._used: dict[str, list[str]] = {}

    def column(
        self, fact: str, convert: Callable[[str], str] = str, names: Sequence[str] = ()
    ) -> list[str]:
        """From the first of the fact's columns that is filled, in each row."""
        values = [""] * len(self.table.rows)
        self._used[fact], present = [], []
        if fact in self._named:
            names = [self._named[fact].replace(".", " ")]
        vague = [] if fact in self._named else self._vague_names(fact)
        for name in [*(names or (self.export or PAPERS).names(fact)), *vague]:
            # An index gives many more keywords than authors do, and other ones, so they do not mix.
            if all(values) or ((name in vague or fact == KEYWORDS) and any(values)):
                break
            for column, cells, path in self._sources(name):
                gaps = values.count("")
                values = [
                    value or (convert(text) if (text := self._text(cell, path)) else "")
                    for value, cell in zip(values, cells, strict=True)
                ]
                if values.count("") < gaps:
                    self._used[fact].append(".".join([column, *path]))
                if not path:
                    present.append(column)
        if len(values) == 1:  # one paper may well lack what the others in its folder have
            self._used[fact] += present
        return values

    def used(self, *facts: str) -> list[str]:
        return [name for fact in facts for name in self._used.get(fact, [])[:1]]

    def titles(self) -> list[str]:
        return [_LAST_STOP.sub("", _one_line(title)) for title in self.column("title")]

    def years(self) -> list[str]:
        return self.column("year", _year)

    def authors(self) -> list[str]:
        """Commas divide them in a column that has no semicolon, and whole names between most."""
        cells = self.column("authors")
        if not any(";" in cell for cell in cells):
            lists = [_BETWEEN_NAMES.split(cell) for cell in cells]
            several = [names for names in lists if len(names) > 1]
            whole = [names for names in several if all(map(_WHOLE_NAME.match, names))]
            # One "De Luca, Ada Bea" shows nothing.
            if 2 * len(whole) > len(several) and sum(map(len, whole)) > 2:
                cells = list(map("; ".join, lists))
        return list(map(self._authors, cells))

    def details(self) -> dict[str, list[str]]:
        return {
            "title": self.titles(),
            "year": self.years(),
            AUTHORS: [_listed(names.split(";")) for names in self.authors()],
            VENUE: list(map(_one_line, self.column(VENUE))),
            "doi": self.column("doi", find_doi),
            KEYWORDS: self._keywords(),
            DATABASE_CITATIONS: self._citation_counts(),
        }

    def _vague_names(self, fact: str) -> list[str]:
        is_of_papers = self.export is PAPERS or (
            self.export is None
            and fact == VENUE
            and lists_papers(self.table.columns, has_text=True)
        )
        names = alternatives(VAGUE.get(fact, "")) if is_of_papers else []
        return sorted(names, key=self._characters, reverse=True)  # a teaser may be beside the text

    def _keywords(self) -> list[str]:
        """Line breaks or commas divide them too, if more cells have those than have semicolons."""
        cells = self.column(KEYWORDS, without_html)
        if self.export and self.export.name == PUBMED.name and self.used(KEYWORDS) == ["MH"]:
            return [_MESH_MARKS.sub("", cell) for cell in cells]
        usual = max(_KEYWORD_SEPARATORS, key=lambda mark: sum(map(bool, map(mark.search, cells))))
        separator = re.compile(f"[;|]|{usual.pattern}")
        return [_listed(separator.split(cell)) for cell in cells]

    def _citation_counts(self) -> list[str]:
        """Scopus and Web of Science put them in a note in RIS, and Scopus in BibTeX too."""
        cells = self.column(DATABASE_CITATIONS, _plain_number)
        if any(_SEVERAL_NUMBERS.search(cell) for cell in cells if not _COUNT.fullmatch(cell)):
            return [""] * len(cells)  # they are the ids of the citing documents
        pairs = zip(cells, self.column("note"), strict=True)
        found = (_COUNT.fullmatch(cell) or _COUNT_IN_NOTE.search(note) for cell, note in pairs)
        return [str(int(re.sub(r"\D", "", count[1]))) if count else "" for count in found]

    def _characters(self, name: str) -> int:
        return sum(len(str(cell)) for _, cells, _ in self._sources(name) for cell in cells)

    def _sources(self, name: str) -> Iterator[tuple[str, list[Any], list[str]]]:
        """Each column that has the name or its start, its cells, and the rest of the name."""
        parts, rows = name.split("."), self.table.rows
        for end in range(len(parts), 0, -1):
            for at in self._positions.get(name_key("".join(parts[:end])), ()):
                column, cells = self.table.columns[at], [row.cells[at] for row in rows]
                is_index = name_key(column) == name_key(_INDEX)
                yield column, list(map(_abstract, cells)) if is_index else cells, parts[end:]
        if name_key(name) == name_key(_INDEX):  # pandas.json_normalize gives each word a column
            columns = enumerate(column.partition(".") for column in self.table.columns)
            words = {at: word for at, (start, _, word) in columns if word and start == _INDEX}
            if words:
                found = (
                    {words[at]: row.cells[at] for at in words if row.cells[at]} for row in rows
                )
                yield _INDEX, list(map(_abstract, found)), []

    def _text(self, cell: Any, path: Sequence[str]) -> str:
        text = _text_at(cell, path) if cell else ""
        return "" if len(text) < 5 and text in self._missing else text

    def _authors(self, names: str) -> str:
        names = _ADDRESS_AFTER_NAME.sub("", _INITIALS_FIRST.sub("", names))
        if ";" not in names and self.export is SCOPUS:
            names = _AFTER_INITIALS.sub("; ", names)
        elif ";" not in names and "," in names and self.export in (PAPERS, None):
            names = names.replace(" and ", "; ")
        return _one_line(names.replace("|", "; "))


def flattened(fields: dict[str, Any]) -> dict[str, Any]:
    """A work's abstract as text, which takes a twentieth of the memory. Other objects stay."""
    if isinstance(fields.get(_INDEX), dict):
        fields[_INDEX] = _abstract(fields[_INDEX])
    return fields


def _text_at(value: Any, path: Sequence[str]) -> str:
    """The text under these keys of nested objects. The items of lists are joined by "; "."""
    if isinstance(value, str):
        return _printed_text(value, path) if value[:1] in "[{" else "" if path else value
    if isinstance(value, dict):
        if path and (key := path[0].replace(" ", "_")) in value:  # as most are spelled
            return _text_at(value[key], path[1:])
        fields = {name_key(str(key)): field for key, field in value.items()}
        if path:
            return _text_at(fields.get(name_key(path[0])), path[1:])
        if surname := fields.get("lastname") or fields.get("family"):
            return _name([surname, fields.get("firstname") or fields.get("given")])
        return _text_at(next(filter(None, map(fields.get, _LABELS)), ""), ())
    if isinstance(value, list | tuple | np.ndarray):
        items = list(value)
        if items and isinstance(items[0], dict) and "lang" in items[0]:  # translations
            items = [item for item in items if item.get("lang") == "en"][:1] or items[:1]
        texts = (_name(one) if isinstance(one, list) else _text_at(one, path) for one in items)
        return "; ".join(filter(None, texts))
    return "" if path else as_name(value)


def _printed_text(text: str, path: Sequence[str]) -> str:
    """Of a list or an object as pandas prints it. Patterns are tried first, for their speed."""
    if _PRINTED_LIST.fullmatch(text):
        return "" if path else "; ".join(map(_unquoted, _ITEM.findall(text)))
    if _PRINTED_OBJECT.match(text):
        if path and (found := _printed_field(*path[-2:]).findall(text)):
            return "; ".join(map(_unquoted, found))
        for parse in json.loads, ast.literal_eval:
            with suppress(SyntaxError, TypeError, ValueError, RecursionError):
                return _text_at(parse(text), path)
    return "" if path else text


def _name(parts: list[Any]) -> str:
    """From the surname and the given names."""
    return ", ".join(filter(None, map(as_name, parts)))


@cache
def _printed_field(*keys: str) -> re.Pattern[str]:
    names = (f"""['"]{key.replace(" ", "_?")}['"]: ?""" for key in keys)
    return re.compile(r"\{[^{}]*?".join(names) + f"({_STRING})", re.IGNORECASE)


def _unquoted(string: str) -> str:
    if "\\" in string:
        with suppress(SyntaxError, ValueError):
            text = str(ast.literal_eval(string.replace("\\/", "/")))
            return text.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON's pairs
    return string if string.isdigit() else string[1:-1]


def _abstract(index: Any) -> str:
    """From each word's positions."""
    if isinstance(index, str):
        if not index.startswith("{"):
            return index
        index = {_unquoted(word): places for word, places in _WORD_AND_PLACES.findall(index)}
    try:
        words = {
            float(place): word
            for word, places in dict(index).items()
            if places is not None
            for place in (places[1:-1].split(",") if isinstance(places, str) else places)
        }
    except (TypeError, ValueError):
        raise ValueError(
            f"an {_INDEX} is {quoted(index)}; it needs a list of positions for each word"
        ) from None
    return " ".join(words[place] for place in sorted(words))


def _listed(items: list[str]) -> str:
    return "; ".join(filter(None, (" ".join(item.split()) for item in items)))


def _plain_number(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return f"{float(text):.0f}" if _EXPONENT.fullmatch(text) else text


def _year(text: str) -> str:
    return year_of(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text)))


def _one_line(text: str) -> str:
    return " ".join(UNKNOWN.sub("", without_html(text)).split())
