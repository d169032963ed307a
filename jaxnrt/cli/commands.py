"""The commands and their options. Each imports its work only when it runs, so `--help` is quick."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from jaxnrt.cli.options import CorpusOptions, ModelOptions, Quiet, Seed, TableOptions, ThemeOptions

Docs = Annotated[
    list[Path],
    Argument(
        help="Exports of Scopus, Web of Science and the like, or tables of ids and texts; a "
        "folder of those or of text files; or a file of counts."
    ),
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Result = Annotated[Path, Argument(metavar="DIR", help="A folder of results, or a model file.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A folder of results.")]
Overwrite = Annotated[
    bool,
    Option("--overwrite", help="Replace even files that jaxnrt did not write, keeping copies."),
]
Encoding = Annotated[
    str, Option(help="The encoding of themes.csv and topics.csv, if you saved them.")
]


def demo(
    out: Out = Path("jaxnrt-demo"),
    seed: Seed = 0,
    quiet: Quiet = False,
    overwrite: Overwrite = False,
) -> None:
    """Find the themes of Python's standard library."""
    from jaxnrt.cli import fitting

    fitting.demo(out, seed, quiet, overwrite)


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
    *,
    grouping: ThemeOptions,
    resume: Annotated[
        bool, Option("--resume", help="Go on from the checkpoint of a fit that was stopped.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Find the themes and topics of your documents and links."""
    from jaxnrt.cli import fitting

    fitting.fit(docs, out, reading, choice, title_column, trend_column, grouping, resume, overwrite)


def topics(
    result: Result,
    words: Annotated[int, Option(min=1, help="The number of words to show.")] = 10,
    encoding: Encoding = "utf-8",
) -> None:
    """Show the themes and the topics of a fitted model."""
    from jaxnrt.cli import listing

    listing.topics(result, words, encoding)


def report(
    result: Folder,
    grouping: ThemeOptions,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = False,
) -> None:
    """Write the report again, with your edits of themes.csv and topics.csv."""
    from jaxnrt.cli import revising

    revising.report(result, grouping, encoding, overwrite)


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
    from jaxnrt.cli import revising

    revising.update(result, new, out or result, title_column, overwrite, reading)


def predict(
    result: Result,
    new: Annotated[
        list[Path] | None,
        Argument(
            help="Files of new documents, read with the fit's columns and format. Without any, "
            "find the fitted ones' missing links."
        ),
    ] = None,
    *,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write CSV files here, and print only a sample.")
    ] = None,
    top: Annotated[int, Option(min=1, help="The links to suggest for each document.")] = 10,
    rank_by: Annotated[
        Literal["specificity", "probability"],
        Option(
            help="Put first the links that are likelier for this document than for others, or "
            "simply the likeliest, which are often to hubs. The probabilities shown are the same."
        ),
    ] = "specificity",
    quiet: Quiet = False,
    overwrite: Overwrite = False,
    reading: TableOptions,
) -> None:
    """Give new documents' themes and topics, and suggest links."""
    from jaxnrt.cli import predicting

    predicting.predict(result, new, out, top, rank_by, quiet, overwrite, reading)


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
    from jaxnrt.cli import fitting

    fitting.evaluate(docs, folds, labels_column, reading, choice)
