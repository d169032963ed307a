"""How the time of suggestions grows, what their shortlists cost in recall, and `transform`'s speed.

    python -m benchmarks.suggestions [--studies growth recall nearest transform] [--sizes N ...]

Growth is on synthetic papers, after a first call that learns the weights and loads the kernels.
Recall is that of a hidden tenth of the links, and of the links of a hidden tenth of the documents.
Shortlists are used there even where the corpus is small enough for all pairs. tomotopy's `infer`
has its default 100 iterations and all cores, and its documents are made before the clock starts.
`nearest` sets `similar_documents` beside its exact search, on pubmed and on five times the sizes.
The exact search is of 2,000 sources, and its time is scaled up. The models are short fits of LDA.
"""

import argparse
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from unittest.mock import patch

import joblib
import numpy as np
from scipy import sparse

from benchmarks import peer
from benchmarks.corpora import CORPORA
from benchmarks.folds import fitted
from benchmarks.output import print_header, print_row
from benchmarks.prediction import TOP, as_scores, hide_links, recall
from jaxnrt import LDA, Corpus
from jaxnrt.corpus.splits import Fold, document_folds
from jaxnrt.models.base import TopicModel
from jaxnrt.predict import ranker

STUDIES = "growth", "recall", "nearest", "transform"
NEAREST, EXACT_SOURCES = 10, 2000
NUM_TOPICS, NUM_WORDS, LENGTH, CITATIONS = 50, 20_000, 80, 5


def growing_corpus(size: int) -> Corpus:
    """Papers in order of time. Each follows an earlier one, in its topics, words and citations.

    So, as in real corpora, links close triangles, favour hubs, and join texts that share more words
    than their topics explain. The rest of a paper's citations go anywhere in its topics.
    """
    random = np.random.default_rng(0)
    zipf = 1 / np.arange(10, NUM_WORDS + 10)
    orders = np.array([random.permutation(NUM_WORDS) for _ in range(NUM_TOPICS)])
    ranks = random.choice(NUM_WORDS, (size, LENGTH), p=zipf / zipf.sum())
    subjects = random.integers(NUM_TOPICS, size=(size, 3))
    words, cited = np.empty_like(ranks), np.zeros((size, CITATIONS), int)
    by_topic = [[0] for _ in range(NUM_TOPICS)]
    for paper in range(size):
        parent, own = random.integers(max(paper, 1)), subjects[paper]
        own[:] = np.where(random.random(3) < 0.7, subjects[parent], own)
        topics = own[random.integers(6, size=LENGTH) % 5 % 4 % 3]
        is_common = random.random(LENGTH) < 0.3
        words[paper] = np.where(is_common, ranks[paper], orders[topics, ranks[paper]])
        if paper:
            is_quoted = random.random(LENGTH) < 0.15
            words[paper, is_quoted] = words[parent, is_quoted]
            anywhere = [by_topic[k][random.integers(len(by_topic[k]))] for k in topics[:CITATIONS]]
            cited[paper] = np.where(random.random(CITATIONS) < 0.5, cited[parent], anywhere)
            cited[paper, random.integers(CITATIONS)] = parent
        by_topic[own[0]].append(paper)
    starts = np.arange(size + 1) * LENGTH
    counts = sparse.csr_array((np.ones(words.size, int), words.ravel(), starts), (size, NUM_WORDS))
    links = np.column_stack([np.repeat(np.arange(size), CITATIONS), cited.ravel()])
    return Corpus(counts, np.unique(links[CITATIONS:], axis=0))


def short_fit(name: str, corpus: Corpus, **options: int) -> TopicModel:
    model = LDA(NUM_TOPICS, alpha=0.1, burstiness=0, num_warmup=100, num_samples=20, num_chains=1)
    return fitted(f"{name}, a short LDA", model.set_params(**options), corpus)


def growing_fit(size: int) -> TopicModel:
    return short_fit(f"{size} growing papers", growing_corpus(size), num_start_sweeps=0)


def fit_without_some(name: str) -> tuple[TopicModel, Fold, sparse.csr_array]:
    """Also the hidden documents, and the hidden links among the others."""
    fold = next(document_folds(CORPORA[name](), 10, random_state=0))
    corpus, hidden = hide_links(fold.train)
    return short_fit(f"{name} less a tenth of documents and links", corpus), fold, hidden


def seconds(task: Callable[[], object], repeats: int = 3) -> float:
    times = [time.perf_counter()]
    for _ in range(repeats):
        task()
        times.append(time.perf_counter())
    return float(np.diff(times).min())


def report_growth(sizes: Iterable[int]) -> None:
    print_header("Documents", "suggest_links, s", "Growth", "similar_documents, s", "Growth")
    earlier = None
    for size in sizes:
        model = growing_fit(size)
        tasks = model.suggest_links, model.similar_documents
        times = np.array([seconds(partial(task, top=TOP), 2) for task in tasks])
        growth = ["", ""] if earlier is None else [f"{ratio:.0f}" for ratio in times / earlier]
        print_row(f"{size:,}", times[0], growth[0], times[1], growth[1], digits=2)
        earlier = times


def report_recall(names: Iterable[str]) -> None:
    columns = f"Recall at {TOP}, all pairs", "Shortlists", "Same suggestions"
    print_header("Corpus", "Sources", *columns, num_left=2)
    for name in names:
        model, fold, hidden = fit_without_some(name)
        ids = np.array(fold.train.ids)[hidden.sum(axis=1) > 0]
        tasks = {
            "fitted": ({"ids": ids}, fold.train, hidden),
            "new": ({"X": fold.test}, fold.test, fold.links),
        }
        for task, (options, sources, links) in tasks.items():
            found = []
            for few in np.inf, 0:
                with patch.multiple(ranker, FEW_TARGETS=few, FEW_QUERIES=few):
                    table = model.suggest_links(top=TOP, **options)
                found.append(as_scores(table, sources, fold.train))
            same = (found[0] * found[1]).sum() / found[0].sum()
            print_row(name, task, *(recall(one, links) for one in found), f"{same:.0%}", digits=3)


def report_nearest(sizes: Iterable[int]) -> None:
    times = "similar_documents, s", "Exact search, s"
    print_header("Corpus", "Documents", *times, f"Recall of the {NEAREST} nearest")
    compare_nearest("pubmed", fit_without_some("pubmed")[0])
    for size in sizes:
        compare_nearest("synthetic", growing_fit(size))


def compare_nearest(name: str, model: TopicModel) -> None:
    corpus, search = model.fitted_.corpus, partial(model.similar_documents, top=NEAREST)
    ids = np.random.default_rng(0).permutation(corpus.ids)[:EXACT_SOURCES]
    found, exact = (as_scores(table, corpus, corpus) for table in (search(), search(ids=ids)))
    times = seconds(search, 1), seconds(partial(search, ids=ids), 1) * len(corpus) / len(ids)
    print_row(name, f"{len(corpus):,}", *times, f"{recall(found, exact):.3f}", digits=2)


def report_transform(names: Iterable[str]) -> None:
    print_header("Corpus", "Documents", "transform, s", "tomotopy's infer, s", "Times as fast")
    for name in names:
        model, fold, _ = fit_without_some(name)
        counts, theirs = fold.test.counts, peer.make_lda(fold.train.counts, NUM_TOPICS, 0, 0.1)
        theirs.train(20, workers=joblib.cpu_count())
        documents = [
            theirs.make_doc(np.repeat(counts.indices[a:b], counts.data[a:b]).astype(str).tolist())
            for a, b in pairwise(np.unique(counts.indptr))
        ]
        own = seconds(partial(model.transform, counts))
        other = seconds(partial(theirs.infer, documents, workers=joblib.cpu_count()), 2)
        print_row(name, counts.shape[0], own, other, f"{other / own:.1f}", digits=3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--sizes", nargs="+", type=int, default=[2_000, 20_000])
    real = ["cora", "vispub", "pubmed", "wikispeedia"]
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=real)
    arguments = parser.parse_args()
    if "growth" in arguments.studies:
        report_growth(arguments.sizes)
    if "recall" in arguments.studies:
        report_recall(arguments.corpora)
    if "nearest" in arguments.studies:
        report_nearest([5 * size for size in arguments.sizes])
    if "transform" in arguments.studies:
        report_transform(arguments.corpora)
