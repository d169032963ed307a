"""The commands that fit a model: demo, fit and evaluate."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

import jaxnrt
from jaxnrt.cli.listing import print_results
from jaxnrt.cli.options import CorpusOptions, ModelOptions, ThemeOptions
from jaxnrt.cli.terminal import collecting_warnings, say, say_what_was_read, show
from jaxnrt.corpus import Corpus
from jaxnrt.fitting.checkpoint_file import holds_work, saved_choices
from jaxnrt.models.base import TopicModel
from jaxnrt.models.fitted import check_number_of_themes
from jaxnrt.models.predictor import Predictor
from jaxnrt.models.verdict import Verdict, as_flag
from jaxnrt.report.page_trust import on_themes
from jaxnrt.results.files import CHECKPOINT, FILES, PREDICTIONS, REPORT, THEMES
from jaxnrt.results.folder import write_results
from jaxnrt.results.lock import claiming
from jaxnrt.themes.grouping import as_seeds
from jaxnrt.themes.seeds import Seeding
from jaxnrt.utils.wording import counted


def demo(out: Path, seed: int, quiet: bool, overwrite: bool) -> None:
    model = jaxnrt.NRT(num_chains="auto", random_state=seed, progress=not quiet)
    with claiming(out, FILES, [], overwrite):
        _fit_and_report(model, jaxnrt.datasets.load_standard_library(), out, None)


def fit(
    docs: list[Path],
    out: Path,
    reading: CorpusOptions,
    choice: ModelOptions,
    title_column: str | None,
    trend_column: list[str] | None,
    grouping: ThemeOptions,
    resume: bool,
    overwrite: bool,
) -> None:
    rules, chains = saved_choices(out / CHECKPOINT) if resume else (None, None)
    model, inputs = choice.make(chains or "auto"), [*docs, *reading.files, grouping.seeds_file]
    reading.rules = rules if reading.rules is None else reading.rules
    seeds = grouping.read_seeds(reading.encoding) or {}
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
    if grouping.themes:
        check_number_of_themes(grouping.themes, len(corpus), len(seeds))
    if seeds:
        Seeding.of(corpus, as_seeds(seeds))  # a mistake in them must show before the fit
    with claiming(out, FILES, inputs, overwrite, PREDICTIONS):
        _fit_and_report(model, corpus, out, resume, trends, title_column, grouping.themes, seeds)


def evaluate(
    docs: list[Path], folds: int, labels: str | None, reading: CorpusOptions, choice: ModelOptions
) -> None:
    model, corpus = choice.make(), reading.read(docs, labels)
    say_what_was_read(corpus, corpus.notices)
    with collecting_warnings() as cautions:
        scores = jaxnrt.evaluation.cross_validate(model, corpus, folds, random_state=choice.seed)
    show(_scores_text(scores))
    say(*cautions)


def _fit_and_report(
    model: TopicModel,
    corpus: Corpus,
    out: Path,
    resume: bool | None,
    trends: Sequence[str] = (),
    title_column: str | None = None,
    num_themes: int | None = None,
    seeds: Mapping[str, list[str]] | None = None,
) -> None:
    """With `resume=None`, no checkpoint is kept."""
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
            fitted = model.fit(corpus, checkpoint=checkpoint).fitted_
        verdict = Verdict(fitted, as_flag)
        for python, flagged in zip(Verdict(fitted).warnings(), verdict.warnings(), strict=True):
            cautions = [line.replace(python, flagged) for line in cautions]
        gc.freeze()  # or the collector walks every imported module, here and again at exit
        if model.progress:
            say("Finding themes, learning to suggest links, and writing the results.")
        with suppress(MemoryError):  # the fit matters more, and `predict` can learn for itself
            Predictor(fitted).learn_ahead()
        fitted.notes.chosen = fitted.request(num_themes or "auto", seeds)
        notices = [*corpus.notices, *cautions]
        with collecting_warnings() as of_themes:
            said = write_results(out, fitted, notices, list(dict.fromkeys(trends)), title_column)
        cautions += [*of_themes, *said]
    except KeyboardInterrupt:
        if checkpoint:
            say("Stopped. To go on, run the same command with --resume.")
        raise
    if checkpoint and not verdict.can_go_on:
        checkpoint.unlink(missing_ok=True)
    print_results(fitted)
    found = counted(model.num_topics_, "topic")
    if fitted.has_structure:
        say(*_worth_saying(verdict))
    if (out / REPORT).exists():
        if fitted.has_structure and len(fitted.chains) > 1:
            say(on_themes(fitted, fitted.themes()).headline)
        say(
            f"Found {found}, in {counted(len(model.themes()), 'theme')}. Open {out / REPORT}; "
            "the tables and the model are beside it.",
            f"To rename, merge or hide themes, edit {out / THEMES} and run `jaxnrt report {out}`.",
        )
        is_untitled = corpus.titles not in (None, corpus.ids) and "title" not in corpus.metadata
        if is_untitled and checkpoint:  # the demo has no such option
            say("The report quotes no text. To show a column as titles, add --title-column.")
    say(*cautions)
    if checkpoint and verdict.can_go_on:
        say(f"{checkpoint} is kept. To go on, add --resume and a larger --max-sweeps.")


def _worth_saying(verdict: Verdict) -> Iterator[str]:
    if links := verdict.on_links():
        yield links.headline
    # Pooled chains are short by design, and it is their themes that must hold.
    if not verdict.fitted.is_pooled and (settling := verdict.on_settling()).mood == "caution":
        yield str(settling)
    if verdict.fitted.is_dispersed:
        yield str(verdict.on_count())


def _scores_text(scores: pd.DataFrame) -> str:
    """A line for each measure, with its mean and standard deviation over the folds."""
    lines = [f"{'measure':22} {'mean':>12} {'sd':>12}  better"]
    for name, values in scores.items():
        digits = 3 if abs(values.mean()) < 2 else 1 if abs(values.mean()) < 10_000 else 0
        figures = " ".join(f"{value:12.{digits}f}" for value in (values.mean(), values.std()))
        better = "" if name == "num_topics" else "lower" if "perplexity" in name else "higher"
        lines.append(f"{name:22} {figures}  {better}".rstrip())
    return "\n".join(lines)
