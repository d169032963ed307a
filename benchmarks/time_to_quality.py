"""Wall time and held-out perplexity of NRT, beside tomotopy's LDA and HDP and gensim's HDP."""

import argparse
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import jax
import numpy as np
import tomotopy
from gensim.matutils import Sparse2Corpus
from gensim.models import HdpModel
from gensim.models.hdpmodel import lda_e_step
from jaxnrt.runner.chunks import CHUNK_SWEEPS
from scipy import sparse

from benchmarks import peer
from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from jaxnrt import NRT, samplers
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity
from jaxnrt.metrics.smoothing import smooth
from jaxnrt.models.estimate import estimate
from jaxnrt.runner.checkpoint import Checkpoint

PEER_SWEEPS = 500
DEFAULT_WARMUP = 200
HDP_FIRST_TOPICS = 50


class Result(NamedTuple):
    seconds: float
    num_topics: int
    perplexity: float
    run: str


def split(name: str) -> tuple[Any, sparse.csr_array]:
    return hold_out_tokens(CORPORA[name](), random_state=0)


def follow_nrt(name: str, num_sweeps: int) -> list[Result]:
    """The default chain, no draw discarded: their mean after each chunk, scored off the clock."""
    train, hidden = split(name)
    rows, totals = np.asarray(samplers.prepare(train).doc_rows), train.counts.sum(axis=0)
    curve, start = [], time.perf_counter()

    def score(_: Checkpoint, __: str, snapshot: Callable[[], Any]) -> None:
        nonlocal start
        seconds = time.perf_counter() - start
        chains, smoothing, _ = snapshot()
        mean = estimate(chains.sums, chains.num_done, totals, rows)
        value = perplexity(smooth(mean.doc_topics, train.links, smoothing), mean.topics, hidden)
        curve.append(Result(seconds, len(mean.topics), value, f"{chains.num_done} sweeps"))
        start = time.perf_counter() - seconds

    with mock.patch.object(Checkpoint, "offer", score):
        model = NRT(num_warmup=0, num_samples=num_sweeps, random_state=0, progress=False).fit(train)
    whole = perplexity(model.doc_topics_, model.topics_, hidden)
    np.testing.assert_allclose(curve[-1].perplexity, whole, 1e-5)
    return curve


def fit_lda(name: str, num_topics: int) -> tuple[Result, Result]:
    """Scored on its last draw, as tomotopy gives it, and on the mean of five late ones."""
    train, hidden = split(name)
    model, seconds, draws = peer.make_lda(train.counts, num_topics, seed=0), 0.0, []
    for sweeps in (PEER_SWEEPS - 20, 5, 5, 5, 5):
        start = time.perf_counter()
        model.train(sweeps, workers=os.cpu_count())
        seconds += time.perf_counter() - start
        draws.append(peer.last_draw(model, train.counts))
    mean = (np.mean(tables, axis=0) for tables in zip(*draws, strict=True))
    return (
        Result(seconds, num_topics, perplexity(*draws[-1], hidden), f"{PEER_SWEEPS} sweeps"),
        Result(seconds, num_topics, perplexity(*mean, hidden), "the same, mean of 5 draws"),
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
    return Result(seconds, model.live_k, score, f"{model.global_step} sweeps")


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
    return Result(seconds, num_used, perplexity(doc_topics, topics, hidden), passes)


def show(name: str, model: str, result: Result, ratio: str = "") -> None:
    seconds, num_topics, score, run = result
    print_row(name, model, run, num_topics, f"{seconds:.0f} s", score, ratio)


def compare(name: str, num_sweeps: int) -> None:
    curve = follow_nrt(name, num_sweeps)
    for target in fit_lda(name, curve[-1].num_topics):
        show(name, "tomotopy LDA", target)
        if first := next((at for at in curve if at.perplexity <= target.perplexity), None):
            show(name, "NRT, once as good", first, f"{first.seconds / target.seconds:.2f}")
        else:
            print_row(name, "NRT, once as good", f"not in {num_sweeps} sweeps", *[""] * 4)
    # A default fit discards its warm-up, and keeps its first draws in the chunk that follows.
    for at in curve[DEFAULT_WARMUP // CHUNK_SWEEPS :][:1]:
        show(name, "NRT, past its warm-up", at)
    show(name, "NRT", curve[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=["pubmed", "wikispeedia"])
    parser.add_argument("--hdp-seconds", type=float, default=90, help="the time for each HDP")
    parser.add_argument("--sweeps", type=int, default=400, help="how far NRT is followed")
    arguments = parser.parse_args()
    jax.config.update("jax_enable_compilation_cache", False)
    print(peer.describe_setup())
    print_header("Corpus", "Model", "Run", "Topics", "Time", "Perplexity", "Time ratio", num_left=3)
    for name in arguments.corpora:
        compare(name, arguments.sweeps)
        show(name, "tomotopy HDP", fit_tomotopy_hdp(name, arguments.hdp_seconds))
        show(name, "gensim HDP", fit_gensim_hdp(name, arguments.hdp_seconds))


if __name__ == "__main__":
    main()
