"""Do seeds and far-apart starts agree on the count, and do shuffled links get a coupling of 0?

The searches start from 300, 45, 7 and 1 topics, and each chain goes on from its own. Spread is the
largest final count over the smallest.
Shuffled links keep the graph's shape but join random documents.
"""

import warnings
from typing import Any

import numpy as np

from benchmarks.corpora import CORPORA
from benchmarks.ledger import Ledger
from benchmarks.output import print_header, print_row
from jaxnrt import NRT, Corpus
from jaxnrt.metrics.convergence import similarity_agreement

SHUFFLES, SEEDS = 10, 5
# A sample is of random documents, with the words that two of them use.
COUNTED = [
    *(("vispub", size) for size in (300, 1000, None)),
    *((name, None) for name in ("cora", "cora-abstracts", "ap", "wikispeedia")),
]


def report_seeds(ledger: Ledger) -> None:
    print_header("Corpus", "Documents", "Searched, by seed", "Spread", "Reported", "Spread")
    for name, size in COUNTED:
        fits = ledger.results(count_topics, [(name, size, seed) for seed in range(SEEDS)])
        searched, reported = zip(*fits, strict=True)
        cells = _listed(searched), _spread(searched), _listed(reported), _spread(reported)
        print_row(name, size or "all", *cells)


def report_starts(ledger: Ledger, seed: int) -> None:
    print_header(
        *("Corpus", "Searches", "Topics", "Spread", "Warm-up, kept sweeps", "Drift"),
        *("R-hat: count, likelihood", "Alike documents"),
    )
    for name in ("cora", "vispub"):
        one = ledger.result(four_chains, name, seed)
        print_row(
            *(name, _listed(one["searched_topics"]), _listed(one["topics"])),
            *(_spread(one["topics"]), _listed(one["sweeps"])),
            *(one["drift"], _listed(np.round(one["r_hats"], 2)), one["alike"]),
            digits=2,
        )


def report_shuffled(ledger: Ledger) -> None:
    print_header("Cora's links", "Coupling by seed", "Likeness, in standard errors")
    for links in ("true", "shuffled"):
        fits = ledger.results(choose_coupling, [(links, seed) for seed in range(SHUFFLES)])
        couplings, likenesses = zip(*fits, strict=True)
        span = f"{min(likenesses):.1f} to {max(likenesses):.1f}"
        print_row(links, " ".join(f"{coupling:g}" for coupling in couplings), span)


def count_topics(name: str, size: int | None, seed: int) -> tuple[int, int]:
    corpus = CORPORA[name]()
    if size:
        rows = np.sort(np.random.default_rng(0).permutation(len(corpus))[:size])
        counts = corpus.counts[rows]
        corpus = Corpus(counts[:, (counts > 0).sum(axis=0) >= 2], corpus.links[rows][:, rows])
    model = NRT(num_threads=1, random_state=seed, progress=False).fit(corpus)
    return model.tuning_["searched_topics"][0], model.num_topics_


def four_chains(name: str, seed: int) -> dict[str, Any]:
    model = NRT(num_chains=4, initial_topics=300, num_threads=1, random_state=seed, progress=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the chains disagree")
        table = model.fit(CORPORA[name]()).diagnostics()
    return model.tuning_ | {
        "topics": [chain.num_topics_ for chain in model.chains_],
        "sweeps": [part["active_topics"].shape[1] for part in (model.warmup_trace_, model.trace_)],
        "drift": table["drift"]["log_likelihood"],
        "r_hats": table["r_hat"][["active_topics", "log_likelihood"]].tolist(),
        "alike": similarity_agreement([chain.doc_topics for chain in model.fitted_.chains]),
        "verdict": model.verdict(),
    }


def choose_coupling(links: str, seed: int) -> tuple[float, float]:
    """Shuffled links keep the graph's shape, but join random documents."""
    corpus = CORPORA["cora"]()
    if links == "shuffled":
        order = np.random.default_rng(seed).permutation(len(corpus))
        corpus = Corpus(corpus.counts, corpus.links[order][:, order])
    model = NRT(num_samples=1, num_threads=1, random_state=seed, progress=False).fit(corpus)
    return model.hyperparameters_["coupling"], model.tuning_["link_likeness"]


def _spread(counts: Any) -> str:
    return f"{max(counts) / min(counts) - 1:.1%}"


def _listed(values: Any) -> str:
    return ", ".join(map(str, values))
