"""Parse JSON Lines, a JSON array or a page of an API into rows of cells."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from jaxnrt.readers.facts import flattened
from jaxnrt.readers.tables import Sheet, sheet_of_fields

# Numbers stay as written, since they may be ids. pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, object_hook=flattened
)
# Where the APIs of OpenAlex, Lens and Semantic Scholar put their papers, and what else a page has.
_LISTS, _WRAPPED = ("results", "data", "recommendedPapers"), ("citingPaper", "citedPaper")
_PAGE = {*_LISTS, "meta", "group_by", "total", "offset", "next", "token", "scroll_id", "max_score"}


def json_records(path: Path, lines: Iterable[str], first_line: int) -> Sheet:
    """The keys make a header."""
    values = list(_values(path, iter(lines), first_line))
    rows = [(line, fields) for line, value in values for fields in _objects(path, line, value)]
    is_by_line = [fields for _, fields in rows] == [value for _, value in values]
    numbered = rows if is_by_line else enumerate((fields for _, fields in rows), 1)
    cells = [(at, {key: _cell(fields[key]) for key in fields}) for at, fields in numbered]
    return sheet_of_fields(str(path), cells, unit="line" if is_by_line else "record")


def _values(path: Path, lines: Iterator[str], first_line: int) -> Iterator[tuple[int, Any]]:
    """A value a line or, if the first goes on beyond its line, one value."""
    for line, text in enumerate(lines, first_line):
        try:
            try:
                if text := text.removeprefix("\ufeff").strip():
                    yield line, _DECODER.decode(text)
            except json.JSONDecodeError as error:
                if line > first_line or error.pos < len(text):
                    raise
                yield line, _DECODER.decode("".join(chain([text, "\n"], lines)))
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(
                f"{path}, line {line + getattr(error, 'lineno', 1) - 1}: invalid JSON "
                f"({getattr(error, 'msg', 'nested too deeply')}); give one whole object a line, "
                "or one array of objects"
            ) from None


def _objects(path: Path, line: int, value: Any) -> Iterator[dict[str, Any]]:
    for item in value if isinstance(value, list) else [value]:
        if item is None and isinstance(value, list):  # an id that the API did not know
            continue
        if not isinstance(item, dict):
            raise ValueError(f"{path}, line {line}: not a JSON object; give one for each document")
        lists = [item[key] for key in _LISTS if isinstance(item.get(key), list)]
        if lists and item.keys() <= _PAGE:
            papers = _objects(path, line, lists[0])
            yield from (next(filter(None, map(one.get, _WRAPPED)), one) for one in papers)
        else:
            yield item


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else value
