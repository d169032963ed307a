"""Rows under a header, with columns found by name."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxnrt.utils.wording import counted, examples, quoted

if TYPE_CHECKING:
    from jaxnrt.readers.exports import Export

_LISTED_COLUMNS = 40
_END_NAMES = (("source", "target"), ("from", "to"), ("citing", "cited"), ("src", "dst"))
_NAME_PART = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # of cited_paper_id or CitedPaperID


class Record(NamedTuple):
    """A row. Its cells are strings, except for lists and for values with no faithful text."""

    line: int
    cells: list[Any]


class Sheet(NamedTuple):
    """The rows of any source that are not blank, any header among them."""

    name: str
    records: list[Record]
    unit: str = "line"
    has_header: bool = False  # the format says so; otherwise it has to be seen
    notices: tuple[str, ...] = ()
    export: "Export | None" = None  # if its format has shown that

    def at(self, record: Record) -> str:
        return f"{self.name}, {self.unit} {record.line}"


def column_key(name: Any) -> str:
    """What the spellings of a column's name share."""
    return " ".join(str(name).replace("_", " ").casefold().split())


def end_columns(header: Iterable[Any]) -> tuple[int, int] | None:
    """Where a header of links names the source and the target."""
    cells = list(map(str, header))
    whole_names = [{column_key(cell).removesuffix("id").strip()} for cell in cells]
    words = [set(map(str.casefold, _NAME_PART.findall(cell))) for cell in cells]
    for names, ends in product((whole_names, words), _END_NAMES):
        sources, targets = ([at for at, own in enumerate(names) if end in own] for end in ends)
        if len(sources) == len(targets) == 1 and sources != targets:
            return sources[0], targets[0]
    return None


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
