"""Parse CSV or TSV into rows of text cells that remember their line."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from jaxnrt.readers.files import Lines
from jaxnrt.readers.json_records import json_records
from jaxnrt.readers.tables import Record, Sheet
from jaxnrt.utils.wording import quoted

DELIMITERS = "\t,;|"
_SAMPLE_ROWS = 50
_LONGEST_FIELD = 2**31 - 1
# Blank lines, comments, the line that tells Excel the delimiter, and Dimensions' first line.
_PREAMBLE = re.compile(r'\s*$|#\s|#+\s*$|"?sep=.|"?About the data:')
_JSON = re.compile(r'\s*(?:\[\s*)?\{(?:\s*"|\s*$)|\s*\[\s*$')
Body = Callable[[], Iterable[str]]  # the lines, anew for each call


def text_sheet(path: Path, encoding: str, skip_rows: int, *, is_json: bool) -> Sheet:
    """JSON keys make a header."""
    lines = Lines(path, encoding)
    numbered = islice(enumerate(lines, 1), skip_rows, None)
    first_line, first_text = next((p for p in numbered if not _PREAMBLE.match(p[1])), (0, ""))
    if not first_line:
        return Sheet(str(path), [])

    def body() -> Iterable[str]:
        return islice(lines, first_line - 1, None)

    if is_json or _JSON.match(first_text):
        return json_records(path, body(), first_line)
    return Sheet(str(path), _delimited_records(path, body, first_line))


def _delimited_records(path: Path, body: Body, first_line: int) -> list[Record]:
    csv.field_size_limit(_LONGEST_FIELD)  # the default refuses a text of 128 kB
    delimiter = max(DELIMITERS, key=lambda delimiter: _regularity(body(), delimiter))

    def parse(quoting: Any, lines: Body = body) -> Iterator[Record]:
        return _parse(path, lines, first_line, delimiter, quoting)

    is_literal = delimiter == "\t" and _has_literal_quotes(parse)
    try:
        return list(parse(csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL))
    except ValueError:
        # Another way of quoting is believed only if every row then fits the header.
        for requote in _from_backslashes, partial(_from_undoubled, re.escape(delimiter)):
            with suppress(ValueError):
                records = list(parse(csv.QUOTE_MINIMAL, partial(requote, body)))
                if len({len(record.cells) for record in records}) == 1:
                    return records
        raise


def _from_backslashes(body: Body) -> Iterable[str]:
    """R's write.table puts a backslash before a quotation mark inside a field."""
    return (line.replace('\\"', '""') for line in body())


def _from_undoubled(delimiter: str, body: Body) -> Iterable[str]:
    """IEEE Xplore leaves one as it is. Only one before the next field closes its own."""
    field = re.compile(rf'(?:^|(?<={delimiter}))"(.*?)"(?={delimiter}(?! )|\s*$)')
    return (
        field.sub(lambda found: '"' + found[1].replace('"', '""') + '"', line) for line in body()
    )


def _has_literal_quotes(parse: Callable[[Any], Iterator[Record]]) -> bool:
    """Many programs write TSV without quoting, and a quotation mark is then only text.

    It must neither stop the reading nor join one row to the next.
    """
    header, *widths = [len(record.cells) for record in parse(csv.QUOTE_NONE)] or [0]
    if not set(widths) <= {header, header + 1}:  # Web of Science ends each row with a tab
        return False
    cells = (cell for record in parse(csv.QUOTE_MINIMAL) for cell in record.cells)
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
    path: Path, body: Body, first_line: int, delimiter: str, quoting: Any
) -> Iterator[Record]:
    # Strict, or a stray quotation mark swallows the rows after it.
    reader = csv.reader(
        body(), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    start = 0
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield Record(first_line + start, cells)
            start = reader.line_num
    except csv.Error:
        text = next(islice(body(), start, None)).strip()
        raise ValueError(
            f"{path}, line {first_line + start}: misplaced quotation mark in "
            f'{quoted(text)}; quote the whole field and double any " inside it'
        ) from None
