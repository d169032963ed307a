"""The `jaxnrt` command."""

import gc
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr
from typing import TextIO, cast

import typer

from jaxnrt.cli.commands import demo, evaluate, fit, predict, report, topics, update
from jaxnrt.cli.options import with_groups
from jaxnrt.cli.terminal import IgnoringClosedPipe, say

app = typer.Typer(
    help="Topic models for documents that link to each other.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _command in (demo, fit, topics, report, update, predict, evaluate):
    app.command()(with_groups(_command))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. A user's mistake is one line and status 2."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    gc.set_threshold(100_000)  # importing and reading make many objects, and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with (
            redirect_stderr(cast(TextIO, IgnoringClosedPipe(sys.stderr))),
            warnings.catch_warnings(),
        ):
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            return app(arguments or ["--help"], prog_name="jaxnrt", standalone_mode=False) or 0
    except typer.TyperException as error:
        say(f"error: {error.format_message()} See --help.")
    except (ValueError, OSError) as error:
        say(f"error: {error}")
    except MemoryError as error:
        remedy = "" if "; use " in str(error) else "; use fewer sweeps, words or topics"
        say(f"error: out of memory: {error}{remedy}")
    return 2
