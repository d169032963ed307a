"""The commands that write a result again: report and update."""

from pathlib import Path

from jaxnrt.cli.listing import model_file, print_results, themes_text
from jaxnrt.cli.options import TableOptions, ThemeOptions
from jaxnrt.cli.terminal import collecting_warnings, say, say_what_was_read, show
from jaxnrt.corpus.bibliography import without_links
from jaxnrt.corpus.notices import Notice, summaries
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.updating import with_additions
from jaxnrt.readers.additions import as_additions
from jaxnrt.results.doc_info import take_up_doc_info
from jaxnrt.results.edits import apply_edits
from jaxnrt.results.files import FILES, MODEL, PREDICTIONS, REDRAWN, REPORT
from jaxnrt.results.folder import UPDATED, read_summary, write_report, write_updated
from jaxnrt.results.lock import claiming
from jaxnrt.utils.text import printable
from jaxnrt.utils.wording import counted


def report(result: Path, grouping: ThemeOptions, encoding: str, overwrite: bool) -> None:
    path, seeds = model_file(result, must_be_folder=True), grouping.read_seeds(encoding)
    with (
        claiming(result, REDRAWN, [grouping.seeds_file], overwrite),
        collecting_warnings() as cautions,
    ):
        fitted = Fitted.load(path)
        notices = write_report(result, fitted, encoding, grouping.themes, seeds)
    say(*notices, *cautions)
    if (grouping.themes or grouping.seeds) and fitted.notes.grouping:
        show(themes_text(fitted.notes.grouping))
    show(printable(str(result / REPORT)))


def update(
    result: Path,
    new: list[Path],
    out: Path,
    title_column: str | None,
    overwrite: bool,
    reading: TableOptions,
) -> None:
    path, in_place = model_file(result, must_be_folder=True), out.resolve() == result.resolve()
    names = [name for name in FILES if name != MODEL or not in_place]
    # From before the model is read, so that two updates cannot lose one's documents.
    with claiming(out, names, [*new, reading.links, reading.vocabulary], overwrite, PREDICTIONS):
        fitted, summary = Fitted.load(path), read_summary(result)
        say(*apply_edits(result, fitted.notes, fitted.default_topic_names()))
        trends = take_up_doc_info(result, fitted, summary.get("title_column"))
        title_column = title_column or summary.get("title_column")
        updated, notices = _with_files(fitted, new, reading, trends, title_column)
        history = {
            "title_column": title_column,
            "notices": summary["notices"] + notices,
            "report_notices": summary["report_notices"] + summaries(notices),
        }
        say(*write_updated(out, updated, trends, history, in_place))
    print_results(updated)
    say(f"{out} now holds {counted(len(updated.corpus), 'document')}. Open {out / REPORT}.")


def _with_files(
    fitted: Fitted, new: list[Path], reading: TableOptions, trends: list[str], title: str | None
) -> tuple[Fitted, list[str]]:
    """And the notices. `trends` and `title` name columns."""
    known, wanted = fitted.corpus, [*trends, *filter(None, [title])]
    with collecting_warnings():  # the notices repeat them
        additions = as_additions(new, known, None, columns=wanted, **reading.for_reading())
    columns = fitted.catalogue()._replace(metadata=dict(additions.metadata))
    if title and (titles := columns.field(title)):
        additions = additions._replace(titles=titles, metadata=columns.metadata | {"title": titles})
    absent = [f"the new documents have no column {n!r}" for n in wanted if columns.field(n) is None]
    updated, whole = with_additions(fitted, additions), additions.corpus
    num_links = len(without_links(whole.directed_links, known.directed_links))
    added = f"{counted(len(whole) - len(known), 'new document')}, {counted(num_links, 'new link')}"
    say_what_was_read(added, (*additions.notices, *absent))
    return updated, [Notice.of(f"{added} {UPDATED}"), *additions.notices, *absent]
