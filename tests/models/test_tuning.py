"""The search and the "auto" options, through the estimator."""

import numpy as np
import pytest

from jaxnrt import LDA, NRT, Corpus, load
from jaxnrt.datasets import make_planted
from jaxnrt.fitting.plan import plan
from jaxnrt.fitting.search import Search

pytestmark = pytest.mark.usefixtures("_quick_compiling")
SHORT = {"num_warmup": 25, "num_samples": 50, "random_state": 0, "progress": False}


@pytest.fixture(scope="module")
def corpus():
    """Documents too short to show their topic, and links between those that share one."""
    options = {"topic_concentration": 0.1, "mix_concentration": 0.05, "link_threshold": 0.99}
    return make_planted(4, 1200, 60, 8, **options, random_state=0).corpus


@pytest.fixture(scope="module")
def model(corpus):
    return NRT(initial_topics=1, **SHORT).fit(corpus)


@pytest.mark.long
def test_topics_are_found(corpus):
    models = [NRT(initial_topics=1, **SHORT | {"random_state": seed}) for seed in range(20)]
    for model in models:
        assert model.fit(corpus).topic_shares_[3] > 0.2
        assert model.topic_shares_[4:].sum() < 0.03
    # In so small a corpus, a passing topic is large enough to report in a quarter of 100 seeds.
    assert sum(model.num_topics_ == 4 for model in models) > 10


def test_telling_links_are_used(model):
    assert model.hyperparameters_["smoothing"] >= 0.1
    gain = model.tuning_["field_gain"] + model.tuning_["smoothing_gain"]
    assert gain > 0.01
    assert f"lowered the perplexity of hidden words by about {gain:.1%}" in model.verdict()
    assert model.warmup_trace_["active_topics"].shape == (1, 25)
    assert 0.97 <= model.topic_shares_.sum() <= 1 + 1e-6
    np.testing.assert_allclose(model.doc_topics_.sum(axis=1), 1)


@pytest.mark.long
def test_a_fit_on_jax_sweeps_nothing_on_the_host(model, corpus, monkeypatch):
    for module in ("fitting.partition", "native.nrt", "native.lda"):
        monkeypatch.setattr(f"jaxnrt.{module}.step_tokens", None)
    on_jax = NRT(initial_topics=1, backend="jax", **SHORT).fit(corpus)
    assert on_jax.topic_shares_[3] > 0.2
    assert on_jax.topic_shares_[4:].sum() < 0.03
    assert on_jax.hyperparameters_["smoothing"] >= 0.1
    assert on_jax.hyperparameters_["eta"] == pytest.approx(model.hyperparameters_["eta"], rel=0.25)
    assert LDA(4, backend="jax", **SHORT).fit(corpus).topic_shares_[3] > 0.2


def test_the_seed_fixes_the_search(model, corpus):
    again = NRT(initial_topics=1, **SHORT).fit(corpus)
    np.testing.assert_array_equal(again.doc_topics_, model.doc_topics_)


def test_the_chosen_values_are_saved_beside_the_options(model, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert loaded.hyperparameters_ == model.hyperparameters_
    assert loaded.verdict() == model.verdict()
    assert loaded.eta == "auto"


def test_shuffled_links_lend_nothing(corpus):
    order = np.random.default_rng(0).permutation(len(corpus))
    shuffled = NRT(**SHORT).fit(Corpus(corpus.counts, corpus.links[order][:, order]))
    assert shuffled.hyperparameters_["smoothing"] == shuffled.hyperparameters_["coupling"] == 0
    assert "The links were left out" in shuffled.verdict()


def test_a_coupling_of_0_keeps_the_links_out_of_the_themes_too(model, corpus):
    alone = NRT(coupling=0, **SHORT).fit(corpus)
    unlinked = NRT(coupling=0, smoothing=0, **SHORT).fit(corpus)
    np.testing.assert_array_equal(alone.themes(4).doc_themes, unlinked.themes(4).doc_themes)
    assert (
        model.themes(4).statistics.grouping.damping
        > alone.themes(4).statistics.grouping.damping
        == 0
    )


def test_a_limit_that_holds_the_search_back_is_reported(corpus):
    with pytest.warns(UserWarning, match="the ceiling binds"):
        assert NRT(max_topics=3, **SHORT).fit(corpus).num_topics_ == 3


def test_a_given_number_is_held_fixed(corpus):
    given = {"eta": 0.2, "burstiness": 0.01, "b0": 0.3, "coupling": 0.7, "smoothing": 0.25}
    model = NRT(**given, mass="auto", **SHORT).fit(corpus)
    assert given.items() <= model.hyperparameters_.items()
    assert model.hyperparameters_["mass"] == pytest.approx(4 / np.log1p(1200 * 0.3 / 2.25))


@pytest.mark.filterwarnings("ignore:the chains disagree")
@pytest.mark.parametrize("backend", ["native", pytest.param("jax", marks=pytest.mark.long)])
@pytest.mark.parametrize("sampler", ["slice", "truncated"])
def test_every_chain_searches(corpus, sampler, backend):
    model = NRT(sampler=sampler, backend=backend, num_chains=2, initial_topics=2, **SHORT)
    model.fit(corpus)
    # Each true topic holds a quarter. In so small a corpus, a tiny one can be counted beside them.
    for chain in model.chains_:
        assert chain.topic_shares_[3] > 0.2
        assert chain.topic_shares_[:4].sum() > 0.97
    assert model.topic_stability_[:4].min() > 0.95


@pytest.mark.filterwarnings("ignore:the chains disagree")
def test_chains_whose_searches_differ_go_on_from_their_own(corpus, monkeypatch):
    run, ends = Search.run, iter([2, 7, 4])
    monkeypatch.setattr(Search, "run", lambda self, text, **_: run(self, text, 2, next(ends)))
    model = NRT(num_chains=3, **SHORT).fit(corpus)
    assert model.tuning_["searched_topics"] == model.tuning_["start_topics"] == [2, 7, 4]
    assert model.warmup_trace_["large_topics"][:, 0].tolist() == [2, 7, 4]


@pytest.mark.parametrize(
    ("options", "interval"),
    [
        ({}, 500),
        ({"search": False}, 200),
        ({"dispersed": True, "num_chains": 2, "detail": 3}, 500),
        ({"detail": 0.5}, 0),
        ({"num_topics": 5}, 0),
        ({"num_topics": 5, "split_merge": 50}, 50),
        (NRT.paper().get_params(), 0),
    ],
)
def test_moves_leave_a_count_that_was_asked_for(corpus, options, interval):
    assert plan(NRT(**options).get_params(), corpus, "native").split_merge == interval


@pytest.mark.parametrize(
    ("options", "links", "tuned"),
    [
        ({}, True, {"eta", "b0", "coupling", "smoothing"}),
        ({}, False, {"eta", "b0"}),
        ({"coupling": 0, "mass": "auto", "eta": 0.1}, True, {"b0", "mass"}),
        ({"search": False}, True, set()),
    ],
)
def test_what_is_tuned(corpus, options, links, tuned):
    corpus = corpus if links else Corpus(corpus.counts)
    planned = plan(NRT(**options).get_params(), corpus, "native")
    assert planned.tuned == (tuned and tuned | {"burstiness", "c0"})
    assert planned.length.num_warmup == (25 if tuned else 1000)
