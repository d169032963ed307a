"""Time and peak memory of whole fits: a million documents, a tenth of that, and a dense graph."""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import jax
import numpy as np
from scipy import sparse

from benchmarks.output import print_header, print_row
from benchmarks.zipf import zipf_corpus
from jaxnrt import NRT, Corpus

WORDS, TOKENS_PER_DOCUMENT, LINKS_PER_DOCUMENT, TOPICS = 50_000, 100, 5, 128
DENSE_DOCUMENTS, DENSE_LINKS = 5000, 3_000_000
# Not tracing, whose nested times JAX counts more than once.
COMPILING = "jaxpr_to_mlir_module_duration", "backend_compile_duration"


def make_corpus(num_documents: int, is_dense: bool) -> Corpus:
    sizes = num_documents * TOKENS_PER_DOCUMENT, num_documents * LINKS_PER_DOCUMENT
    corpus = zipf_corpus(num_documents, WORDS, *sizes)
    if not is_dense:
        return corpus
    # Documents near each other on a line link, which makes large cliques and so many colours.
    places = np.random.default_rng(0).random(num_documents)
    gaps = np.abs(places[:, None] - places) + np.tri(num_documents)
    return Corpus(corpus.counts, sparse.csr_array(gaps < np.sort(gaps, axis=None)[DENSE_LINKS]))


def measure(num_documents: int, is_dense: bool, sweeps: int) -> tuple[str, float, float, float]:
    """The corpus, the seconds of its fit and of the compiling in it, and the process's peak GB."""
    corpus, seconds = make_corpus(num_documents, is_dense), defaultdict(float)

    def note(event: str, duration: float, **_: object) -> None:
        seconds[event.rsplit("/", 1)[-1]] += duration

    jax.config.update("jax_enable_compilation_cache", False)
    jax.monitoring.register_event_duration_secs_listener(note)
    warnings.filterwarnings("ignore", "the truncation binds")
    model = NRT(sampler="truncated", max_topics=TOPICS, initial_topics=TOPICS, search=False)
    model.set_params(num_warmup=sweeps, num_samples=sweeps, random_state=0, progress=False)
    start = time.perf_counter()
    model.fit(corpus)
    fit_seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    return str(corpus), fit_seconds, sum(seconds[stage] for stage in COMPILING), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10**6)
    parser.add_argument("--sweeps", type=int, default=3, help="of warm-up, and as many kept")
    arguments = parser.parse_args()
    cases = (
        (arguments.documents // 10, False),
        (arguments.documents, False),
        (DENSE_DOCUMENTS, True),
    )
    print_header("Corpus", "Fit", "Of that, compiling", "Peak memory")
    # A process for each, as its peak memory never falls.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for case in cases:
            name, seconds, compiling, peak = pool.submit(measure, *case, arguments.sweeps).result()
            print_row(name, f"{seconds:.0f} s", f"{compiling:.0f} s", f"{peak:.1f} GB")


if __name__ == "__main__":
    main()
