"""Held-out perplexity and coherence of default NRT, beside LDA.

Each token is hidden with probability 0.2, on one split, and scored by the model's own prediction.
Fits have one thread. *Like for like*, LDA also borrows proportions over the links and repeats a
document's own words as NRT does, each in the amount that is best in hindsight. Coherence is the
mean NPMI of the ten leading words, over the topics with a thousandth of the corpus.
"""

import argparse
import time
import warnings
from functools import cache
from itertools import pairwise
from typing import Any

from scipy.optimize import minimize_scalar

from benchmarks.corpora import CORPORA
from benchmarks.ledger import Ledger
from benchmarks.output import RESULTS, print_header, print_row
from jaxnrt import LDA, NRT
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.graph import smooth
from jaxnrt.metrics.perplexity import Urns, expected_mentions, perplexity_of, word_probabilities
from jaxnrt.metrics.topics import coherence

NAMES = "cora", "citeseer", "cora-abstracts", "vispub"
# Each fit of these takes minutes.
LARGE = "pubmed", "wikispeedia"
WITH_REPEATS = "cora-abstracts", "vispub", "wikispeedia"
LDA_TOPICS = 50, 100, 200, 400
# The warm-up of a lone chain, so that pooling is all that differs.
POOLED_NRT = {"num_chains": 4, "num_warmup": 25}


def report_peer(ledger: Ledger, seed: int, names: list[str]) -> None:
    print_header(
        *("Corpus", "NRT", "Topics", "NPMI", "Best LDA, like for like", "Its K", "Its NPMI", "Gap"),
        *("Best LDA as it ships", "Gap", "LDA with NRT's K, eta and burstiness", "Gap"),
    )
    for name in names:
        ours = ledger.result(fit, "NRT", name, seed, {})
        peers = ledger.results(fit, [("LDA", name, seed, {"num_topics": k}) for k in LDA_TOPICS])
        best, own = min(peers, key=lambda one: one["in_hindsight"]), ours["perplexity"]
        shipped, matched = min(one["perplexity"] for one in peers), ["", ""]
        if name in NAMES:
            options = {"num_topics": ours["topics"], "eta": ours["eta"], "burstiness": "auto"}
            alike = ledger.result(fit, "LDA", name, seed, options)["in_hindsight"]
            matched = [alike, _gap(own, alike)]
        print_row(
            *(name, own, ours["topics"], f"{ours['npmi']:.3f}", best["in_hindsight"]),
            *(best["topics"], f"{best['npmi']:.3f}", _gap(own, best["in_hindsight"])),
            *(shipped, _gap(own, shipped), *matched),
        )


def report_more_topics(ledger: Ledger, seed: int) -> None:
    print_header("Corpus", "Topics", "Perplexity", "Asked for", "Kept", "Perplexity", "Change")
    for name in WITH_REPEATS:
        ours = ledger.result(fit, "NRT", name, seed, {})
        more = ledger.result(fit, "NRT", name, seed, {"num_topics": 3 * ours["topics"]})
        print_row(
            *(name, ours["topics"], ours["perplexity"], 3 * ours["topics"], more["topics"]),
            *(more["perplexity"], _gap(more["perplexity"], ours["perplexity"])),
        )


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
    corpus = CORPORA[name]()
    train, hidden = hold_out_tokens(corpus, random_state=seed)
    model = {"NRT": NRT, "LDA": LDA}[kind](
        **options, num_threads=1, random_state=seed, progress=False
    )
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the chains disagree|the data kept")
        model.fit(train)
    seconds, hidden, used = time.process_time() - start, hidden.tocoo(), model.hyperparameters_
    rows, topics = model.fitted_.pooled_proportions(), model.fitted_.pooled_topics()
    own, linked = (
        word_probabilities(one, topics, hidden) for one in (rows, smooth(rows, train.links, 1))
    )

    @cache
    def urns(burstiness: float) -> Urns:
        mentions = expected_mentions(rows, topics, train.counts, burstiness).sum(axis=1)
        return Urns.of(train.counts, mentions, burstiness, *hidden.coords)

    def at(amount: float, burstiness: float) -> float:
        return perplexity_of(urns(burstiness).predict(own + amount * (linked - own)), hidden.data)

    def best_at(burstiness: float) -> float:
        return float(minimize_scalar(at, bounds=(0, 1), args=(burstiness,)).fun)

    bursty = minimize_scalar(best_at, bounds=(0, 1.5), options={"xatol": 0.01}).fun
    return {
        "topics": model.num_topics_,
        "seconds": seconds,
        "perplexity": at(used.get("smoothing", 0), used["burstiness"]),
        "unsmoothed": at(0, used["burstiness"]),
        "in_hindsight": min(float(bursty), best_at(0)),
        "npmi": coherence(model.topics_[model.topic_shares_ >= 1e-3], corpus.counts).mean(),
        **used,
        **model.tuning_,
    }


def _gap(ours: float, theirs: float) -> str:
    return f"{ours / theirs - 1:+.1%}"


def main() -> None:
    studies = {
        "peer": lambda ledger, seed: report_peer(ledger, seed, arguments.corpora),
        "more": report_more_topics,
        "parts": report_parts,
        "lengths": report_lengths,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=studies, default=list(studies))
    parser.add_argument(
        "--corpora", nargs="+", choices=CORPORA, default=[*NAMES, *LARGE], help="of the study peer"
    )
    parser.add_argument("--split", type=int, default=0, help="the seed that hides the tokens")
    arguments = parser.parse_args()
    for name in arguments.studies:
        studies[name](Ledger(RESULTS / "held-out.jsonl"), arguments.split)


if __name__ == "__main__":
    main()
