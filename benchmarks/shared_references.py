"""Whether the references that papers share help on hidden words, and on hidden citations.

    python -m benchmarks.shared_references scopus.csv savedrecs.txt ...

Words: a random fifth of the tokens is hidden for each seed, and NRT is fitted with
`shared_references=0` and with the default. One chain gets five seeds, and four pooled chains three.
The change in perplexity is the mean over seeds, with its standard error.

Citations: each of five folds hides a fifth of the linked pairs, from the fit and from the papers'
references, and has a seed of its own. `suggest_links` runs without shared references, with them in
the ranker alone, and with them in the fit too. Recall is the mean over papers with a hidden link.

The manual's files are named in `real_exports`; scopus.csv lies beside python-bibx's scopus.ris.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse, stats

from benchmarks.folds import fitted
from benchmarks.output import print_header, print_row
from benchmarks.prediction import as_scores, recall
from jaxnrt import NRT, Corpus, read
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.corpus.links import RowPairs
from jaxnrt.evaluation import perplexity
from jaxnrt.metrics.shared_references import with_shared_references

NUM_FOLDS, TOP = 5, 10
NUM_TIES = 0, NRT().shared_references
SEEDS_BY_CHAINS = {1: range(5), 4: range(3)}


def hidden_words(name: str, corpus: Corpus, ties: int, chains: int, seed: int) -> float:
    train, hidden = hold_out_tokens(corpus, 0.2, random_state=seed)
    label = f"{name}, {ties} ties, less a fifth of the tokens, {chains} chains, seed {seed}"
    fit = fitted(label, NRT(shared_references=ties, num_chains=chains), train, seed).fitted_
    tables = fit.pooled_doc_topics(), fit.pooled_topics()
    return perplexity(*tables, hidden, seen=train.counts, burstiness=fit.burstiness)


def link_folds(whole: Corpus) -> Iterator[tuple[Corpus, sparse.csr_array]]:
    """The corpus without some links, in either direction, and those."""
    pairs = np.unique(np.sort(whole.directed_links, axis=1), axis=0, return_inverse=True)[1]
    folds = np.random.default_rng(0).permutation(whole.num_links)[pairs] % NUM_FOLDS
    for fold in range(NUM_FOLDS):
        corpus = Corpus(whole.counts, RowPairs(whole.directed_links[folds != fold]))
        corpus.details.outside = whole.details.outside
        yield corpus, whole.links - corpus.links


def hidden_citations(name: str, whole: Corpus) -> Iterator[list[float]]:
    """Each fold's recall without shared references, with them in the ranker, and in the fit too."""
    for seed, (corpus, hidden) in enumerate(link_folds(whole)):
        recalls = []
        for ties, outside in (0, None), *product(NUM_TIES, [whole.details.outside]):
            label = f"{name}, {ties} ties, less fold {seed} of the links"
            model = fitted(label, NRT(shared_references=ties), corpus, seed)
            model.fitted_.corpus.details.outside = outside
            recalls.append(recall(as_scores(model.suggest_links(top=TOP), corpus, corpus), hidden))
        yield recalls


def report_words(corpora: dict[str, Corpus]) -> None:
    columns = "Papers", "Unlinked", "Untied too", "Chains", "Perplexity", "With ties", "Change"
    print_header("Export", *columns, "Seeds that gain")
    for (chains, seeds), (name, corpus) in product(SEEDS_BY_CHAINS.items(), corpora.items()):
        alone = [np.sum(with_shared_references(corpus, ties).sum(axis=1) == 0) for ties in NUM_TIES]
        plain, tied = np.array(
            [
                [hidden_words(name, corpus, ties, chains, seed) for seed in seeds]
                for ties in NUM_TIES
            ]
        )
        changes = tied / plain - 1
        change = f"{changes.mean():+.1%} ± {stats.sem(changes):.1%}"
        means = plain.mean(), tied.mean()
        print_row(name, len(corpus), *alone, chains, *means, change, np.sum(changes < 0))


def report_citations(corpora: dict[str, Corpus]) -> None:
    columns = f"Recall at {TOP}", "In the ranker", "In the fit too", "Folds that gain from both"
    print_header("Export", "Links", *columns)
    for name, corpus in corpora.items():
        folds = np.array(list(hidden_citations(name, corpus)))
        gains = np.sum(folds[:, 2] > folds[:, 0])
        print_row(name, corpus.num_links, *folds.mean(axis=0), gains, digits=3)


if __name__ == "__main__":
    exports = {Path(path).name: read(path) for path in sys.argv[1:]}
    report_citations(exports)
    report_words(exports)
