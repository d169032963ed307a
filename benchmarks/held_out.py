"""Held-out perplexity of default NRT, beside LDA with the same smoothing and pooling.

Each token is hidden with probability 0.2, on one split, and scored by its document's proportions
times the topics. Fits have one thread. LDA gets the smoothing that is best in hindsight, and its
best K is chosen with one chain. Pooled chains have num_warmup=25, as a lone one has.
"""

import time
import warnings
from itertools import pairwise
from typing import Any

from benchmarks.corpora import CORPORA
from benchmarks.ledger import Ledger
from benchmarks.output import print_header, print_row
from jaxnrt import LDA, NRT
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.graph import smooth
from jaxnrt.metrics.perplexity import perplexity_of, word_probabilities

NAMES = "cora", "citeseer", "cora-abstracts", "vispub"
LDA_TOPICS = 50, 100, 200, 400
# Each of its fits takes many minutes, so it meets only the largest LDA.
LARGE = "wikispeedia"
AMOUNTS = 0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9
# The warm-up of a lone chain, so that pooling is all that differs.
POOLED_NRT = {"num_chains": 4, "num_warmup": 25}


def report_peer(ledger: Ledger, seed: int) -> None:
    print_header(
        *("Corpus", "Chains", "NRT", "Topics", "Best LDA", "Its K", "Gap"),
        *("LDA with NRT's K and eta", "Gap"),
    )
    for name in NAMES:
        ours = ledger.result(fit, "NRT", name, seed, {})
        lone = ledger.results(fit, [("LDA", name, seed, {"num_topics": k}) for k in LDA_TOPICS])
        best = min(lone, key=lambda one: one["in_hindsight"])
        peers = [{"num_topics": best["topics"]}, {"num_topics": ours["topics"], "eta": ours["eta"]}]
        for pooled in ({}, POOLED_NRT):
            ours = ledger.result(fit, "NRT", name, seed, pooled)
            chains = {"num_chains": pooled["num_chains"]} if pooled else {}
            usual, alike = (
                ledger.result(fit, "LDA", name, seed, options | chains)["in_hindsight"]
                for options in peers
            )
            own = ours["perplexity"]
            print_row(
                *(name, pooled.get("num_chains", 1), own, ours["topics"], usual, best["topics"]),
                *(_gap(own, usual), alike, _gap(own, alike)),
            )
    ours = ledger.result(fit, "NRT", LARGE, seed, {})
    peer = ledger.result(fit, "LDA", LARGE, seed, {"num_topics": LDA_TOPICS[-1]})
    own, usual = ours["perplexity"], peer["in_hindsight"]
    print_row(LARGE, 1, own, ours["topics"], usual, peer["topics"], _gap(own, usual), "", "")


def report_parts(ledger: Ledger, seed: int) -> None:
    print_header(
        *("Corpus", "No links", "With the field", "And smoothing", "And four chains"),
        "The fit's own estimates: field, smoothing",
    )
    for name in NAMES:
        alone, ours = ledger.results(fit, [("NRT", name, seed, o) for o in ({"coupling": 0}, {})])
        steps = [alone["perplexity"], ours["unsmoothed"], ours["perplexity"]]
        steps.append(ledger.result(fit, "NRT", name, seed, POOLED_NRT)["perplexity"])
        cells = [f"{b:.1f} ({(b - a) / steps[0]:+.1%})" for a, b in pairwise(steps)]
        own = ", ".join(f"{-ours[part]:+.1%}" for part in ("field_gain", "smoothing_gain"))
        print_row(name, steps[0], *cells, own)


def report_lengths(ledger: Ledger, seed: int) -> None:
    names = NAMES[:2]
    print_header("Chains x kept sweeps", *names)
    for chains, kept in ((1, 400), (1, 1200), (2, 200), (1, 2400), (4, 100)):
        options = {"num_chains": chains, "num_warmup": 25, "num_samples": kept}
        fits = ledger.results(fit, [("NRT", name, seed, options) for name in names])
        cells = (f"{one['perplexity']:.1f} in {one['seconds']:.0f} s" for one in fits)
        print_row(f"{chains} x {kept:,}", *cells)


def fit(kind: str, name: str, seed: int, options: dict[str, Any]) -> dict[str, Any]:
    train, hidden = hold_out_tokens(CORPORA[name](), random_state=seed)
    model = {"NRT": NRT, "LDA": LDA}[kind](
        **options, num_threads=1, random_state=seed, progress=False
    )
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the chains disagree")
        model.fit(train)
    seconds, hidden = time.process_time() - start, hidden.tocoo()
    rows, topics = model.fitted_.pooled_proportions(), model.fitted_.pooled_topics()
    own, linked = (
        word_probabilities(one, topics, hidden) for one in (rows, smooth(rows, train.links, 1))
    )

    def at(amount: float) -> float:
        return perplexity_of(own + amount * (linked - own), hidden.data)

    return {
        "topics": model.num_topics_,
        "seconds": seconds,
        "perplexity": at(model.hyperparameters_.get("smoothing", 0)),
        "unsmoothed": at(0),
        "in_hindsight": min(map(at, AMOUNTS)),
        **model.hyperparameters_,
        **model.tuning_,
    }


def _gap(ours: float, theirs: float) -> str:
    return f"{ours / theirs - 1:+.1%}"
