"""What is known of each document beside its words: its title, its year and other columns."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxnrt.corpus.bibliography import AUTHORS, DATABASE_CITATIONS, DOI, DOI_PREFIX, VENUE, YEAR
from jaxnrt.corpus.dates import year_of
from jaxnrt.corpus.names import as_name, as_ordered_list
from jaxnrt.corpus.spellings import name_parts
from jaxnrt.utils.text import plain_title, unescaped
from jaxnrt.utils.wording import counted, examples, quoted

Columns = dict[str, list[str]]
_DOI = re.compile(rf"\b{DOI_PREFIX}\S+")
_COUNT = re.compile(r"[0-9]{1,9}(?:\.0)?")


class Catalogue(NamedTuple):
    ids: tuple[str, ...]
    given_titles: list[str] | None
    metadata: Columns

    def titles(self) -> list[str]:
        """A document without a title goes by its id."""
        pairs = zip(self.given_titles or self.ids, self.ids, strict=True)
        return [
            plain_title(title) if title.strip() and title != name else name for title, name in pairs
        ]

    def column(self, values: Any, argument: str) -> list[str]:
        """One text for each document, empty where it is missing."""
        texts = list(map(as_name, as_ordered_list(values, argument)))
        if len(texts) != len(self.ids):
            raise ValueError(
                f"{argument} has length {len(texts):,} for {counted(len(self.ids), 'document')}; "
                "give one for each, in the order of the corpus"
            )
        return texts

    def with_titles(self, titles: Any) -> "Catalogue":
        return self if titles is None else self._replace(given_titles=self.column(titles, "titles"))

    def field(self, name: str) -> list[str] | None:
        """A column of the metadata, in any letter case."""
        return next((self.metadata[key] for key in self._keys(name)), None)

    def columns(self, given: Any, argument: str) -> Columns:
        """From a column's name, its values, or a table or dict of several; by default the year."""
        if given is None:
            return {key: self.metadata[key] for key in self._keys(YEAR)[:1]}
        if isinstance(given, str):
            if not (keys := self._keys(given)):
                raise ValueError(
                    f"{argument} names {quoted(given)}, but the model's columns are "
                    f"{examples(self.metadata, 10) or 'none'}; give a value for each document"
                )
            return {keys[0]: self.metadata[keys[0]]}
        if not isinstance(given, Mapping) and getattr(given, "ndim", 1) == 1:
            name = getattr(given, "name", None)
            given = {"group" if name is None else name: given}
        if not hasattr(given, "items"):
            raise ValueError(f"{argument} must be one column, or a DataFrame or dict of several")
        return {str(name): self.column(values, argument) for name, values in given.items()}

    def one_column(self, given: Any, argument: str) -> tuple[str, list[str]]:
        """Its name and its values."""
        if len(columns := self.columns(given, argument)) != 1:
            raise ValueError(f"{argument} must be one column, with a value for each document")
        return columns.popitem()

    def dois(self) -> list[str]:
        """From the column of that name, or from an id that holds one."""
        pairs = zip(self.field(DOI) or self.ids, self.ids, strict=True)
        found = (_DOI.search(doi) or _DOI.search(name) for doi, name in pairs)
        return [match[0] if match else "" for match in found]

    def bylines(self) -> Columns:
        """Those of the year, authors, venue and DOI that are known."""
        fields = {name: self.field(name) for name in (YEAR, AUTHORS, VENUE, DOI)}
        return {name: column for name, column in fields.items() if column}

    def years(self) -> np.ndarray:
        """NaN where unknown."""
        cells = self.field(YEAR) or [""] * len(self.ids)
        years = {cell: float(year_of(cell) or "nan") for cell in set(cells)}
        return np.array([years[cell] for cell in cells])

    def database_citations(self) -> np.ndarray:
        """From any work, as the database counted them. NaN where unknown."""
        cells = self.field(DATABASE_CITATIONS) or [""] * len(self.ids)
        return np.array([float(cell) if _COUNT.fullmatch(cell) else np.nan for cell in cells])

    def short_citations(self, rows: Iterable[int]) -> list[str]:
        """As "Quill et al. (2004)". A document without authors goes by its title."""
        authors, years, titles = self.field(AUTHORS), self.years(), self.titles()

        def cited(row: int) -> str:
            names = [name for name in unescaped(authors[row]).split(";") if name] if authors else []
            first = [name_parts(name)[0] for name in names[:2]]
            who = f"{first[0]} et al." if len(names) > 2 else " and ".join(first)
            return (who or titles[row]) + ("" if np.isnan(years[row]) else f" ({years[row]:.0f})")

        return list(map(cited, rows))

    def _keys(self, name: str) -> list[str]:
        alike = (key for key in self.metadata if key.casefold() == name.casefold())
        return sorted(alike, key=lambda key: key != name)
