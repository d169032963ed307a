"""How often planted corpora pass `model.check()`, what it finds in real text, and its time.

A planted corpus has 300 documents of about 60 mentions, 500 words and 600 random links. Those of
LDA have 10 topics. The short one has 1,000 documents of 12 mentions, and more topics than a fit can
find. Fits have their default options, unless a row names others. Times are of the CPU.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.corpora import CORPORA
from benchmarks.folds import fitted
from benchmarks.output import print_header, print_row
from jaxnrt import CTM, LDA, NRT, RTM, Corpus, datasets

QUIET: dict[str, Any] = {"random_state": 0, "progress": False}
STATISTICS = [
    *("distinct_words", "top_word_count", "effective_vocabulary"),
    *("similarity_spread", "link_similarity"),
]
REAL = ["cora", "cora-abstracts", "vispub", "pubmed", "wikispeedia"]
# These are also fitted without repeats.
TWICE = "cora-abstracts", "vispub"


def random_links(seed: int, num_docs: int, num_links: int) -> np.ndarray:
    pairs = np.random.default_rng([seed, 1]).integers(num_docs, size=(num_links, 2))
    return pairs[pairs[:, 0] != pairs[:, 1]]


def from_nrt(seed: int, burstiness: float = 0.0) -> Corpus:
    options: dict[str, Any] = {"links": random_links(seed, 300, 600), "burstiness": burstiness}
    return datasets.make_nrt(300, 500, 60, **options, random_state=seed).corpus


def short_from_nrt(seed: int) -> Corpus:
    options: dict[str, Any] = {"links": random_links(seed, 1000, 1000), "mass": 10, "b0": 1}
    return datasets.make_nrt(1000, 500, 12, **options, eta=0.1, random_state=seed).corpus


def from_lda(seed: int, burstiness: float = 0.0) -> Corpus:
    priors: dict[str, Any] = {"topic_concentration": 0.05, "mix_concentration": 0.2}
    drawn = datasets.make_planted(
        10, 300, 500, 80, **priors, burstiness=burstiness, random_state=seed
    )
    return Corpus(drawn.corpus.counts, random_links(seed, 300, 600))


def with_quotations(seed: int, share: float) -> Corpus:
    """A document also has this share of the tokens of each one that it is linked to."""
    corpus = from_lda(seed)
    quoted = corpus.links.astype(int) @ corpus.counts
    quoted.data = np.random.default_rng([seed, 2]).binomial(quoted.data, share)
    return Corpus(corpus.counts + quoted, corpus.directed_links)


Cases = dict[str, tuple[Callable[[int], Corpus], Any]]
CALIBRATION: Cases = {
    "NRT": (from_nrt, NRT(**QUIET)),
    "NRT, repeats": (partial(from_nrt, burstiness=0.7), NRT(**QUIET)),
    "LDA": (from_lda, LDA(10, **QUIET)),
    "LDA, repeats": (partial(from_lda, burstiness=0.7), LDA(10, burstiness="auto", **QUIET)),
    "LDA, 4 chains": (from_lda, LDA(10, num_chains=4, **QUIET)),
    "RTM on LDA's data": (from_lda, RTM(10, **QUIET)),
    "CTM on LDA's data": (from_lda, CTM(10, **QUIET)),
}
POWER: Cases = {
    "NRT, burstiness 0 for 0.1": (partial(from_nrt, burstiness=0.1), NRT(burstiness=0, **QUIET)),
    "LDA, 8 topics for 10": (from_lda, LDA(8, **QUIET)),
    "LDA, 1% of a linked text quoted": (partial(with_quotations, share=0.01), LDA(10, **QUIET)),
    "NRT, short documents": (short_from_nrt, NRT(**QUIET)),
}


def report_passes(cases: Cases, num_corpora: int) -> None:
    print_header(f"Passes in {num_corpora}", *STATISTICS, "All five", "Largest mean z")
    for name, (draw, model) in cases.items():
        tables = [model.fit(draw(seed)).check(random_state=seed) for seed in range(num_corpora)]
        passes = pd.DataFrame([table["passes"] for table in tables])
        bias = max(np.mean([table["z_score"] for table in tables], axis=0), key=abs)
        print_row(name, *passes[STATISTICS].sum(), passes.all(axis=1).sum(), bias)


def report_real(names: list[str]) -> None:
    print_header("Corpus", "burstiness", *STATISTICS, "Seconds", num_left=2)
    for name in names:
        for burstiness in (0, "auto") if name in TWICE else ("auto",):
            label = f"{name}, burstiness {burstiness}"
            model = fitted(label, NRT(burstiness=burstiness), CORPORA[name]())
            start = time.process_time()
            rows = model.check().reindex(STATISTICS).itertuples()
            cells = [
                f"{row.observed:.4g}, {row.replicated:.4g} (z {row.z_score:.0f})" for row in rows
            ]
            used = f"{model.hyperparameters_['burstiness']:.2f}"
            print_row(name, used, *cells, time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    studies = ["real", "calibration", "power"]
    parser.add_argument("--studies", nargs="+", choices=studies, default=studies)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=REAL)
    parser.add_argument("--seeds", type=int, default=50, help="and 40%% as many for the power")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if "real" in arguments.studies:
        report_real(arguments.corpora)
    if "calibration" in arguments.studies:
        report_passes(CALIBRATION, arguments.seeds)
    if "power" in arguments.studies:
        report_passes(POWER, max(arguments.seeds * 2 // 5, 1))


if __name__ == "__main__":
    main()
