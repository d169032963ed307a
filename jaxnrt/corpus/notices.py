"""Wording for the one-line notices and errors, and the warnings of something lost."""

import inspect
import warnings
from collections.abc import Iterable
from itertools import islice

_LONGEST_QUOTE = 60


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


def counted(number: int, noun: str) -> str:
    """'1 link', '2,000 links'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spelled(option: str) -> str:
    """An option as Python and the command line spell it."""
    return f"{option}= (--{option.replace('_', '-')})"


def quoted(value: object) -> str:
    """A user's value, short and on one line whatever it holds."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def examples(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, quoted."""
    first = list(islice(values, limit + 1))
    return ", ".join(map(quoted, first[:limit])) + (", ..." if len(first) > limit else "")
