"""How well the themes match known classes and each other, their trends, and what `update` costs.

python -m benchmarks.themes [--studies classes names trends update picture] [--fits DIR]

Classes are compared with 7 themes of Cora and 6 of Citeseer. The years are shuffled 500 times. An
update adds a random tenth of the documents, and is compared with a new fit of them all on a hidden
fifth of the tokens. Neither time includes finding themes.
"""

import argparse
import os
import tempfile
import time
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi

import jaxnrt
from benchmarks.corpora import CORPORA
from benchmarks.export_themes import OF_NAMES, name_coverage
from benchmarks.output import print_header, print_row
from jaxnrt import NRT, Corpus
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity
from jaxnrt.readers.documents import Layout
from jaxnrt.readers.read import read_documents

SHUFFLES = 500
PICTURE = Path(__file__).parents[1] / "docs" / "figures" / "report.png"


@dataclass
class Fits:
    seeds: range
    threads: int | None
    folder: Path | None

    def new(self, corpus: Corpus, seed: int) -> NRT:
        return NRT(random_state=seed, num_threads=self.threads, progress=False).fit(corpus)

    def kept(self, name: str, corpus: Corpus, seed: int) -> NRT:
        """Saved without themes, so that other ways of grouping can be tried on the same fit."""
        if self.folder is None:
            return self.new(corpus, seed)
        if not (path := self.folder / f"{name}-{seed}.npz").exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            self.new(corpus, seed).save(path)
        return jaxnrt.load(path)


def classes(fits: Fits) -> None:
    print_header(
        "Corpus", "Links", "NMI with the classes", "Lowest", "Between seeds", "Lowest", num_left=2
    )
    for name in ("cora", "citeseer"):
        corpus = CORPORA[name]()
        shuffled = np.random.default_rng(0).permutation(len(corpus))[corpus.directed_links]
        for kind, links in (
            ("real", corpus.directed_links),
            ("shuffled", shuffled),
            ("none", None),
        ):
            models = (
                fits.kept(f"{name}-{kind}", Corpus(corpus.counts, links), s) for s in fits.seeds
            )
            found = [model.themes(len(set(corpus.labels))).labels for model in models]
            right = [nmi(corpus.labels, labels) for labels in found]
            agreed = [nmi(*pair) for pair in combinations(found, 2)]
            print_row(
                name, kind, np.mean(right), min(right), np.mean(agreed), min(agreed), digits=3
            )


def data_folder(name: str) -> Path:
    return Path(os.environ.get("JAXNRT_DATA", ""), name)


VISPUB = {
    "id_column": "Paper DOI",
    "text_columns": ["Paper Title", "Abstract"],
    "links_column": "References",
    "metadata_columns": ["Year"],
}


def vispub_file() -> Path:
    return next(data_folder("vispub").glob("*.csv*"))


def read_vispub() -> Corpus:
    """As `jaxnrt fit` reads it, with phrases and today's rules for words."""
    return jaxnrt.read(vispub_file(), **VISPUB)


def names(fits: Fits) -> None:
    folder = data_folder("wikispeedia")
    for name, path, links, options in (
        ("vispub", vispub_file(), None, VISPUB),
        ("wikispeedia", folder / "plaintext_articles.tar.gz", folder / "links.tsv.gz", {}),
    ):
        themes = fits.kept(name, jaxnrt.read(path, links, **options), 0).themes()
        print_header("Corpus", *OF_NAMES)
        print_row(name, *name_coverage(themes, read_documents(path, Layout(**options)).contents))
        print(themes, flush=True)


def trends(fits: Fits) -> None:
    corpus, rng = read_vispub(), np.random.default_rng(0)
    themes, years = fits.kept("vispub", corpus, 0).themes(), corpus.metadata["Year"].to_numpy()
    print_header("Years of vispub", "Themes called rising or falling, %", "Runs with any, %")
    for kind, runs in (("real", [years]), ("shuffled", map(rng.permutation, [years] * SHUFFLES))):
        called = np.array([themes.trends(one).groupby("theme").direction.first() for one in runs])
        print_row(kind, 100 * (called != "").mean(), 100 * (called != "").any(1).mean(), digits=2)


def update(fits: Fits) -> None:
    """Means over the seeds. Perplexity is that of a hidden fifth of the tokens."""
    gaps = "Perplexity above a fit's, %", "On the added alone, %"
    print_header("Corpus", "Fit, s", "Update, s", *gaps, "Highest, %")
    for name in ("cora", "cora-abstracts", "vispub"):
        runs = np.array([add_a_tenth(CORPORA[name](), seed, fits) for seed in fits.seeds])
        print_row(name, *runs.mean(axis=0), runs[:, 2].max(), digits=2)


def add_a_tenth(corpus: Corpus, seed: int, fits: Fits) -> list[float]:
    seen, hidden = hold_out_tokens(corpus, random_state=seed)
    order = np.random.default_rng(seed).permutation(len(corpus))
    counts, hidden, size = seen.counts[order], hidden[order], round(len(corpus) / 1.1)
    links = np.argsort(order)[corpus.directed_links]
    is_old = (links < size).all(axis=1)
    earlier = fits.new(Corpus(counts[:size], links[is_old]), seed)
    earlier.themes()  # as in a result folder; the new fit is timed without finding any
    start = time.perf_counter()
    whole = fits.new(Corpus(counts, links), seed)
    middle = time.perf_counter()
    updated = earlier.update(counts[size:], ids=range(size, len(corpus)), links=links[~is_old])
    seconds = middle - start, time.perf_counter() - middle

    def score(model: NRT, first: int) -> float:
        repeats = {"seen": counts[first:], "burstiness": model.hyperparameters_["burstiness"]}
        return perplexity(model.doc_topics_[first:], model.topics_, hidden[first:], **repeats)

    return [*seconds, *(100 * (score(updated, n) / score(whole, n) - 1) for n in (0, size))]


def picture(fits: Fits) -> None:
    """The first screen of vispub's report, for the README."""
    from benchmarks.large_report import WHEN_DRAWN, open_browser

    corpus, screen = read_vispub(), {"width": 1280, "height": 800, "deviceScaleFactor": 1}
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        page = Path(folder, "report.html")
        jaxnrt.report.write_html(fits.kept("vispub", corpus, 0), page, titles=corpus.titles)
        browser.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen | {"mobile": False})
        browser.get(f"{page.as_uri()}#/")
        browser.execute_async_script(WHEN_DRAWN)
        browser.save_screenshot(PICTURE)


def main() -> None:
    studies = {study.__name__: study for study in (classes, names, trends, update, picture)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=studies, default=list(studies))
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--fits", type=Path, help="keep fits here; empty it when fitting changes")
    options = parser.parse_args()
    for name in options.studies:
        studies[name](Fits(range(options.seeds), options.threads, options.fits))


if __name__ == "__main__":
    main()
