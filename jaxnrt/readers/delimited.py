"""Parse CSV or TSV, with any usual delimiter, into rows of text cells that know their line."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from jaxnrt.readers.files import Lines
from jaxnrt.utils.wording import quoted

DELIMITERS = "\t,;|"
_SAMPLE_ROWS = 50
_LONGEST_FIELD = 2**31 - 1
# Blank lines, comments, the line that tells Excel the delimiter, and Dimensions' first line.
_PREAMBLE = re.compile(r'\s*$|#\s|#+\s*$|"?sep=.|"?About the data:')


class Record(NamedTuple):
    """A row. Its cells are strings, except for lists and for values with no faithful text."""

    line: int
    cells: list[Any]


class Body:
    """The lines of a table from its first row on. They can be gone through many times."""

    def __init__(self, path: Path, encoding: str, skip_rows: int = 0) -> None:
        self.path, self._lines = path, Lines(path, encoding)
        numbered = islice(enumerate(self._lines, 1), skip_rows, None)
        rows = ((line, text) for line, text in numbered if not _PREAMBLE.match(text))
        self.first_line, self.first_text = next(rows, (0, ""))

    def __iter__(self) -> Iterator[str]:
        return islice(self._lines, self.first_line - 1, None)


def read_delimited(path: Path, encoding: str) -> list[Record]:
    """The rows that are not blank, any header among them, with their cells stripped."""
    return parse_delimited(Body(path, encoding))


def parse_delimited(body: Body) -> list[Record]:
    if not body.first_line:
        return []
    csv.field_size_limit(_LONGEST_FIELD)  # the default refuses a text of 128 kB
    delimiter = max(DELIMITERS, key=lambda delimiter: _regularity(body, delimiter))
    is_literal = delimiter == "\t" and _has_literal_quotes(body)
    try:
        return list(_parse(body, delimiter, csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL))
    except ValueError:
        # Another way of quoting is believed only if every row then fits the header.
        for lines in _requoted(body, re.escape(delimiter)):
            with suppress(ValueError):
                records = list(_parse(body, delimiter, lines=lines))
                if len({len(record.cells) for record in records}) == 1:
                    return records
        raise


def _requoted(body: Body, delimiter: str) -> Iterator[Iterable[str]]:
    """The lines with the quotation marks inside fields doubled, for each other way to write one."""
    yield (line.replace('\\"', '""') for line in body)  # R's write.table
    # IEEE Xplore leaves one as it is. Only one before the next field closes its own.
    field = re.compile(rf'(?:^|(?<={delimiter}))"(.*?)"(?={delimiter}(?! )|\s*$)')
    yield (field.sub(lambda found: '"' + found[1].replace('"', '""') + '"', line) for line in body)


def _has_literal_quotes(body: Body) -> bool:
    """Many programs write TSV without quoting, and a quotation mark is then only text.

    It must neither stop the reading nor join one row to the next.
    """
    header, *widths = [len(record.cells) for record in _parse(body, "\t", csv.QUOTE_NONE)] or [0]
    if not set(widths) <= {header, header + 1}:  # Web of Science ends each row with a tab
        return False
    cells = (cell for record in _parse(body, "\t") for cell in record.cells)
    try:
        return any("\n" in cell and "\t" in cell for cell in cells)
    except ValueError:
        return True


def _regularity(lines: Iterable[str], delimiter: str) -> tuple[bool, float, int, bool]:
    """How much the first rows look like a table when split at `delimiter`."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    widths = [len(row) for row in islice(filter(None, rows), _SAMPLE_ROWS)]
    width, times = max(
        Counter(width for width in widths if width > 1).items(),
        key=lambda item: item[1],
        default=(0, 0),
    )
    return widths[0] == width, times / len(widths), width, delimiter == ","


def _parse(
    body: Body, delimiter: str, quoting: Any = csv.QUOTE_MINIMAL, lines: Iterable[str] | None = None
) -> Iterator[Record]:
    # Strict, or a stray quotation mark swallows the rows after it.
    reader = csv.reader(
        lines or body, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    start = 0
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield Record(body.first_line + start, cells)
            start = reader.line_num
    except csv.Error:
        text = next(islice(body, start, None)).strip()
        raise ValueError(
            f"{body.path}, line {body.first_line + start}: misplaced quotation mark in "
            f'{quoted(text)}; quote the whole field and double any " inside it'
        ) from None
