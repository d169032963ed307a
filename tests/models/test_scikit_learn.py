"""Generators as seeds, and links under scikit-learn's cross-validation."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import FeatureUnion, Pipeline

import jaxnrt
from tests import planted

MODEL = jaxnrt.LDA(3, num_start_sweeps=50, num_samples=10, random_state=0, progress=False)
CORPUS, SUBJECTS = planted.corpus(), planted.SUBJECT_OF_DOCUMENT


def classifier(model=MODEL):
    return Pipeline([("model", model), ("classes", LogisticRegression())])


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_generator_seeds_a_fit_that_can_be_saved_and_repeated(generator, tmp_path):
    first, second = (clone(MODEL).set_params(eta=5, random_state=generator(5)) for _ in range(2))
    first.fit(CORPUS, checkpoint=tmp_path / "checkpoint.npz").save(tmp_path / "model.npz")
    draws = first.trace_["log_likelihood"]
    for model in (second, clone(jaxnrt.load(tmp_path / "model.npz"))):
        np.testing.assert_array_equal(model.fit(CORPUS).trace_["log_likelihood"], draws)
    assert not np.array_equal(second.fit(CORPUS).trace_["log_likelihood"], draws)  # it moved on


@pytest.mark.parametrize(
    ("links", "cause"), [([(0, 1), (2, 3)], "would join the wrong ones"), (CORPUS.links, "18 x 18")]
)
def test_links_are_refused_in_folds(links, cause, refused):
    given, strict = (CORPUS.counts, SUBJECTS), {"cv": 2, "error_score": "raise"}
    with refused(cause):
        cross_val_score(classifier(), *given, params={"model__links": links}, **strict)
    with refused(cause):
        GridSearchCV(classifier(), {"model__eta": [0.1]}, **strict).fit(*given, model__links=links)


def test_links_are_refused_in_folds_that_another_process_fits(refused):
    union = FeatureUnion([("topics", MODEL), ("more", clone(MODEL))], n_jobs=2)
    early = [(row, row + 1) for row in range(26)]  # every fold has such rows, and they are alike
    order = np.argsort(SUBJECTS)
    given = {"params": {"model__links": early}, "error_score": "raise"}
    folds = StratifiedKFold(4, shuffle=True, random_state=0)
    with refused("would join the wrong ones"):
        cross_val_score(classifier(union), CORPUS.counts[order], SUBJECTS[order], cv=folds, **given)


def test_a_clone_outside_any_fold_takes_pairs(tmp_path):
    pipeline = classifier().set_params(memory=str(tmp_path))
    pipeline.fit(CORPUS.counts, SUBJECTS, model__links=[(0, 1)])
    assert pipeline["model"].fitted_.corpus.num_links == 1


class PassingOn(jaxnrt.LDA):
    def fit_transform(self, X, y=None, links=None):
        return super().fit_transform(X, links=links)


def test_links_are_refused_when_a_subclass_passes_them_on_uncut(refused):
    pipeline, given = classifier(PassingOn(**MODEL.get_params())), {"model__links": [(0, 1)]}
    with refused("would join the wrong ones"):
        cross_val_score(pipeline, CORPUS.counts, SUBJECTS, cv=2, params=given, error_score="raise")


class Chained(jaxnrt.LDA):
    def fit_transform(self, X, y=None):
        return super().fit_transform(X, links=sparse.eye_array(X.shape[0], k=1))


@pytest.mark.parametrize(
    ("model", "given"), [(MODEL, {"model__links": []}), (Chained(**MODEL.get_params()), {})]
)
def test_folds_work_without_links_or_with_links_made_for_the_fold(model, given):
    folds = StratifiedKFold(2)
    scores = cross_val_score(classifier(model), CORPUS.counts, SUBJECTS, cv=folds, params=given)
    assert scores.min() > 0.9
