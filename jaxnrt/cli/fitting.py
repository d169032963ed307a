"""The commands that fit a model."""

import gc
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import jaxnrt
from jaxnrt.cli.options import CorpusOptions, ModelOptions, Quiet, Seed
from jaxnrt.cli.results import NumberOfThemes, Overwrite, print_results
from jaxnrt.cli.terminal import collecting_warnings, say, say_what_was_read, show

if TYPE_CHECKING:
    from jaxnrt.models.base import TopicModel

Docs = Annotated[
    list[Path],
    Argument(
        help="Exports of Scopus, Web of Science and the like, or tables of ids and texts; a "
        "folder of those or of text files; or a file of counts."
    ),
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]


def demo(
    out: Out = Path("jaxnrt-demo"),
    seed: Seed = 0,
    quiet: Quiet = False,
    overwrite: Overwrite = False,
) -> None:
    """Find the themes of Python's standard library."""
    from jaxnrt.report.claiming import claiming
    from jaxnrt.report.files import FILES

    model = jaxnrt.NRT(random_state=seed, progress=not quiet)
    with claiming(out, FILES, [], overwrite):
        _fit_and_report(model, jaxnrt.datasets.load_standard_library(), out, None)


def fit(
    docs: Docs,
    out: Out,
    reading: CorpusOptions,
    choice: ModelOptions,
    title_column: Annotated[
        str | None, Option(help="Titles for the report.  [default: a title column, if any]")
    ] = None,
    trend_column: Annotated[
        list[str] | None,
        Option(help="Dates, numbers or categories to compare; may be repeated.  [default: year]"),
    ] = None,
    themes: NumberOfThemes = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from the checkpoint of a fit that was stopped.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Find the themes and topics of your documents and links."""
    from jaxnrt.models.theming import check_number_of_themes
    from jaxnrt.report.claiming import claiming
    from jaxnrt.report.files import FILES, PREDICTIONS

    model, inputs = choice.make(), [*docs, *reading.files]
    if resume and reading.rules is None:
        reading.rules = _rules_of_checkpoint(out)
    named = [name for name in (title_column, *(trend_column or ())) if name is not None]
    named = list(dict.fromkeys(named))
    corpus = reading.read(docs, metadata_columns=named)
    for name in named:
        if not corpus.metadata[name].str.strip().any():
            raise ValueError(f"the column {name!r} of {docs[0]} is empty; choose another, or none")
    if title_column is not None:
        corpus.titles = tuple(corpus.metadata[title_column])
        corpus.metadata["title"] = corpus.metadata[title_column]
    trends = trend_column or (["year"] if any(corpus.metadata.get("year", ())) else [])
    if themes:
        check_number_of_themes(themes, len(corpus))
    with claiming(out, FILES, inputs, overwrite, PREDICTIONS):
        _fit_and_report(model, corpus, out, resume, trends, title_column, themes)


def evaluate(
    docs: Docs,
    *,
    folds: Annotated[int, Option(min=2, help="Each fold is one fit.")] = 5,
    labels_column: Annotated[
        str | None, Option(help="A column of classes to compare the topics with.")
    ] = None,
    reading: CorpusOptions,
    choice: ModelOptions,
) -> None:
    """Score a model on documents and links that it has not seen."""
    from jaxnrt.report.scores import scores_text

    model, corpus = choice.make(), reading.read(docs, labels_column)
    say_what_was_read(corpus, corpus.notices)
    with collecting_warnings() as cautions:
        scores = jaxnrt.evaluation.cross_validate(model, corpus, folds, random_state=choice.seed)
    show(scores_text(scores))
    say(*cautions)


def _rules_of_checkpoint(out: Path) -> int | None:
    """What is wrong with the file is told when the fit opens it."""
    from jaxnrt.fitting.checkpoint_file import rules_of
    from jaxnrt.report.files import CHECKPOINT
    from jaxnrt.utils.archive import read_archive

    with suppress(Exception), (out / CHECKPOINT).open("rb") as file:
        return rules_of(read_archive(file)[0])
    return None


def _fit_and_report(
    model: "TopicModel",
    corpus: "jaxnrt.Corpus",
    out: Path,
    resume: bool | None,
    trends: Sequence[str] = (),
    title_column: str | None = None,
    num_themes: int | None = None,
) -> None:
    """With `resume=None`, no checkpoint is kept."""
    from jaxnrt.fitting.checkpoint_file import holds_work
    from jaxnrt.report.evidence import verdict
    from jaxnrt.report.files import CHECKPOINT, REPORT, THEMES
    from jaxnrt.report.folder import write_results
    from jaxnrt.utils.wording import counted

    checkpoint = None if resume is None else out / CHECKPOINT
    has_work = checkpoint is not None and holds_work(checkpoint)
    if has_work and not resume:
        raise ValueError(
            f"{checkpoint} exists, as after a fit that was stopped; add --resume to go on with it, "
            "or move it away to start again"
        )
    say_what_was_read(corpus, corpus.notices)
    if resume and not has_work:
        say("There is no saved work to resume, so the fit starts from the beginning.")
    try:
        with collecting_warnings() as cautions:
            model.fit(corpus, checkpoint=checkpoint)
        gc.freeze()  # or the collector walks every imported module, here and again at exit
        if model.progress:
            say("Finding themes, learning to suggest links, and writing the results.")
        with suppress(MemoryError):  # the fit matters more, and `predict` can learn for itself
            model._learn_ahead()
        model._annotations.chosen = num_themes
        notices = [*corpus.notices, *cautions]
        cautions += write_results(out, model, notices, list(dict.fromkeys(trends)), title_column)
    except KeyboardInterrupt:
        if checkpoint:
            say("Stopped. To go on, run the same command with --resume.")
        raise
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    print_results(model)
    found = counted(model.num_topics_, "topic")
    if model._fitted.has_structure and (links := verdict(model).on_links()):
        say(links.headline)
    if (out / REPORT).exists():
        say(
            f"Found {found}, in {counted(len(model.themes()), 'theme')}. Open {out / REPORT}; "
            "the tables and the model are beside it.",
            f"To rename, merge or hide themes, edit {out / THEMES} and run `jaxnrt report {out}`.",
        )
        if corpus.titles and corpus.titles != corpus.ids and "title" not in corpus.metadata:
            say("The report quotes no text. To show a column as titles, add --title-column.")
    say(*cautions)
