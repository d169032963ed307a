"""Results on standard output, and notices and warnings on standard error."""

import errno
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from jaxnrt.utils.text import printable


class IgnoringClosedPipe:
    """A fit is worth finishing when nobody reads its progress any more."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with _ignoring_closed_pipe(self._stream):
            self._stream.write(text)

    def flush(self) -> None:
        with _ignoring_closed_pipe(self._stream):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _ignoring_closed_pipe(stream: TextIO) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for it
            raise
        # Or what is left in the buffer would fail again at exit.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def show(text: str) -> bool:
    """Print a result, and tell whether it is still read: `| head` is no reason to fail."""
    with _ignoring_closed_pipe(sys.stdout):
        print(text, flush=True)
        return True
    return False


def say(*lines: str) -> None:
    """They may quote a user's text or the name of a file, which must not steer the terminal."""
    sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))


def say_what_was_read(what: object, notices: tuple[str, ...]) -> None:
    say(f"Read {what}.", *(f"  {notice}" for notice in notices))


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """The list gets a line for each distinct warning. What cannot wait is also said at once."""
    from jaxnrt.corpus.notices import UnsavedWorkWarning
    from jaxnrt.utils.nvidia import UnusedCardWarning

    lines: list[str] = []

    def collect(message: Warning | str, *_: object, **__: object) -> None:
        if (line := f"warning: {message}") not in lines:
            lines.append(line)
            if isinstance(message, UnsavedWorkWarning | UnusedCardWarning):
                say(line)

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = collect
        yield lines
