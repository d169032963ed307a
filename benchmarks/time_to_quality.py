"""Wall time and held-out perplexity of NRT, beside tomotopy's LDA and HDP and gensim's HDP."""

import argparse
import os
import time
from pathlib import Path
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
from benchmarks.ledger import Ledger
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


def fit_nrt(name: str, options: dict[str, Any]) -> Result:
    """A fit that stops after its first chunk of kept sweeps."""
    train, hidden = split(name)
    start = time.perf_counter()
    model = NRT(num_samples=FIRST_KEPT_SWEEPS, random_state=0, progress=False, **options).fit(train)
    seconds = time.perf_counter() - start
    sweeps = f"{model.warmup_trace_['active_topics'].size} + {FIRST_KEPT_SWEEPS} sweeps"
    return seconds, model.num_topics_, perplexity(model.doc_topics_, model.topics_, hidden), sweeps


def fit_lda(name: str, num_topics: int) -> Result:
    train, hidden = split(name)
    model = peer.make_lda(train.counts, num_topics, seed=0)
    start = time.perf_counter()
    model.train(PEER_SWEEPS, workers=os.cpu_count())
    seconds = time.perf_counter() - start
    score = perplexity(*peer.last_draw(model, train.counts), hidden)
    return seconds, num_topics, score, f"{PEER_SWEEPS} sweeps"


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
    return seconds, len(topics), perplexity(doc_topics, topics, hidden), passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=["pubmed", "wikispeedia"])
    parser.add_argument("--hdp-seconds", type=float, default=90, help="the time for each HDP")
    arguments = parser.parse_args()
    jax.config.update("jax_enable_compilation_cache", False)
    ledger = Ledger(Path("build/time-to-quality.jsonl"))
    print(peer.describe_setup())
    print_header("Corpus", "Model", "Run", "Topics", "Time", "Perplexity", num_left=3)
    for name in arguments.corpora:
        ours = ledger.result(fit_nrt, name, {})
        given = {"search": False, "initial_topics": ours[1], "num_warmup": 100}
        results = {
            "NRT": ours,
            "tomotopy LDA": ledger.result(fit_lda, name, ours[1]),
            "NRT, no search": ledger.result(fit_nrt, name, given),
            "tomotopy HDP": ledger.result(fit_tomotopy_hdp, name, arguments.hdp_seconds),
            "gensim HDP": ledger.result(fit_gensim_hdp, name, arguments.hdp_seconds),
        }
        for model, (seconds, num_topics, score, run) in results.items():
            print_row(name, model, run, num_topics, f"{seconds:.0f} s", score)


if __name__ == "__main__":
    main()
