"""Time and peak memory of the public operations, on a small and a ten times larger input.

    python -m benchmarks.operations [NAME ...] [--papers 1000] [--folder DIR] [--cpu]

A NAME takes the operations that begin with it, such as `themes` or `jaxnrt` for the commands. The
input is an invented Scopus export, and the new documents are a tenth as many. All but the fits use
the default NRT of that export, as `jaxnrt fit --chains 1` leaves it.

Each operation has a process of its own, whose peak memory includes Python and the model. It first
runs on a tiny input, so times in Python leave out imports and compiling. A command's time is that
of its whole process. The peers are scikit-learn's CountVectorizer, and tomotopy's LDA on all cores
with as many topics: 1,000 sweeps for a fit, scaled up from 100, and its defaults otherwise.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import jaxnrt
from benchmarks.output import print_header, print_row
from benchmarks.processes import in_new_process

GROWTH, TINY = 10, 200
TOPICS, SWEEPS, TIMED_SWEEPS = 20, 1000, 100
MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the units of ru_maxrss


class Case:
    """The inputs of one size. Each is made when it is first asked for."""

    def __init__(self, folder: Path, size: int) -> None:
        self.size, self.folder = size, folder / str(size)
        self.papers, self.new_papers = self.folder / "scopus.csv", self.folder / "new.csv"
        self.result, self.out = self.folder / "result", self.folder / "out"

    def write(self) -> None:
        from benchmarks.papers import write_papers

        self.folder.mkdir(parents=True, exist_ok=True)
        write_papers(self.papers, self.new_papers, self.size)

    @cached_property
    def model(self) -> Any:
        return jaxnrt.load(self.result / "model.npz").set_params(progress=False)

    @cached_property
    def corpus(self) -> Any:
        return self.model.fitted_.corpus

    @cached_property
    def themes(self) -> Any:
        return self.model.themes()

    @cached_property
    def texts(self) -> list[str]:
        return _texts(self.papers)

    @cached_property
    def new(self) -> list[str]:
        return _texts(self.new_papers)

    @cached_property
    def new_counts(self) -> Any:
        return self.model.fitted_.count(self.new).counts

    @cached_property
    def years(self) -> Any:
        return self.themes.statistics.catalogue.field("year")

    def peer(self, num_topics: int | None = None, num_sweeps: int = 20) -> Any:
        from benchmarks.peer import make_lda

        model = make_lda(self.corpus.counts, num_topics or self.model.num_topics_, 0, alpha=0.1)
        model.train(num_sweeps, workers=os.cpu_count())
        return model


def _texts(path: Path) -> list[str]:
    import pandas as pd

    table = pd.read_csv(path, usecols=["Title", "Abstract"])
    return list(table["Title"] + ". " + table["Abstract"])


# It gets the inputs ready, and gives the call to time.
Step = Callable[[Case], Callable[[], object]]


class Operation(NamedTuple):
    step: Step
    peer: Step | None = None
    peer_scale: float = 1.0


def method(owner: str, *names: str, inputs: tuple[str, ...] = (), **options: Any) -> Step:
    """Calls of these methods of a case's `owner`, with its `inputs`."""

    def step(case: Case) -> Callable[[], object]:
        target, given = getattr(case, owner), [getattr(case, name) for name in inputs]
        return lambda: [getattr(target, name)(*given, **options) for name in names]

    return step


def report(name: str, *inputs: str, **options: Any) -> Step:
    """A figure is drawn too."""

    def step(case: Case) -> Callable[[], object]:
        given = [getattr(case, one) for one in ("model", *inputs)]
        call = partial(getattr(jaxnrt.report, name), *given, **options)
        return (lambda: call().savefig(case.out, format="png")) if "plot" in name else call

    return step


def fit(kind: str, **options: Any) -> Step:
    return lambda case: partial(
        getattr(jaxnrt, kind)(random_state=0, progress=False, **options).fit, case.corpus
    )


def several(*steps: Step) -> Step:
    def step(case: Case) -> Callable[[], object]:
        calls = [one(case) for one in steps]
        return lambda: [call() for call in calls]

    return step


def _count_peer(case: Case) -> Callable[[], object]:
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(stop_words="english", min_df=5, max_df=0.5, max_features=20_000)
    return partial(counter.fit_transform, case.texts)


def _fit_peer(case: Case, num_topics: int | None = None) -> Callable[[], object]:
    return partial(case.peer(num_topics, 0).train, TIMED_SWEEPS, workers=os.cpu_count())


def _infer_peer(case: Case) -> Callable[[], object]:
    model, rows = case.peer(), case.new_counts
    words = [list(map(str, row.indices.repeat(row.data))) for row in rows]
    return partial(model.infer, list(map(model.make_doc, words)), workers=os.cpu_count())


def _load_peer(case: Case) -> Callable[[], object]:
    (model := case.peer()).save(str(case.out))
    return partial(type(model).load, str(case.out))


def _measures(case: Case) -> Callable[[], object]:
    measures, model, counts = jaxnrt.evaluation, case.model, case.corpus.counts
    return lambda: (
        measures.coherence(model.topics_, counts),
        measures.diversity(model.topics_),
        measures.perplexity(model.doc_topics_, model.topics_, counts),
        measures.label_nmi(model.doc_topics_, case.years),
    )


def _link_measures(case: Case) -> Callable[[], object]:
    """As if the first 200 documents were new."""
    measures, model = jaxnrt.evaluation, case.model
    counts, links = case.corpus.counts[:TINY], case.corpus.links[:TINY]
    scores = model.doc_topics_[:TINY] @ model.doc_topics_.T
    return lambda: (
        measures.link_auc(scores, links),
        measures.link_recall(scores, links),
        measures.paper_link_score(model.doc_topics_, model.topics_, counts, links),
        measures.paper_word_score(model.doc_topics_, model.topics_, counts, links),
    )


def _splits(case: Case) -> Callable[[], object]:
    corpus = case.corpus
    return lambda: (
        jaxnrt.Corpus(corpus.counts, corpus.links),
        jaxnrt.corpus.hold_out_tokens(corpus, random_state=0),
        list(jaxnrt.evaluation.document_folds(corpus, 5, random_state=0)),
    )


def _suggestions(step: Step) -> Step:
    """The tiny input gets shortlists too, or their kernels would be compiled on the clock."""

    def warming(case: Case) -> Callable[[], object]:
        if case.size != TINY:
            return step(case)
        limits = dict.fromkeys(("FEW_QUERIES", "FEW_TARGETS", "TARGETS_PER_PLACE"), 0)
        return patch.multiple("jaxnrt.predict.ranker", **limits)(step(case))

    return warming


def _seeded(case: Case) -> Callable[[], object]:
    seeds = {f"Subject {number}": own for number, own in enumerate(case.model.top_words(2)[:3])}
    return partial(case.model.themes, seeds=seeds)


NEW, PEER_SCALE = ("new",), SWEEPS / TIMED_SWEEPS
OPERATIONS = {
    "read": Operation(lambda case: partial(jaxnrt.read, case.papers)),
    "Corpus.from_texts": Operation(
        lambda case: partial(jaxnrt.Corpus.from_texts, case.texts), _count_peer
    ),
    "Corpus, hold_out_tokens, document_folds": Operation(_splits),
    "datasets.make_nrt": Operation(
        lambda case: partial(jaxnrt.datasets.make_nrt, case.size, 5000, 100, random_state=0)
    ),
    "fit NRT": Operation(fit("NRT"), _fit_peer, PEER_SCALE),
    "fit LDA": Operation(fit("LDA"), partial(_fit_peer, num_topics=TOPICS), PEER_SCALE),
    "fit RTM": Operation(fit("RTM")),
    "fit CTM, 10 rounds": Operation(fit("CTM", num_start_sweeps=10, num_iterations=10)),
    "save": Operation(
        method("model", "save", inputs=("out",)),
        lambda case: partial(case.peer().save, str(case.out)),
    ),
    "load": Operation(lambda case: partial(jaxnrt.load, case.result / "model.npz"), _load_peer),
    "transform": Operation(method("model", "transform", inputs=("new_counts",)), _infer_peer),
    "score, count_unknown_words": Operation(
        method("model", "score", "count_unknown_words", inputs=NEW)
    ),
    "update": Operation(method("model", "update", inputs=("new_papers",))),
    "suggest_links": Operation(_suggestions(method("model", "suggest_links"))),
    "suggest_links, new and explained": Operation(
        _suggestions(method("model", "suggest_links", inputs=NEW, explain=True))
    ),
    "link_scores, 100 documents": Operation(
        lambda case: partial(case.model.link_scores, case.new[:100])
    ),
    "similar_documents": Operation(method("model", "similar_documents")),
    "predict_words, 100 documents": Operation(
        lambda case: partial(case.model.predict_words, [[one] for one in case.model.ids_[:100]])
    ),
    "top_words, topic_links, smoothed_features": Operation(
        method("model", "top_words", "topic_links", "smoothed_features")
    ),
    "diagnostics, verdict, to_arviz": Operation(
        method("model", "diagnostics", "verdict", "topic_count_histogram", "to_arviz")
    ),
    "check": Operation(method("model", "check")),
    "evaluation of topics": Operation(_measures),
    "evaluation of links, 200 documents": Operation(_link_measures),
    "themes": Operation(method("model", "themes", n=21)),
    "themes, seeded": Operation(_seeded),
    "themes.transform": Operation(method("themes", "transform", inputs=NEW)),
    "themes.documents, profiles": Operation(method("themes", "documents", "profiles")),
    "themes.trends, flows, bridges": Operation(method("themes", "trends", "flows", "bridges")),
    "report.write_html": Operation(report("write_html", "out")),
    "report.write_graphml": Operation(report("write_graphml", "out", nodes="documents")),
    "report.write_vosviewer": Operation(report("write_vosviewer", "out")),
    "report.to_pyldavis": Operation(report("to_pyldavis")),
    "report's four tables and methods": Operation(
        several(
            *map(report, ("topic_table", "document_table", "typical_documents", "methods_text")),
            report("trend_table", "years"),
        )
    ),
    "report's six plots": Operation(
        several(
            *(report(f"plot_{name}") for name in ("evidence", "flows", "links", "topics")),
            *(report(f"plot_{name}", "years") for name in ("themes", "trends")),
        )
    ),
}
FIT = "jaxnrt fit"
# With the attributes of a `Case`. The default would pool several chains on the small input alone.
COMMANDS = {
    FIT: "fit {papers} --out {result} --chains 1 --quiet",
    "jaxnrt --help": "--help",
    "jaxnrt topics": "topics {result}",
    "jaxnrt report": "report {result}",
    "jaxnrt predict": "predict {result} {new_papers} --out {folder}/predicted --quiet",
    "jaxnrt predict, missing links": "predict {result} --out {folder}/missing --quiet",
    "jaxnrt predict, missing links printed": "predict {result} --quiet",
    "jaxnrt update": "update {result} {new_papers} --out {folder}/updated",
    "jaxnrt evaluate, LDA in two folds": "evaluate {papers} --model lda --folds 2 --quiet "
    "--num-samples 20",
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def time_command(name: str, case: Case, is_cpu: bool) -> Cost:
    """A child's peak starts at its parent's, so this process must stay small."""
    arguments = [part.format(**vars(case)) for part in COMMANDS[name].split()]
    command, start = [sys.executable, "-m", "jaxnrt", *arguments], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read().decode()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{name} failed:\n{said}")
    seconds = usage.ru_utime + usage.ru_stime if is_cpu else time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss / MEGABYTE)


def time_operation(name: str, folder: Path, sizes: list[int], is_cpu: bool) -> list[Any]:
    """The cost at each size, and then any peer's seconds at the last."""
    step, peer, scale = OPERATIONS[name]
    clock = time.process_time if is_cpu else time.perf_counter

    def seconds(step: Step, size: int) -> float:
        call, start = step(Case(folder, size)), clock()
        call()
        return clock() - start

    warnings.simplefilter("ignore", UserWarning)  # as of the new documents' unknown words
    seconds(step, TINY)
    costs = [
        Cost(seconds(step, size), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE)
        for size in sizes
    ]
    return [*costs, peer and scale * seconds(peer, sizes[-1])]


def show(name: str, small: Cost, large: Cost, peer: float | None = None) -> None:
    times = small.seconds, large.seconds, f"{large.seconds / small.seconds:.1f}"
    peaks = (f"{cost.megabytes:,.0f}" for cost in (small, large))
    beside = (peer, large.seconds / peer) if peer else ("", "")
    print_row(name, *times, *peaks, *beside, digits=2)


def measure(names: list[str], folder: Path, sizes: list[int], is_cpu: bool) -> None:
    cases, fits = [Case(folder, size) for size in (TINY, *sizes)], []
    for case in cases:
        if not case.new_papers.exists():
            in_new_process(case.write)
        if FIT in names or not case.result.exists():
            fits.append(time_command(FIT, case, is_cpu))
    seconds, peaks = ([f"{unit}, {size:,}" for size in sizes] for unit in ("Seconds", "Peak MB"))
    print_header("Operation", *seconds, "Ratio", *peaks, f"Peer, {sizes[-1]:,}", "Times the peer")
    for name in names:
        if name == FIT:
            show(name, *fits[1:])
        elif name in COMMANDS:
            show(name, *(time_command(name, case, is_cpu) for case in cases[1:]))
        else:
            show(name, *in_new_process(time_operation, name, folder, sizes, is_cpu))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=[""])
    parser.add_argument("--papers", type=int, default=1000, help="of the small input")
    parser.add_argument("--folder", type=Path, help="keep the inputs and their fits here")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine")
    arguments, known = parser.parse_args(), [*OPERATIONS, *COMMANDS]
    for start in arguments.names:
        if not any(name.startswith(start) for name in known):
            parser.error(f"no operation begins with {start!r}; choose from {'; '.join(known)}")
    names = [name for name in known if name.startswith(tuple(arguments.names))]
    sizes = [arguments.papers, GROWTH * arguments.papers]
    place = nullcontext(arguments.folder) if arguments.folder else tempfile.TemporaryDirectory()
    with place as folder:
        measure(names, Path(folder), sizes, arguments.cpu)


if __name__ == "__main__":
    main()
