"""Default NRT's links for new documents, its missing links, and its features for a classifier.

In each of five folds, the training documents are ranked for each hidden one from its text alone.
Each kind of evidence gets weights of its own. The classifier is logistic regression on a tenth of
Cora's labels, over ten splits, with C = 1 or with C chosen on that tenth.

The two orders of suggestions are compared on one fit, which lacks a tenth of the documents and a
tenth of the others' links. Hubs are the hundredth of the documents with the most links. The
commonest target is also counted for the hundred longest sources.
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit, cross_val_score
from sklearn.preprocessing import normalize

from benchmarks.corpora import CORPORA
from benchmarks.folds import fitted, fitted_folds
from benchmarks.output import print_header, print_row
from jaxnrt import NRT, Corpus
from jaxnrt.corpus.splits import Fold, document_folds
from jaxnrt.evaluation import link_auc, link_recall
from jaxnrt.metrics.graph import EVEN_SMOOTHING, smooth
from jaxnrt.models.base import TopicModel
from jaxnrt.models.predictor import RankBy
from jaxnrt.utils.arrays import largest

NETWORKS = "cora", "citeseer", "cora-abstracts", "vispub"
EVIDENCE = ("degree",), ("topics",), ("words",), ("topics", "degree"), ("words", "degree")
TOP = 20


def report_new_documents() -> None:
    table = pd.DataFrame(
        (method, corpus, *figures)
        for corpus in NETWORKS
        for model, fold in fitted_folds(corpus, "NRT", NRT())
        for method, *figures in score_methods(model, fold)
    )
    means = table.groupby([0, 1], sort=False).mean()
    print_header(f"AUC / recall at {TOP}", *NETWORKS)
    for method in table[0].unique():
        print_row(method, *(f"{auc:.3f} / {top:.3f}" for auc, top in means.loc[method].to_numpy()))


def score_methods(model: TopicModel, fold: Fold) -> Iterator[tuple[str, float, float]]:
    scores = tfidf_scores(fold.train, fold.test) | {
        " + ".join(kinds): model.link_scores(fold.test, evidence=kinds)
        for kinds in (*EVIDENCE, ("topics", "words"))
    }
    for method, table in scores.items():
        yield method, *mean_figures(table, fold.links)
    yield "all three, the default", *mean_figures(model.link_scores(fold.test), fold.links)


def tfidf_scores(known: Corpus, new: Corpus) -> dict[str, np.ndarray]:
    weigher = TfidfTransformer(sublinear_tf=True).fit(known.counts)
    targets, queries = weigher.transform(known.counts).toarray(), weigher.transform(new.counts)
    smoothed = normalize(smooth(targets, known.links, EVEN_SMOOTHING))
    return {"TF-IDF": queries @ targets.T, "smoothed TF-IDF": queries @ smoothed.T}


def as_scores(suggestions: pd.DataFrame, sources: Corpus, targets: Corpus) -> sparse.csr_array:
    rows = pd.Index(sources.ids).get_indexer(suggestions["source"])
    columns = pd.Index(targets.ids).get_indexer(suggestions["target"])
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(sources), len(targets)))


def recall(suggested: sparse.csr_array, links: sparse.csr_array) -> float:
    found, wanted = (suggested * links).sum(axis=1), links.sum(axis=1)
    return float(np.mean(found[wanted > 0] / wanted[wanted > 0]))


def mean_figures(scores: np.ndarray, links: sparse.csr_array) -> tuple[float, float]:
    return np.nanmean(link_auc(scores, links)), np.nanmean(link_recall(scores, links, TOP))


def hide_links(whole: Corpus) -> tuple[Corpus, sparse.csr_array]:
    """The corpus without a tenth of its links, and those."""
    pairs = whole.directed_links
    is_hidden = np.random.default_rng(0).random(whole.links.shape) < 0.1
    shown = pairs[~is_hidden[tuple(np.sort(pairs, axis=1).T)]]
    corpus = Corpus(whole.counts, shown, vocabulary=whole.vocabulary, ids=whole.ids)
    return corpus, whole.links - corpus.links


def report_orders(names: Iterable[str]) -> None:
    columns = "Commonest in a top three", "Of the longest", "Hubs in the top three"
    print_header("Corpus", "Sources", "rank_by", *columns, f"Recall at {TOP}", num_left=3)
    for name in names:
        fold = next(document_folds(CORPORA[name](), 10, random_state=0))
        corpus, hidden = hide_links(fold.train)
        model = fitted(f"{name}, NRT, less a tenth of documents and links", NRT(), corpus)
        hubs = largest(corpus.links.sum(axis=1), len(corpus) // 100)
        tasks = {"new": (fold.test, fold.test, fold.links), "fitted": (None, corpus, hidden)}
        for (task, (new, sources, links)), order in product(tasks.items(), get_args(RankBy)):
            table = model.suggest_links(new, TOP, rank_by=order)
            leads = as_scores(table.query("rank <= 3"), sources, corpus)
            longest = leads[largest(sources.counts.sum(axis=1), 100)]
            shares = [one.mean(axis=0).max() for one in (leads, longest)]
            shares.append(leads[:, hubs].sum() / leads.sum())
            found = recall(as_scores(table, sources, corpus), links)
            print_row(name, task, order, *(f"{share:.0%}" for share in shares), found, digits=3)


def report_missing_links(name: str) -> None:
    corpus, hidden = hide_links(CORPORA[name]())
    is_closed = corpus.links.toarray() + np.eye(len(corpus)) > 0
    rarity = 1 / np.log(np.maximum(corpus.links.sum(axis=1), 2))
    rivals = tfidf_scores(corpus, corpus)
    rivals["Adamic-Adar"] = (corpus.links * rarity @ corpus.links).toarray()
    figures = [mean_figures(np.where(is_closed, -1, table), hidden)[1] for table in rivals.values()]
    model = fitted(f"{name}, NRT, a tenth of the links hidden", NRT(), corpus)
    ours = recall(as_scores(model.suggest_links(top=TOP), corpus, corpus), hidden)
    print_header(f"Missing links, recall at {TOP}", *rivals, "suggest_links")
    print_row(name, *figures, ours, digits=3)


def report_features(name: str) -> None:
    corpus = CORPORA[name]()
    model = fitted(f"{name}, NRT", NRT(), corpus)
    tfidf = TfidfTransformer().fit_transform(corpus.counts)
    features = {
        "TF-IDF": tfidf,
        "smoothed TF-IDF": normalize(smooth(tfidf.toarray(), corpus.links, EVEN_SMOOTHING)),
        "smoothed_features(0)": model.smoothed_features(0),
        "smoothed_features()": model.smoothed_features(),
    }
    splits = StratifiedShuffleSplit(10, train_size=0.1, random_state=0)
    plain = LogisticRegression(max_iter=1000)
    classifiers = plain, GridSearchCV(plain, {"C": [1, 3, 10, 30, 100]})
    print_header(f"Accuracy on {name}", "C = 1", "C chosen on the labelled tenth")
    for method, table in features.items():
        means = (
            cross_val_score(one, table, corpus.labels, cv=splits).mean() for one in classifiers
        )
        print_row(method, *means, digits=3)


def main() -> None:
    studies = {
        "new": report_new_documents,
        "missing": lambda: report_missing_links("cora"),
        "orders": lambda: report_orders(["wikispeedia", "vispub", "cora"]),
        "features": lambda: report_features("cora"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=studies, default=list(studies))
    for name in parser.parse_args().studies:
        studies[name]()


if __name__ == "__main__":
    main()
