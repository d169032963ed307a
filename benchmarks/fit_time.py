"""The time of a whole default fit in a new process, beside 1,000 sweeps of tomotopy's LDA.

It times loading numba, the search, the tuning and the sampling, but not reading the corpus or
importing NRT. A fit of Citeseer fills the kernels' cache first. The peer has a fixed alpha and the
number of topics that NRT found; with --peer-sweeps, its time is scaled up to 1,000.
"""

import argparse
import os
import tempfile
import time
from statistics import median
from unittest import mock

from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from benchmarks.processes import in_new_process
from jaxnrt import NRT, Corpus

PEER_SWEEPS = 1000
NAMES = ["cora", "cora-abstracts", "vispub", "pubmed", "wikispeedia"]


def fit(corpus: Corpus, seed: int) -> tuple[float, int, int]:
    """The seconds, in which numba and the kernels are loaded too; the topics; the kept sweeps."""
    start = time.perf_counter()
    model = NRT(random_state=seed, progress=False).fit(corpus)
    return time.perf_counter() - start, model.num_topics_, model.trace_["active_topics"].shape[1]


def time_peer(corpus: Corpus, num_topics: int, num_sweeps: int) -> float:
    """Of PEER_SWEEPS, with a fixed alpha. Adding the documents is not timed."""
    from benchmarks.peer import make_lda

    model = make_lda(corpus.counts, num_topics, seed=0, alpha=0.1)
    model.train(0)
    start = time.perf_counter()
    model.train(num_sweeps, workers=os.cpu_count())
    return (time.perf_counter() - start) * PEER_SWEEPS / num_sweeps


def main() -> None:
    from benchmarks.peer import describe_setup

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=NAMES)
    parser.add_argument("--seeds", type=int, default=3, help="the table has their median")
    parser.add_argument("--peer-sweeps", type=int, default=PEER_SWEEPS, help="to time, and scale")
    arguments = parser.parse_args()
    print(describe_setup())
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        other = CORPORA["citeseer"]()
        cold, warm = (in_new_process(fit, other, 0)[0] for _ in range(2))
        print(f"citeseer fills the cache of kernels: {cold:.1f} s cold, {warm:.1f} s warm")
        print_header("Corpus", "Topics", "Kept sweeps", "NRT", "tomotopy", "Ratio", "By seed")
        for name in arguments.corpora:
            corpus, runs = CORPORA[name](), []
            for seed in range(arguments.seeds):
                ours, num_topics, kept = in_new_process(fit, corpus, seed)
                peer = time_peer(corpus, num_topics, arguments.peer_sweeps)
                runs.append((num_topics, kept, ours, peer, ours / peer))
            num_topics, kept, ours, peer, ratio = map(median, zip(*runs, strict=True))
            each = " ".join(f"{run[-1]:.2f}" for run in runs)
            print_row(
                name, num_topics, kept, f"{ours:.1f} s", f"{peer:.1f} s", f"{ratio:.2f}", each
            )


if __name__ == "__main__":
    main()
