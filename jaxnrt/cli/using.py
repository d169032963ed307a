"""The commands that show a fitted model."""

from typing import Annotated

from typer import Option

import jaxnrt
from jaxnrt.cli.results import (
    WORDS_SHOWN,
    Folder,
    NumberOfThemes,
    Overwrite,
    Result,
    heed_edits,
    model_file,
)
from jaxnrt.cli.terminal import collecting_warnings, say, show

Encoding = Annotated[str, Option(help="The encoding of themes.csv and topics.csv.")]


def topics(
    result: Result,
    words: Annotated[int, Option(min=1, help="The number of words to show.")] = WORDS_SHOWN,
    encoding: Encoding = "utf-8",
) -> None:
    """Show the themes and the topics of a fitted model."""
    from jaxnrt.models.overview import read_overview
    from jaxnrt.report.listing import themes_text, topics_text

    overview = read_overview(model_file(result), words)
    notes = overview.notes
    heed_edits(result, notes, notes.default_topic_names or [], encoding)
    if notes.grouping:
        show(f"{themes_text(notes.grouping)}\n")
    show(topics_text(overview))


def report(
    result: Folder,
    themes: NumberOfThemes = None,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = False,
) -> None:
    """Write the report again, with your edits of themes.csv and topics.csv."""
    from jaxnrt.report.claiming import claiming
    from jaxnrt.report.files import REDRAWN, REPORT
    from jaxnrt.report.folder import write_report
    from jaxnrt.report.listing import themes_text
    from jaxnrt.utils.text import printable

    path = model_file(result, must_be_folder=True)
    with claiming(result, REDRAWN, [], overwrite), collecting_warnings() as cautions:
        model = jaxnrt.load(path)
        notices = write_report(result, model, encoding, themes)
    say(*notices, *cautions)
    if themes:
        show(themes_text(model.themes()._grouping))
    show(printable(str(result / REPORT)))
