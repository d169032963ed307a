"""Read a column of dates as people write them."""

import calendar
import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import compress
from typing import NamedTuple

import numpy as np

from jaxnrt.corpus.notices import Notice
from jaxnrt.utils.wording import counted, examples, quoted

UNITS = "year", "month", "day"
Date = tuple[int, ...]  # the year, month and day, as far as they are known; year 0 is none

_MISSING = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "n.d.", "-", "?"}
_YEAR = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_WHOLE_YEAR = re.compile(rf"({_YEAR.pattern})(?:[.,]0+)?")
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_CLOCK = re.compile(r"[T ]\d\d?:\d\d(?::[\d.]+)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|[-+][\d:]{2,5}))?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)")
# Journals write "2007 Mar-Apr", "2007 Dec 15-21" and "Spring 2007", and RIS "2007///".
_END_OF_RANGE = re.compile(r"(?<=[a-z]{3})[-/][a-z]{3,9}\b|(?<=[a-z] \d\d)-\d\d\b|/+$", re.I)
_PART_OF_YEAR = re.compile(r"\b(?:spring|summer|autumn|fall|winter|q[1-4])\b", re.IGNORECASE)
_LONG_YEAR = re.compile(rf"({_YEAR.pattern})(?:[-/\u2013](\d\d|\d{{4}})|-?[Qq][1-4]|s)")
_EXCEL_MONTH = re.compile(r"([a-z]{3})-(\d\d)", re.IGNORECASE)  # Jan-20
# Each in English, and then in Spanish, Portuguese, French, Italian, German and Dutch.
_MONTHS = """
    jan|enero|janeiro|janvier|gennaio|januar|jänner|januari|ene|janv|gen
    feb|febrero|fevereiro|février|febbraio|februar|februari|fev|févr
    mar|marzo|março|mars|märz|maart|mrz|mrt apr|abril|avril|aprile|abr|avr
    may|mayo|maio|mai|maggio|mei|mag jun|junio|junho|juin|giugno|juni|giu
    jul|julio|julho|juillet|luglio|juli|juil|lug aug|agosto|août|augustus|ago
    sep|septiembre|setembro|septembre|settembre|set
    oct|octubre|outubro|octobre|ottobre|oktober|out|ott|okt nov|noviembre|novembro|novembre
    dec|diciembre|dezembro|décembre|dicembre|dezember|dic|dez|déc"""
_IN_ENGLISH = {"de": "", "er": ""} | {
    name: names.split("|")[0] for names in _MONTHS.split() for name in names.split("|")
}
_WORD = re.compile(r"[^\W\d_]+")
# What a text leaves open differs between these. Both years are leap years.
_DEFAULTS = datetime(4, 1, 1), datetime(8, 3, 2)


class Dates(NamedTuple):
    """`parts` has each document's year, month and day, with 0 for what is not known."""

    parts: np.ndarray
    unit: str  # the finest that all dated documents have
    notices: list[str]

    @property
    def is_dated(self) -> np.ndarray:
        return np.asarray(self.parts.any(axis=1))

    def times(self) -> np.ndarray:
        """In years, to the `unit`; NaN for a document without a date."""
        year, month, day = np.maximum(self._to(self.unit) - [0, 1, 1], 0).T
        return np.where(self.is_dated, year + (month + day / 31) / 12, np.nan)

    def periods(self, unit: str | None = None) -> tuple[np.ndarray, list[str]]:
        """Each document's period or -1, and the labels of the periods in time order."""
        dates = self._to(unit or self.unit)[self.is_dated]
        distinct, places = np.unique(dates, axis=0, return_inverse=True)
        periods = np.full(len(self.parts), -1)
        periods[self.is_dated] = places.ravel()
        return periods, [_label(*date) for date in distinct.tolist()]

    def _to(self, unit: str) -> np.ndarray:
        return np.asarray(self.parts * (np.arange(3) <= UNITS.index(unit)))


def read_dates(values: Sequence[str], name: str = "date") -> Dates | None:
    """None unless at least half of the values that are filled in are dates.

    Numbers are dates only if they all could be years or Unix times.
    """
    texts = [_CLOCK.sub("", value.strip()) for value in values]
    uses = Counter(text for text in texts if not is_missing(text))
    day_first, doubt = _day_order(uses, name)
    dates = {text: _parse(text, day_first) for text in uses}
    if any(date[0] for date in dates.values() if date):
        dates = {text: date if date and date[0] else () for text, date in dates.items()}
    num_dated = sum(uses[text] for text, date in dates.items() if date)
    odd_numbers = sum(uses[text] for text in uses if not dates[text] and _NUMBER.fullmatch(text))
    if not num_dated or 2 * num_dated < uses.total() or 10 * odd_numbers > num_dated:
        return None
    dates = {text: date or _only_year(text) for text, date in dates.items()}
    parts = np.array([(*dates.get(text, ()), 0, 0, 0)[:3] for text in texts])
    found = Dates(parts, UNITS[min(len(date) for date in dates.values() if date) - 1], doubt)
    if undated := [value.strip() for value in compress(values, ~found.is_dated)]:
        shown = examples(dict.fromkeys(filter(None, undated)), 3)
        summary = f"{counted(len(undated), 'document')} without a date in {quoted(name)}"
        found.notices.append(Notice.of(f"{summary} left out of the trends", shown))
    return found


def is_missing(text: str) -> bool:
    return text.strip().casefold() in _MISSING


def year_of(text: str) -> str:
    """The first year that a text names, or ""."""
    return year[0] if (year := _YEAR.search(text)) else ""


def _day_order(texts: Collection[str], name: str) -> tuple[bool | None, list[str]]:
    """Whether 03/02/2015 begins with the day, if the column's other dates tell."""
    matches = list(filter(None, map(_DAY_AND_MONTH.fullmatch, texts)))
    day_first, month_first = (any(int(match[at]) > 12 for match in matches) for at in (1, 3))
    if day_first != month_first or not matches:
        return day_first, []
    return None, [
        f"only the years of {quoted(name)} are used, since in {quoted(matches[0][0])} either "
        "number could be the month; for months, write dates as 2015-02-03"
    ]


def _parse(text: str, day_first: bool | None) -> Date:
    if _NUMBER.search(text):  # alone, "out" and "Mars" are more likely categories
        text = _WORD.sub(lambda word: _IN_ENGLISH.get(word[0].lower(), word[0]), text)
    if year := _WHOLE_YEAR.fullmatch(text):
        return (int(year[1]),)
    # 2020Q1, 1990s and 2019-20, but 2011-12 is a month.
    if (year := _LONG_YEAR.fullmatch(text)) and not 1 <= int(year[2] or 0) <= 12:
        return (int(year[1]),)
    if month := _EXCEL_MONTH.fullmatch(text):
        return _parse_words(f"{month[1]} 15 {month[2]}", False)[:2]
    if seconds := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(seconds[1]), UTC).timetuple()[:3]
    if _NUMBER.fullmatch(text) and not (len(text) == 8 and _YEAR.fullmatch(text[:4])):
        return ()
    if _DAY_AND_MONTH.fullmatch(text):
        return _parse_words(text, bool(day_first))[: 1 if day_first is None else 3]
    return _parse_words(_PART_OF_YEAR.sub("", _END_OF_RANGE.sub("", text)), False)


def _parse_words(text: str, day_first: bool) -> Date:
    from dateutil.parser import parse

    with suppress(ValueError, ArithmeticError), warnings.catch_warnings(action="ignore"):
        one, other = (parse(text, default=day, dayfirst=day_first) for day in _DEFAULTS)
        year, month, day = (
            getattr(one, unit) if getattr(one, unit) == getattr(other, unit) else 0
            for unit in UNITS
        )
        # Two digits alone are a year only beside a day and a month.
        if year and (day or str(year) in text):
            return (year, month, day)[: 3 if month and day else 2 if month else 1]
        if month and text.rstrip(".").isalpha():
            return 0, month
    return ()


def _only_year(text: str) -> Date:
    """Among dates, "c. 1999" and "2019a" are years."""
    return (int(year),) if (year := year_of(text)) else ()


def _label(year: int, month: int, day: int) -> str:
    if not year:
        return calendar.month_name[month]
    return "-".join(f"{part:02}" for part in (year, month, day) if part)
