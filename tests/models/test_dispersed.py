"""Chains from far-apart starts, and fits that run on, through the estimator."""

import numpy as np
import pytest

from jaxnrt import NRT, Corpus, load
from jaxnrt.datasets import make_planted
from jaxnrt.fitting.plan import plan
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")
QUIET = {"random_state": 0, "progress": False}
BACKENDS = ["native", pytest.param("jax", marks=pytest.mark.long)]


@pytest.fixture(scope="module")
def corpus():
    options = {"topic_concentration": 0.05, "mix_concentration": 0.2, "link_threshold": 0.9}
    return make_planted(4, 60, 100, 40, **options, random_state=0).corpus


@pytest.mark.long
@pytest.mark.parametrize("backend", BACKENDS)
def test_dispersed_chains_run_until_they_agree_on_the_posterior(corpus, backend, tmp_path):
    model = NRT(num_chains=4, dispersed=True, backend=backend, **QUIET).fit(corpus)
    starts, table = model.tuning_["start_topics"], model.diagnostics()
    assert starts == [16, 6, 3, 1]
    assert len(model.tuning_["searched_topics"]) == 1
    assert model.warmup_trace_["large_topics"][[0, -1], 0].tolist() == [16, 1]
    assert table["r_hat"].max() <= 1.05
    assert table["ess_bulk"].min() >= 100
    assert all(chain.topic_shares_[3] > 0.15 for chain in model.chains_)
    assert "the 90% posterior interval" in model.verdict()
    assert "local to the start" in model.chains_[0].verdict()
    model.chains_[0].check_options()
    model.save(tmp_path / "model.npz")
    assert load(tmp_path / "model.npz").verdict() == model.verdict()


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_spent_budget_warns_and_a_larger_one_goes_on(corpus, backend, tmp_path, refused):
    model = NRT(num_chains=2, dispersed=np.array([1, 40]), backend=backend, **QUIET)
    path, traces = tmp_path / "fit.npz", []
    for budget in (30, 60):
        with pytest.warns(UserWarning, match=f"have not agreed.*max_sweeps={4 * budget}"):
            model.set_params(max_sweeps=budget).fit(corpus, checkpoint=path)
        assert "no posterior interval, since the runs have not agreed" in model.verdict()
        traces.append([one["topic_entropy"] for one in (model.warmup_trace_, model.trace_)])
    np.testing.assert_array_equal(np.hstack(traces[0]), traces[1][0])
    # Averages that still held the first 15 draws would have shares that sum to 1.5.
    assert all(0.9 < chain.topic_shares_.sum() < 1.001 for chain in model.chains_)
    with refused(r"other settings \(dispersed=\[1, 40\], not True"):
        model.set_params(dispersed=True).fit(corpus, checkpoint=path)


@pytest.mark.filterwarnings("ignore:the chains have not agreed")
@pytest.mark.parametrize("sampler", ["slice", "truncated"])
def test_many_chains_share_four_starts_for_nested_r_hat(corpus, sampler):
    options = {"search": False, "initial_topics": 60, "sampler": sampler, "num_samples": 10}
    model = NRT(num_chains=8, dispersed=True, **options, **QUIET).fit(corpus)
    assert model.tuning_["start_topics"] == [60, 60, 23, 23, 9, 9, 3, 3]
    assert model.warmup_trace_["active_topics"].shape == (8, 10)
    assert len(np.unique(model.trace_["log_likelihood"], axis=0)) == 8
    assert model.diagnostics()["nested_r_hat"]["active_topics"] > 1.5


@pytest.mark.filterwarnings("ignore:the chains have not agreed", "ignore:the ceiling binds")
def test_the_starts_keep_under_a_ceiling(corpus):
    model = NRT(num_chains=2, dispersed=True, max_topics=9, num_samples=5, **QUIET).fit(corpus)
    assert model.tuning_["start_topics"] == [9, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dispersed": "yes"}, "dispersed must be True, False or a list"),
        ({"dispersed": 4}, "dispersed must be"),
        ({"dispersed": [0, 5]}, "dispersed must be"),
        ({"dispersed": np.ones((2, 2), int)}, "dispersed must be"),
        ({"dispersed": [5, 50, 500]}, "3 starts for 2 chains"),
        ({"dispersed": []}, "0 starts for 2 chains"),
        ({"dispersed": [5, 50], "max_topics": 20}, "50 topics exceeds max_topics"),
        ({"dispersed": [5, 5000]}, "5000 topics exceeds the 432 tokens"),
        ({"num_chains": 1}, "set num_chains=4"),
        ({"num_topics": 3}, "leave out num_topics"),
        ({"max_sweeps": 1.5}, "max_sweeps must be a whole number"),
        ({"max_sweeps": 100, "dispersed": False}, "use it with dispersed"),
        ({"max_sweeps": 100, "num_samples": 10}, "without num_samples"),
        ({"max_sweeps": 100, "num_warmup": 100}, "must exceed num_warmup"),
    ],
)
def test_bad_options_are_refused(options, message, refused):
    with refused(message):
        NRT(**{"num_chains": 2, "dispersed": True} | options).fit(planted.corpus())


@pytest.mark.parametrize(
    ("options", "num_tokens", "most_warmup"),
    [
        ({}, 10**4, 2000),
        ({}, 50_000, 650),
        ({}, 10**5, None),
        ({"num_chains": 2}, 10**6, 2000),
        ({"num_warmup": 25}, 10**4, None),
        ({"num_topics": 5}, 10**4, None),
        ({"detail": 3}, 10**4, None),
    ],
)
def test_warmup_grows_for_several_chains_or_where_it_is_cheap(options, num_tokens, most_warmup):
    rule = plan(NRT(**options).get_params(), Corpus([[num_tokens]]), "native").rule
    assert getattr(rule, "most_warmup", None) == most_warmup
