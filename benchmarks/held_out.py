"""Held-out perplexity of default NRT: beside LDA, from far-apart starts, and without true links."""

from typing import Any

import numpy as np

from benchmarks import peer
from benchmarks.corpora import CORPORA
from benchmarks.ledger import Ledger
from benchmarks.output import print_row
from jaxnrt import NRT, Corpus
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity

LDA_TOPICS = 50, 100, 200


def report_peer(ledger: Ledger, seed: int) -> None:
    print("| Corpus | NRT | Topics | LDA, K = 50 | 100 | 200 | NRT against the best |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in ("cora", "citeseer", "cora-abstracts", "vispub"):
        ours = ledger.result(fit_nrt, name, seed, {})
        peers = ledger.results(fit_peer, [(name, seed, count) for count in LDA_TOPICS])
        print_row(
            *(name, ours["perplexity"], ours["topics"], *peers),
            f"{ours['perplexity'] / min(peers) - 1:+.1%}",
        )


def report_starts(ledger: Ledger, seed: int) -> None:
    print("| Corpus | Topics from 1 | From 300 | Gap | Perplexity from 1 | From 300 | Gap |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in ("cora", "vispub", "pubmed"):
        fits = ledger.results(fit_nrt, [(name, seed, {"initial_topics": k}) for k in (1, 300)])
        pairs = ([fit[figure] for fit in fits] for figure in ("topics", "perplexity"))
        print_row(
            name, *(cell for pair in pairs for cell in (*pair, f"{max(pair) / min(pair) - 1:.1%}"))
        )


def report_links(ledger: Ledger, seed: int) -> None:
    print("| Corpus | Links | Perplexity | With none | Change | Coupling | Smoothing |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, links in (("cora", "true"), ("cora", "shuffled"), ("wikispeedia", "true")):
        ours = ledger.result(fit_nrt, name, seed, {"shuffle": True} if links == "shuffled" else {})
        alone = ledger.result(fit_nrt, name, seed, {"coupling": 0})["perplexity"]
        change = f"{ours['perplexity'] / alone - 1:+.1%}"
        chosen = (f"{ours[option]:g}" for option in ("coupling", "smoothing"))
        print_row(name, links, ours["perplexity"], alone, change, *chosen)


def fit_nrt(name: str, seed: int, options: dict[str, Any]) -> dict[str, float]:
    """With the option `shuffle`, the link graph keeps its shape but joins random documents."""
    train, hidden = hold_out_tokens(CORPORA[name](), random_state=seed)
    options = dict(options)
    if options.pop("shuffle", False):
        order = np.random.default_rng(seed).permutation(train.num_documents)
        train = Corpus(train.counts, train.links[order][:, order])
    model = NRT(**options, random_state=seed, progress=False).fit(train)
    return {
        "topics": model.num_topics_,
        "perplexity": perplexity(model.doc_topics_, model.topics_, hidden),
        **model.hyperparameters_,
    }


def fit_peer(name: str, seed: int, num_topics: int) -> float:
    train, hidden = hold_out_tokens(CORPORA[name](), random_state=seed)
    return perplexity(
        *peer.fit(peer.make_lda(train.counts, num_topics, seed), train.counts), hidden
    )
