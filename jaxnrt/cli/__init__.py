"""The `jaxnrt` command. Heavy imports wait inside the commands, so that `--help` is quick."""

from __future__ import annotations

import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Annotated, Any, TextIO, cast

import typer
from typer import Argument, Option

import jaxnrt

app = typer.Typer(
    help="Topic models for documents that link to each other.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

WORDS_SHOWN = 10
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress bar.")]


@app.command()
def demo(out: Out = Path("jaxnrt-demo"), seed: Seed = 0, quiet: Quiet = False) -> None:
    """Find the topics of Python's standard library."""
    model = jaxnrt.NRT(num_warmup=50, num_samples=200, random_state=seed, progress=not quiet)
    _fit_and_report(model, jaxnrt.datasets.load_standard_library(), out, [])


@app.command()
def fit(
    docs: Annotated[Path, Argument(help="A CSV, TSV or JSON Lines file of ids and texts.")],
    out: Out,
    links: Annotated[Path | None, Option(help="A file of source and target ids.")] = None,
    id_column: Annotated[str, Option(help="The column of ids.")] = "id",
    text_column: Annotated[
        list[str] | None, Option(help="A column of texts; may be repeated.  [default: text]")
    ] = None,
    links_column: Annotated[
        str | None, Option(help="A column of the ids that each document links to.")
    ] = None,
    encoding: Annotated[str, Option(help="The encoding of the files.")] = "utf-8",
    skip_rows: Annotated[int, Option(min=0, help="Lines above the header of DOCS.")] = 0,
    stop_words: Annotated[str, Option(help="english, none, or a file of words.")] = "english",
    min_df: Annotated[
        float | None, Option(help="Drop words in fewer documents; below 1, a share.")
    ] = None,
    max_df: Annotated[
        float | None, Option(help="Drop words in more documents; up to 1, a share.")
    ] = None,
    max_words: Annotated[
        int | None, Option(help="Keep the most frequent words.  [default: 20000]")
    ] = None,
    sampler: Annotated[str | None, Option(help="slice or truncated.  [default: slice]")] = None,
    max_topics: Annotated[int | None, Option(min=1, help="A limit on the topics.")] = None,
    detail: Annotated[
        float | None, Option(help="Below 1 gives coarser topics, above 1 finer.  [default: 1]")
    ] = None,
    eta: Annotated[
        float | None, Option(help="The topics' prior over words.  [default: auto]")
    ] = None,
    coupling: Annotated[
        float | None, Option(help="The strength of links; 0 ignores them.  [default: auto]")
    ] = None,
    num_warmup: Annotated[
        int | None, Option(min=0, help="Sweeps to discard.  [default: auto]")
    ] = None,
    num_samples: Annotated[
        int | None, Option(min=1, help="Sweeps to average.  [default: 800]")
    ] = None,
    chains: Annotated[int, Option(min=1, help="Run several, to see which topics are stable.")] = 1,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Find the topics of your documents and links."""
    from jaxnrt.corpus.files import read_text

    options = _given(
        sampler=sampler,
        max_topics=max_topics,
        detail=detail,
        eta=eta,
        coupling=coupling,
        num_warmup=num_warmup,
        num_samples=num_samples,
    )
    model = jaxnrt.NRT(**options, num_chains=chains, random_state=seed, progress=not quiet)
    model._check_options()
    inputs = [docs] if links is None else [docs, links]
    stop_list: Any = None if stop_words == "none" else stop_words
    if stop_words not in ("english", "none"):
        if not Path(stop_words).exists():
            raise ValueError(f"--stop-words takes english, none or a file, not {stop_words!r}")
        inputs.append(Path(stop_words))
        stop_list = read_text(inputs[-1], encoding).split()
    limits = _given(min_df=min_df, max_df=max_df, max_words=max_words)
    with warnings.catch_warnings():  # the notices repeat them
        warnings.simplefilter("ignore", jaxnrt.corpus.notices.DroppedInputWarning)
        corpus = jaxnrt.read(
            docs,
            links,
            id_column=id_column,
            text_columns=text_column,
            links_column=links_column,
            encoding=encoding,
            skip_rows=skip_rows,
            tokenizer=jaxnrt.Tokenizer(stop_list, **limits),
        )
    _fit_and_report(model, corpus, out, inputs)


@app.command()
def topics(
    result: Annotated[Path, Argument(metavar="DIR", help="A folder of results, or a model file.")],
    words: Annotated[int, Option(min=1, help="The number of words to show.")] = WORDS_SHOWN,
) -> None:
    """Show the topics of a fitted model, largest first."""
    from jaxnrt.report.folder import MODEL
    from jaxnrt.report.tables import topics_text

    path = result / MODEL if result.is_dir() else result
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist; give the --out folder of `jaxnrt fit`")
    print(topics_text(jaxnrt.load(path), words))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. A user's mistake is one line and status 2."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with redirect_stderr(cast(TextIO, _IgnoringClosedPipe(sys.stderr))):
            return app(arguments or ["--help"], prog_name="jaxnrt", standalone_mode=False) or 0
    except typer.TyperException as error:
        _say(f"error: {error.format_message()} See --help.")
    except (ValueError, OSError) as error:
        _say(f"error: {error}")
    except MemoryError as error:
        _say(f"error: out of memory ({error}); use fewer sweeps, words or topics")
    return 2


class _IgnoringClosedPipe:
    """A fit is worth finishing when nobody reads its progress any more."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(BrokenPipeError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(BrokenPipeError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _fit_and_report(
    model: jaxnrt.NRT, corpus: jaxnrt.Corpus, out: Path, inputs: list[Path]
) -> None:
    from jaxnrt.corpus.notices import counted
    from jaxnrt.report.folder import FILES, make_folder, write_results
    from jaxnrt.report.tables import topics_text

    make_folder(out, inputs)
    _say(f"Read {corpus}.", *(f"  {notice}" for notice in corpus.notices))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model.fit(corpus)
    cautions = [f"warning: {warning.message}" for warning in caught]
    write_results(out, model, corpus, [*corpus.notices, *cautions])
    print(topics_text(model, WORDS_SHOWN), flush=True)
    _say(f"Found {counted(model.num_topics_, 'topic')}. In {out}: {', '.join(FILES)}.", *cautions)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
