"""BibTeX, as Scopus, Web of Science and reference managers write it."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jaxnrt.corpus.text.markup import latex_text
from jaxnrt.readers.exports import BIBTEX
from jaxnrt.readers.files import Lines
from jaxnrt.readers.tables import Sheet, sheet_of_fields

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
    for line, text in _entries(Lines(path, encoding)):
        library = Splitter(_BROKEN_ESCAPE.sub(r"\\", text)).split()
        strings |= {string.key.lower(): _value(string.value, strings) for string in library.strings}
        # Scopus repeats a field for each funder.
        repeats = [block.ignore_error_block for block in library.failed_blocks]
        if None in repeats:
            raise ValueError(
                f"{path}, line {line}: the entry cannot be read as BibTeX, most often for a brace "
                "or a comma that is missing; mend or remove it"
            )
        rows += [(line, _fields(entry, strings)) for entry in (*library.entries, *repeats)]
    return sheet_of_fields(str(path), rows, export=BIBTEX)


def _entries(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    first, entry = 1, list[str]()
    for line, text in enumerate(lines, 1):
        if "@" in text and _ENTRY.match(text):
            yield first, "".join(entry)
            first, entry = line, []
        if not _COMMENTED_OUT.match(text):
            entry.append(text)
    yield first, "".join(entry)


def _fields(entry: Any, strings: dict[str, str]) -> dict[str, str]:
    fields = {"key": entry.key.strip()}
    for field in entry.fields:
        name, value = field.key.strip().lower(), _value(field.value, strings)
        if name == "cited-references":  # one a line, each with a full stop
            value = "; ".join(filter(None, (one.strip().rstrip(".") for one in value.splitlines())))
        if name in ("author", "editor"):
            value = _AND.sub("; ", value)
        if name in _PROSE:
            value = " ".join(value.split())
            value = latex_text(value) if _COMMAND.search(_ESCAPE.sub("", value)) else value
        fields.setdefault(name, _ESCAPE.sub(r"\1", value).replace("{", "").replace("}", "").strip())
    return fields


def _value(written: str, strings: dict[str, str]) -> str:
    written = written.strip()
    return written[1:-1] if written[:1] in '{"' else strings.get(written.lower(), written)
