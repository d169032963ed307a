"""Do dispersed chains meet, and does the verdict tell when they have? It takes about half an hour.

cora: four chains from 20 to 400 topics under one prior, with our settings and with the paper's.
verdicts: planted corpora, with chains that mix and chains that cannot have. Runs of a fixed length
show what the verdict calls agreed, since a run that stops on agreement ends agreed by design. The
truth is the judge: a chain is right if it reports the planted topics and no others.
moves: effective draws of the slowest quantity in a second, by the sweeps between splits and merges.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.corpora import CORPORA
from benchmarks.ledger import Ledger
from benchmarks.output import RESULTS, print_header, print_row
from benchmarks.peer import describe_setup
from jaxnrt import NRT, Corpus
from jaxnrt.datasets.synthetic import Planted, make_planted
from jaxnrt.metrics.convergence import match_topics, worst_r_hat
from jaxnrt.models.verdict import Verdict

STUDIES = "cora", "verdicts", "moves"
CORA_STARTS = [20, 54, 147, 400]
PLANTED = [(count, seed) for count in (3, 4, 6, 8, 12) for seed in range(10, 14)]
# The longest document, and the options. In long documents, a chain cannot leave a mode unaided.
RUNS: dict[str, tuple[int, dict[str, Any]]] = {
    "Well mixed: 6,000 discarded, 6,000 kept": (60, {"num_samples": 6000}),
    "Until agreed": (60, {}),
    "Stopped early: 25 discarded, 25 kept": (60, {"num_samples": 25}),
    "Stopped early: none discarded, 500 kept": (60, {"num_warmup": 0, "num_samples": 500}),
    "Different modes: no splits or merges": (400, {"num_samples": 1000, "split_merge": 0}),
}
LEAST_COSINE = 0.9


def fitted(model: NRT, corpus: Corpus, seed: int) -> tuple[NRT, float]:
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the chains ")
        model.set_params(num_chains=4, random_state=seed, progress=False).fit(corpus)
    return model, time.perf_counter() - start


def report_cora(seed: int, settings: list[str], paper_sweeps: int) -> None:
    print_header(
        *("Settings", "Sweeps", "Seconds", "Mean count by start", "Spread", "90% of draws"),
        *("Reported", "R-hat: count, worst", "Effective draws of the count", "Agreed"),
    )
    models = {
        "ours": NRT(dispersed=CORA_STARTS),
        "paper": NRT.paper(dispersed=CORA_STARTS, max_sweeps=paper_sweeps),
    }
    for name in settings:
        model, seconds = fitted(models[name], CORPORA["cora"](), seed)
        counts, table = model.trace_["active_topics"], model.diagnostics()
        means, own = counts.mean(axis=1), table.loc["active_topics"]
        print_row(
            *(name, counts.shape[1] + model.warmup_trace_["active_topics"].shape[1], seconds),
            *(", ".join(f"{mean:.1f}" for mean in means), f"{means.max() / means.min() - 1:.1%}"),
            " to ".join(map(str, np.quantile(counts, [0.05, 0.95], method="nearest"))),
            ", ".join(str(chain.num_topics_) for chain in model.chains_),
            *(f"{own['r_hat']:.2f}, {worst_r_hat(table):.2f}", own["ess_bulk"]),
            Verdict(model.fitted_).has_agreed,
        )


def planted(num_topics: int, seed: int, length: int = 60) -> Planted:
    shape = {"topic_concentration": 0.05, "mix_concentration": 0.2}
    threshold = 0.4 + 1.5 / num_topics  # which links each document to a few others
    return make_planted(
        num_topics, 200, 500, length, **shape, link_threshold=threshold, random_state=seed
    )


def judge(run: str, num_topics: int, seed: int) -> tuple[bool, bool, bool]:
    """Whether the chains are called agreed, are all right, and give a posterior interval."""
    length, options = RUNS[run]
    truth = planted(num_topics, seed, length)
    model, _ = fitted(NRT(dispersed=True, num_threads=1, **options), truth.corpus, seed)
    cosines = match_topics([truth.topics, *(one.topics_ for one in model.chains_)], 0).similarities
    counts = {chain.num_topics_ for chain in model.chains_}
    is_right = counts == {num_topics} and bool(cosines.min() > LEAST_COSINE)
    verdict = Verdict(model.fitted_)
    return bool(verdict.has_agreed), is_right, bool(verdict.is_posterior)


def report_verdicts(ledger: Ledger) -> None:
    print_header("Run", "Corpora", "Called agreed", "All right", "Agreed, not right", "Posterior")
    for run in RUNS:
        agreed, right, posterior = np.transpose(ledger.results(judge, [(run, *p) for p in PLANTED]))
        counts = agreed, right, agreed & ~right, posterior
        print_row(run, len(PLANTED), *map(np.count_nonzero, counts))


def draws_a_second(interval: int, num_topics: int, seed: int) -> float:
    """Of the slowest quantity."""
    model = NRT(dispersed=True, num_samples=2000, split_merge=interval, num_threads=1)
    model, seconds = fitted(model, planted(num_topics, seed).corpus, seed)
    return float(model.diagnostics()["ess_bulk"].min() / seconds)


def report_moves(ledger: Ledger) -> None:
    print_header("Sweeps between rounds", "Effective draws a second: median", "Least")
    for interval in (25, 200, 500, 0):
        rates = ledger.results(draws_a_second, [(interval, *one) for one in PLANTED[::4]])
        print_row(interval or "no rounds", float(np.median(rates)), min(rates))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--seed", type=int, default=0, help="for Cora")
    parser.add_argument("--settings", nargs="+", default=["ours", "paper"], help="for Cora")
    parser.add_argument("--paper-sweeps", type=int, default=4000)
    parser.add_argument("--ledger", type=Path, default=RESULTS / "convergence.jsonl")
    arguments = parser.parse_args()
    ledger = Ledger(arguments.ledger)
    reports = {
        "cora": lambda: report_cora(arguments.seed, arguments.settings, arguments.paper_sweeps),
        "verdicts": lambda: report_verdicts(ledger),
        "moves": lambda: report_moves(ledger),
    }
    print(describe_setup())
    for study in arguments.studies:
        reports[study]()


if __name__ == "__main__":
    main()
