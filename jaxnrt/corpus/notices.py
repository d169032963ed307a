"""Notices of what was read, and the warnings of something lost."""

import inspect
import warnings
from collections.abc import Iterable
from typing import Self


class Notice(str):
    """A line that may quote a user's paths and text. The report shows only its `summary`."""

    summary: str  # it must hold nothing but counts and our own words

    def __new__(cls, line: str, summary: str = "") -> Self:
        notice = super().__new__(cls, line)
        notice.summary = summary
        return notice

    @classmethod
    def of(cls, summary: str, examples: str = "") -> Self:
        return cls(f"{summary}: {examples}" if examples else summary, summary)


def as_notices(*lines: str) -> tuple[Notice, ...]:
    """A line with no summary is private as a whole."""
    return tuple(line if isinstance(line, Notice) else Notice(line) for line in lines)


def summaries(lines: Iterable[str]) -> list[str]:
    return [notice.summary for notice in as_notices(*lines) if notice.summary]


class DroppedInputWarning(UserWarning):
    """Part of the input could not be used. `Corpus.notices` has the same text."""


class UnsavedWorkWarning(UserWarning):
    """A checkpoint could not be written, and the fit goes on."""


def warn_dropped(notice: str) -> str:
    """Warn, and hand the notice back for keeping."""
    warn_at_caller(notice, DroppedInputWarning)
    return notice


def warn_at_caller(message: str, category: type[Warning]) -> None:
    """Warn at the user's own line of code."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("jaxnrt."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
