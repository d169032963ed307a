"""The command that adds documents to a result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import jaxnrt
from jaxnrt.cli.options import TableOptions
from jaxnrt.cli.results import Folder, Overwrite, model_file, print_results
from jaxnrt.cli.terminal import collecting_warnings, say, say_what_was_read

if TYPE_CHECKING:
    from jaxnrt.models.base import TopicModel


def update(
    result: Folder,
    new: Annotated[
        list[Path], Argument(help="Files of new documents, read with the fit's columns and format.")
    ],
    *,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write here, and leave the result as it is.")
    ] = None,
    title_column: Annotated[str | None, Option(help="The titles.  [default: the fit's]")] = None,
    overwrite: Overwrite = False,
    reading: TableOptions,
) -> None:
    """Add documents to a result, keeping its topics, themes and names."""
    from jaxnrt.report.claiming import claiming
    from jaxnrt.report.files import FILES, MODEL, PREDICTIONS, REPORT
    from jaxnrt.utils.wording import counted

    model_file(result, must_be_folder=True)
    out = out or result
    in_place = out.resolve() == result.resolve()
    names = [name for name in FILES if name != MODEL or not in_place]
    # From before the model is read, so that two updates cannot lose one's documents.
    with claiming(out, names, [*new, reading.links, reading.vocabulary], overwrite, PREDICTIONS):
        updated = _update(result, new, out, in_place, title_column, reading)
    print_results(updated)
    say(f"{out} now holds {counted(len(updated.ids_), 'document')}. Open {out / REPORT}.")


def _update(
    result: Path,
    new: list[Path],
    out: Path,
    in_place: bool,
    title_column: str | None,
    reading: TableOptions,
) -> "TopicModel":
    from jaxnrt.corpus.bibliography import without_links
    from jaxnrt.corpus.notices import Notice, summaries
    from jaxnrt.readers.additions import as_additions
    from jaxnrt.report import files
    from jaxnrt.report.edit_files import apply_edits
    from jaxnrt.report.folder import UPDATED, write_updated
    from jaxnrt.report.reopening import read_summary, take_up_doc_info
    from jaxnrt.utils.wording import counted

    model = jaxnrt.load(result / files.MODEL)
    known, notes = model._fitted.corpus, model._annotations
    say(*apply_edits(result, notes, model._default_topic_names(), reading.encoding))
    summary = read_summary(result)
    trends = take_up_doc_info(result, model, summary.get("title_column"))
    title_column = title_column or summary.get("title_column")
    wanted = [*trends, *filter(None, [title_column])]
    with collecting_warnings():  # the notices repeat them
        additions = as_additions(new, known, None, columns=wanted, **reading.for_reading())
    columns = model._catalogue()._replace(metadata=dict(additions.metadata))
    if title_column and (titles := columns.field(title_column)):
        additions = additions._replace(titles=titles, metadata=columns.metadata | {"title": titles})
    absent = (name for name in wanted if columns.field(name) is None)
    notices = [
        *additions.notices,
        *(f"the new documents have no column {name!r}" for name in absent),
    ]
    updated, whole = model._with(additions), additions.corpus
    num_links = len(without_links(whole.directed_links, known.directed_links))
    added = f"{counted(len(whole) - len(known), 'new document')}, {counted(num_links, 'new link')}"
    say_what_was_read(added, tuple(notices))
    notices.insert(0, Notice.of(f"{added} {UPDATED}"))
    history = {
        "title_column": title_column,
        "notices": summary["notices"] + notices,
        "report_notices": summary["report_notices"] + summaries(notices),
    }
    say(*write_updated(out, updated, trends, history, in_place))
    return updated
