"""Are our LDA, RTM and CTM as good as those that people use?

Both sides have the same priors and one core, and predict a hidden fifth of the tokens. RTM is
judged by the links that it predicts, and by its time beside our LDA's.
"""

import argparse
import time

import joblib
import numpy as np
from sklearn.base import clone

from benchmarks import peer
from benchmarks.corpora import CORPORA
from benchmarks.folds import fitted_folds
from benchmarks.ledger import Ledger
from benchmarks.output import RESULTS, print_header, print_row
from jaxnrt import CTM, LDA, RTM, Corpus
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.evaluation import held_out_perplexity, link_auc, perplexity

CASES = {
    "LDA": [("cora", 50, 0.1), ("cora", 50, "auto"), ("citeseer", 100, 0.1), ("vispub", 50, 0.1)],
    "CTM": [("ap", 30, None)],
}
RTM_TOPICS, TIMED_TOPICS = 30, 50
LINK_FUNCTIONS = "logistic", "exponential"


def report_perplexity(ledger: Ledger, kind: str) -> None:
    print_header("Corpus", "K", "alpha", f"Our {kind}", "CPU time", "tomotopy", "CPU time", "Gap")
    for case in CASES[kind]:
        fits = [ledger.result(work, kind, *case) for work in (fit_ours, fit_peer)]
        cells = (cell for value, seconds in fits for cell in (value, f"{seconds:.0f} s"))
        print_row(*case[:2], str(case[2] or ""), *cells, f"{fits[0][0] / fits[1][0] - 1:+.1%}")


def fit_ours(kind: str, name: str, num_topics: int, alpha: float | str) -> tuple[float, float]:
    model = LDA(num_topics, alpha=alpha) if kind == "LDA" else CTM(num_topics)
    model.set_params(**{"num_threads": 1} if kind == "LDA" else {})  # as the peer has
    model.set_params(eta=peer.ETA, random_state=0, progress=False)
    corpus, start = CORPORA[name](), time.process_time()
    return held_out_perplexity(model, corpus, random_state=0), time.process_time() - start


def fit_peer(kind: str, name: str, num_topics: int, alpha: float | str) -> tuple[float, float]:
    train, hidden = hold_out_tokens(CORPORA[name](), random_state=0)
    start = time.process_time()
    if kind == "LDA":
        model = peer.make_lda(train.counts, num_topics, 0, alpha)
    else:
        model = peer.make_ctm(train.counts, num_topics, 0)
    return perplexity(*peer.fit(model, train.counts), hidden), time.process_time() - start


def report_rtm() -> None:
    print_header(f"RTM on cora, K = {RTM_TOPICS}", "Link AUC", "Worst fold")
    for function in LINK_FUNCTIONS:
        model = RTM(RTM_TOPICS, link_function=function)
        aucs = [
            np.nanmean(link_auc(fit.link_probabilities(fold.test), fold.links))
            for fit, fold in fitted_folds("cora", f"RTM {RTM_TOPICS} {function}", model)
        ]
        print_row(function, np.mean(aucs), min(aucs), digits=3)


def report_rtm_time(names: list[str], thread_counts: list[int]) -> None:
    """Whole default fits, each as long as its own stopping rule makes it."""
    models = [LDA(TIMED_TOPICS), *(RTM(TIMED_TOPICS, link_function=f) for f in LINK_FUNCTIONS)]
    columns = (name for f in LINK_FUNCTIONS for name in (f"RTM, {f}", "Times LDA's"))
    print_header(f"Seconds, K = {TIMED_TOPICS}", "Threads", "LDA", *columns)
    for name in names:
        corpus = CORPORA[name]()
        for model in models:  # which loads the kernels
            model.set_params(backend="native", random_state=0, progress=False)
            clone(model).set_params(num_start_sweeps=1, num_warmup=1, num_samples=1).fit(corpus)
        for count in thread_counts:
            lda, *rtms = (time_fit(model.set_params(num_threads=count), corpus) for model in models)
            print_row(name, count, lda, *(x for rtm in rtms for x in (rtm, rtm / lda)), digits=2)


def time_fit(model: LDA, corpus: Corpus) -> float:
    start = time.perf_counter()
    model.fit(corpus)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = [*CASES, "RTM", "RTM-time"]
    parser.add_argument("--models", nargs="+", choices=kinds, default=kinds)
    timed = parser.add_argument_group("RTM-time")
    timed.add_argument(
        "--corpora", nargs="+", choices=CORPORA, default=["cora", "vispub", "pubmed"]
    )
    timed.add_argument("--threads", nargs="+", type=int, default=[joblib.cpu_count()])
    options, ledger = parser.parse_args(), Ledger(RESULTS / "baselines.jsonl")
    for kind in options.models:
        if kind == "RTM":
            report_rtm()
        elif kind == "RTM-time":
            report_rtm_time(options.corpora, options.threads)
        else:
            report_perplexity(ledger, kind)


if __name__ == "__main__":
    main()
