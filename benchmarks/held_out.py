"""Held-out perplexity of default NRT, of NRT without links, and of tomotopy's LDA."""

import argparse
import time

import numpy as np

from benchmarks.corpora import CORPORA
from benchmarks.peer import describe_setup, fit_lda
from jaxnrt import NRT
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="cora")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--lda-topics", type=int, default=50)
    arguments = parser.parse_args()
    corpus = CORPORA[arguments.corpus]()
    print(f"{arguments.corpus}: {corpus}\n{describe_setup()}\n")
    print(f"| Split | NRT | No links | LDA, K = {arguments.lda_topics} | NRT topics | NRT fit |")
    print("|--:|--:|--:|--:|--:|--:|")
    scores = []
    for seed in range(arguments.splits):
        train, hidden = hold_out_tokens(corpus, random_state=seed)
        start = time.perf_counter()
        linked = NRT(random_state=seed, progress=False).fit(train)
        seconds = time.perf_counter() - start
        unlinked = NRT(coupling=0, random_state=seed, progress=False).fit(train)
        fits = [(model.doc_topics_, model.topics_) for model in (linked, unlinked)]
        fits.append(fit_lda(train.counts, arguments.lda_topics, seed))
        scores.append([perplexity(*fit, hidden) for fit in fits])
        cells = " | ".join(f"{score:.1f}" for score in scores[-1])
        print(f"| {seed} | {cells} | {linked.num_topics_} | {seconds:.0f} s |", flush=True)
    ours, without_links, lda = np.mean(scores, axis=0)
    print(
        f"\nNRT's mean perplexity is {ours / without_links - 1:+.1%} against no links "
        f"and {ours / lda - 1:+.1%} against LDA. Lower is better."
    )


if __name__ == "__main__":
    main()
