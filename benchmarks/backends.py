"""Whole default fits on each back end, to show from what size an accelerator is the quicker."""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import joblib

from benchmarks.corpora import CORPORA
from benchmarks.fit_time import in_new_process
from benchmarks.output import print_header, print_row
from benchmarks.scale import read_corpus, write_corpus
from jaxnrt import NRT


def fit(source: str, options: dict[str, Any]) -> tuple[int, int, int, float]:
    """The tokens, topics, sweeps and seconds, in which JAX is loaded and compiles too."""
    corpus = CORPORA[source]() if source in CORPORA else read_corpus(Path(source))
    start = time.perf_counter()
    model = NRT(random_state=0, progress=False, **options).fit(corpus)
    seconds = time.perf_counter() - start
    sweeps = sum(trace["active_topics"].shape[1] for trace in (model.warmup_trace_, model.trace_))
    return corpus.num_tokens, model.num_topics_, sweeps, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpora",
        nargs="*",
        default=["vispub", "pubmed", "100000", "1000000"],
        help="names, or numbers of documents for the planted corpus of benchmarks.scale",
    )
    parser.add_argument("--backends", nargs="+", default=["jax", "native"])
    parser.add_argument("--threads", type=int, default=joblib.cpu_count())
    parser.add_argument("--chains", type=int, default=1)
    arguments = parser.parse_args()
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"
    in_new_process(fit, "cora", {"backend": "native"})  # which fills the cache of kernels
    options = {"num_threads": arguments.threads, "num_chains": arguments.chains}
    print(options)
    print_header("Corpus", "Back end", "Tokens", "Topics", "Sweeps", "Fit", num_left=2)
    for name in arguments.corpora:
        with tempfile.TemporaryDirectory() as folder:
            if name not in CORPORA:
                write_corpus(Path(folder), int(name))
            for backend in arguments.backends:
                source = name if name in CORPORA else folder
                *counts, seconds = in_new_process(fit, source, options | {"backend": backend})
                print_row(name, backend, *(f"{count:,}" for count in counts), f"{seconds:.1f} s")


if __name__ == "__main__":
    main()
