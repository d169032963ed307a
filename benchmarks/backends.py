"""Do default fits on JAX come out as well as native ones?

JAX runs on the CPU. A seed hides the same fifth of the tokens from both back ends. One seed of the
planted corpora is fitted on JAX too, from both starts.
"""

import argparse

import numpy as np

from benchmarks import held_out, planted_counts
from benchmarks.corpora import CORPORA
from benchmarks.ledger import Ledger
from benchmarks.output import RESULTS, print_header, print_row

BACKENDS = "native", "jax"


def report_perplexity(ledger: Ledger, names: list[str], num_seeds: int) -> None:
    """A seed hides the same tokens from both."""
    print_header(
        "Corpus", "Seeds", "Native", "JAX", "Gap", "Its standard error", "Topics", "On JAX"
    )
    for name in names:
        perplexities, topics = [], []
        for backend in BACKENDS:
            jobs = [("NRT", name, seed, {"backend": backend}) for seed in range(num_seeds)]
            fits = ledger.results(held_out.fit, jobs)
            perplexities.append(np.array([fit["perplexity"] for fit in fits]))
            topics.append(round(np.mean([fit["topics"] for fit in fits])))
        gaps = perplexities[1] / perplexities[0] - 1
        error = gaps.std(ddof=1) / np.sqrt(num_seeds)
        means = (float(one.mean()) for one in perplexities)
        print_row(name, num_seeds, *means, f"{gaps.mean():+.2%}", f"{error:.2%}", *topics)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="*", choices=CORPORA, default=["cora", "vispub"])
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--planted", nargs="*", default=list(planted_counts.GENERATORS))
    arguments = parser.parse_args()
    ledger = Ledger(RESULTS / "backends.jsonl")
    report_perplexity(ledger, arguments.corpora, arguments.seeds)
    planted_counts.report(ledger, 1, arguments.planted, "jax")


if __name__ == "__main__":
    main()
