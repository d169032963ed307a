"""Wall time and held-out perplexity of NRT, beside tomotopy's LDA and HDP and gensim's HDP."""

import argparse
import os
import time
from typing import Any

import jax
import numpy as np
import tomotopy
from gensim.matutils import Sparse2Corpus
from gensim.models import HdpModel
from gensim.models.hdpmodel import lda_e_step
from scipy import sparse

from benchmarks import peer
from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from jaxnrt import NRT
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity

PEER_SWEEPS = 500
FIRST_KEPT_SWEEPS = 25
HDP_FIRST_TOPICS = 50
# Seconds, topics, perplexity, and what was run.
Result = tuple[float, int, float, str]


def split(name: str) -> tuple[Any, sparse.csr_array]:
    return hold_out_tokens(CORPORA[name](), random_state=0)


def fit_nrt(name: str) -> Result:
    """A fit that stops after its first chunk of kept sweeps."""
    train, hidden = split(name)
    start = time.perf_counter()
    model = NRT(num_samples=FIRST_KEPT_SWEEPS, random_state=0, progress=False).fit(train)
    seconds = time.perf_counter() - start
    sweeps = f"{model.warmup_trace_['active_topics'].size} + {FIRST_KEPT_SWEEPS} sweeps"
    return seconds, model.num_topics_, perplexity(model.doc_topics_, model.topics_, hidden), sweeps


def fit_lda(name: str, num_topics: int) -> tuple[Result, Result]:
    """Scored on its last draw, and on the mean of five that span as many sweeps as ours."""
    train, hidden = split(name)
    model, seconds, draws = peer.make_lda(train.counts, num_topics, seed=0), 0.0, []
    for sweeps in (PEER_SWEEPS - 20, 5, 5, 5, 5):
        start = time.perf_counter()
        model.train(sweeps, workers=os.cpu_count())
        seconds += time.perf_counter() - start
        draws.append(peer.last_draw(model, train.counts))
    mean = (np.mean(tables, axis=0) for tables in zip(*draws, strict=True))
    return (
        (seconds, num_topics, perplexity(*draws[-1], hidden), f"{PEER_SWEEPS} sweeps"),
        (seconds, num_topics, perplexity(*mean, hidden), "the same, 5 draws averaged"),
    )


def fit_tomotopy_hdp(name: str, most_seconds: float) -> Result:
    train, hidden = split(name)
    model = tomotopy.HDPModel(initial_k=HDP_FIRST_TOPICS, eta=peer.ETA, seed=0)
    peer.with_documents(model, train.counts)
    start = time.perf_counter()
    while model.global_step < PEER_SWEEPS and time.perf_counter() - start < most_seconds:
        model.train(5, workers=os.cpu_count())
    seconds = time.perf_counter() - start
    # HDP's own proportions are 0 for a topic that a document has not used; those of LDA are not.
    as_lda = model.convert_to_lda()[0]
    score = perplexity(*peer.last_draw(as_lda, train.counts), hidden)
    return seconds, model.live_k, score, f"{model.global_step} sweeps"


def fit_gensim_hdp(name: str, most_seconds: float) -> Result:
    train, hidden = split(name)
    bags = list(Sparse2Corpus(train.counts, documents_columns=False))
    start = time.perf_counter()
    model = HdpModel(bags, dict(enumerate(train.vocabulary)), max_time=most_seconds, random_state=0)
    seconds = time.perf_counter() - start
    alpha, topics = model.hdp_to_lda()
    weights = np.array(
        [lda_e_step(*zip(*bag, strict=True), alpha, topics)[1] if bag else alpha for bag in bags]
    )
    doc_topics = weights / weights.sum(axis=1, keepdims=True)
    passes = f"{model.m_num_docs_processed / len(bags):.1f} passes"
    num_used = len(np.unique(doc_topics.argmax(axis=1)))
    return seconds, num_used, perplexity(doc_topics, topics, hidden), passes


def show(name: str, model: str, result: Result) -> int:
    seconds, num_topics, score, run = result
    print_row(name, model, run, num_topics, f"{seconds:.0f} s", score)
    return num_topics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=["pubmed", "wikispeedia"])
    parser.add_argument("--hdp-seconds", type=float, default=90, help="the time for each HDP")
    arguments = parser.parse_args()
    jax.config.update("jax_enable_compilation_cache", False)
    print(peer.describe_setup())
    print_header("Corpus", "Model", "Run", "Topics", "Time", "Perplexity", num_left=3)
    for name in arguments.corpora:
        num_topics = show(name, "NRT", fit_nrt(name))
        for result in fit_lda(name, num_topics):
            show(name, "tomotopy LDA", result)
        show(name, "tomotopy HDP", fit_tomotopy_hdp(name, arguments.hdp_seconds))
        show(name, "gensim HDP", fit_gensim_hdp(name, arguments.hdp_seconds))


if __name__ == "__main__":
    main()
