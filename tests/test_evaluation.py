"""Folds hide what they should, and the protocols score what they hide."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from jaxnrt import LDA, Corpus
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.evaluation import (
    completion_perplexity,
    cross_validate,
    document_folds,
    held_out_perplexity,
    link_auc,
    link_recall,
    score_fold,
)
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.models.fitted import Fitted
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")

MODEL = LDA(3, alpha=0.1, num_samples=50, random_state=0, progress=False)


def named_links(corpus):
    return {(corpus.ids[source], corpus.ids[target]) for source, target in corpus.directed_links}


def test_a_fold_hides_its_documents_with_all_their_links():
    corpus = planted.corpus()
    corpus.labels = tuple(f"class of {name}" for name in corpus.ids)
    folds = list(document_folds(corpus, 5, random_state=0))
    assert sorted(name for fold in folds for name in fold.test.ids) == sorted(corpus.ids)
    assert [len(fold.test) for fold in folds] == [8, 7, 7, 7, 7]
    for train, test, between in folds:
        assert sorted(train.ids + test.ids) == sorted(corpus.ids)
        for part in (train, test):
            inside = {link for link in named_links(corpus) if set(link) <= set(part.ids)}
            assert named_links(part) == inside
            assert (part.counts != corpus.counts[list(map(int, part.ids))]).nnz == 0
            assert part.labels == tuple(f"class of {name}" for name in part.ids)
        crossing = named_links(corpus) - named_links(train) - named_links(test)
        found = {frozenset((test.ids[a], train.ids[b])) for a, b in np.argwhere(between.toarray())}
        assert found == set(map(frozenset, crossing))


def test_the_seed_fixes_the_folds():
    def hidden(seed):
        return [fold.test.ids for fold in document_folds(planted.corpus(), random_state=seed)]

    assert hidden(0) == hidden(0) != hidden(1)


def test_more_folds_than_documents_are_refused(refused):
    with refused("37 folds need as many documents"):
        document_folds(planted.corpus(), 37, random_state=0)


class Parrot(BaseEstimator):
    """Each word is a topic, and a document's proportions are its counts plus one."""

    topics_ = np.eye(2)

    def fit(self, corpus):
        self.doc_topics_ = self.transform(corpus.counts)
        return self

    def transform(self, counts):
        return (counts.toarray() + 1) / (counts.sum(axis=1)[:, None] + 2)


def test_both_perplexities_score_only_the_tokens_that_the_model_did_not_see():
    corpus = Corpus([[30, 10]])
    first, second = hold_out_tokens(corpus, 0.25, random_state=3)[1].toarray()[0]
    chances = np.array([31 - first, 11 - second]) / (42 - first - second)
    expected = pytest.approx(np.prod(chances ** [first, second]) ** (-1 / (first + second)))
    assert held_out_perplexity(Parrot(), corpus, 0.25, random_state=3) == expected
    # With alpha = 1, LDA infers the parrot's proportions.
    chain = Estimate(np.eye(2), np.ones((1, 2)) / 2, np.ones(2) / 2, {"alpha": np.ones(2)})
    parrot = Fitted("LDA", {}, corpus, (chain,), 0, {}, {}, {}, "native")
    assert completion_perplexity(parrot, corpus, 0.75, random_state=3) == expected


def test_a_row_of_cross_validation_is_the_score_of_its_fold(monkeypatch, refused):
    corpus = planted.corpus()
    table = cross_validate(MODEL, corpus, 2, top=3)
    other, fold = document_folds(corpus, 2, random_state=0)
    model = LDA(**MODEL.get_params()).fit(fold.train)
    ranking = model.link_scores(fold.test), fold.links
    assert table["link_auc"][1] == pytest.approx(np.nanmean(link_auc(*ranking)))
    assert table["link_recall_at_3"][1] == pytest.approx(np.nanmean(link_recall(*ranking, 3)))
    monkeypatch.setattr("jaxnrt.evaluation.SCORES_AT_ONCE", 1)
    assert score_fold(model, fold, 3) == pytest.approx(dict(table.loc[1]))
    with refused("fitted to other documents"):
        score_fold(model, other)
    without_links = fold._replace(links=fold.links[:, :0])
    assert list(score_fold(model, without_links)) == list(table.columns[:4])


def test_a_large_fold_ranks_a_sample_of_its_linked_documents(monkeypatch):
    fold = next(document_folds(planted.corpus(), 2, random_state=0))
    model, ranked = LDA(**MODEL.get_params()).fit(fold.train), []
    recalls = link_recall(model.link_scores(fold.test), fold.links, 3)
    monkeypatch.setattr("jaxnrt.evaluation.MOST_RANKED", 5)
    monkeypatch.setattr(
        "jaxnrt.evaluation.link_recall", lambda *given: ranked.append(given) or link_recall(*given)
    )
    found = [score_fold(model, fold, 3, random_state=seed)["link_recall_at_3"] for seed in (0, 1)]
    scores = model.link_scores(fold.test)
    rows = [abs(scores - own).sum(axis=1).argmin() for own in ranked[0][0]]
    assert len(set(rows)) == 5 < np.isfinite(recalls).sum()
    assert rows != np.flatnonzero(np.isfinite(recalls))[:5].tolist()
    assert found == pytest.approx([recalls[rows].mean()] * 2)
