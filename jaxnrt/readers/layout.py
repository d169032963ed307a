"""How the documents are stored, as the user has said it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from jaxnrt.readers.exports import export_of, lists_papers
from jaxnrt.readers.facts import DETAILS
from jaxnrt.readers.formats import FORMAT_OPTION, FORMATS
from jaxnrt.readers.tables import column_key
from jaxnrt.utils.wording import quoted, spelled

ID_OPTION = spelled("id_column")
TEXT_OPTION = "text_columns= (--text-column)"
LINKS_OPTION = spelled("links_column")
LABELS_OPTION = spelled("labels_column")
METADATA_OPTION = "metadata_columns= (--title-column, --trend-column)"
ID, TEXT = "id", "text"


@dataclass(frozen=True)
class Layout:
    """The options of `read` that say how the documents are stored."""

    format: str | None = None
    id_column: str | None = None
    text_columns: tuple[str, ...] = ()
    links_column: str | None = None
    labels_column: str | None = None
    metadata_columns: tuple[str, ...] = ()
    vocabulary: Path | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    optional_columns: tuple[str, ...] = ()  # metadata, where a table has them
    has_token_lists: bool = False
    reads_markdown: bool = True
    has_links: bool = False  # from elsewhere, in place of those that the format holds
    fitted: Mapping[str, Any] | None = None  # the `choices` of the fit that these documents are for

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise ValueError(
                f"{FORMAT_OPTION} must be one of {', '.join(FORMATS)}, not {quoted(self.format)}"
            )
        if not isinstance(self.skip_rows, Integral) or self.skip_rows < 0:
            raise ValueError(
                f"{spelled('skip_rows')} must be a whole number, 0 or more, "
                f"not {quoted(self.skip_rows)}"
            )

    @property
    def columns(self) -> list[str]:
        """Those that a plain table needs, or none if that waits on its header."""
        single = self.id_column or ID, self.links_column, self.labels_column
        named = [*filter(None, single), *(self.text_columns or [TEXT]), *self.metadata_columns]
        return [] if self.fitted or self.optional_columns else named

    @property
    def choices(self) -> dict[str, Any]:
        """What a model keeps, to read new documents in the same way."""
        names = "format", "id_column", "text_columns", "links_column"
        return {name: value for name in names if (value := getattr(self, name))}

    def for_header(self, header: Iterable[Any]) -> "Layout":
        """With the fit's columns for those not given, and the optional ones that it has."""
        present, fitted = set(map(column_key, header)), self.fitted or {}
        taken = {
            name: fitted[name]
            for name in ("id_column", "links_column")
            if name in fitted and not getattr(self, name) and column_key(fitted[name]) in present
        }
        if not self.text_columns and (texts := fitted.get("text_columns")):
            is_there = [column_key(name) in present for name in texts]
            if all(is_there) or not (
                TEXT in present or export_of(present) or lists_papers(present)
            ):
                taken["text_columns"] = tuple(texts)
        optional = (name for name in self.optional_columns if name not in DETAILS)  # any table's
        found = (name for name in optional if column_key(name) in present)
        return replace(self, **taken, metadata_columns=(*self.metadata_columns, *found))

    def refuse(self, options: Iterable[str], source: str) -> None:
        """An option that means nothing for a source must not pass as obeyed."""
        spellings = {"text_columns": TEXT_OPTION, "metadata_columns": METADATA_OPTION}
        for name in options:
            if getattr(self, name) not in (getattr(Layout, name), ID, (TEXT,)):
                option = spellings.get(name, spelled(name))
                raise ValueError(f"{option} does not apply to {source}; leave it out")
