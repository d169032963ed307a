"""What a fit says about its own chains, from traces made by hand."""

import numpy as np
import pytest
from scipy.signal import lfilter

from jaxnrt.metrics.convergence import similarity_agreement, summarize
from jaxnrt.models.verdict import Verdict
from tests.report import by_hand


def with_traces(counts, likelihoods=-5):
    model, counts = by_hand.small(counts=counts), np.array(counts)
    likelihoods = np.full(counts.shape, likelihoods, np.float64)
    model.fitted_.trace = {"active_topics": counts, "log_likelihood": likelihoods}
    return model


@pytest.mark.parametrize(
    ("values", "r_hat"), [((3, 3), np.nan), ((3, 4), np.inf), ((-5.1, -5.3, -5.2), np.inf)]
)
def test_chains_that_stand_still_have_no_finite_r_hat_and_no_drift(values, r_hat):
    row = summarize({"still": np.repeat(np.array(values)[:, None], 41, axis=1)}).loc["still"]
    np.testing.assert_equal(row["r_hat"], r_hat)
    assert row["drift"] == 0


def test_the_drift_is_in_standard_deviations_of_one_chain():
    step = np.repeat([0.0, 1.0], 50)
    assert summarize({"step": np.array([step, step + 9])})["drift"].item() == pytest.approx(2)


def test_still_chains_agree_only_if_they_stand_together():
    assert "agree overall" in with_traces([[3] * 60] * 2, -5).verdict()
    apart = with_traces([[3] * 40, [4] * 40], -5)
    assert "different answers (each stands still, apart, in active_topics)" in apart.verdict()
    assert Verdict(apart.fitted_).warnings()[0].startswith("the chains disagree: each stands still")


def test_a_climbing_likelihood_gets_a_remedy():
    model = with_traces([[3] * 40] * 2, np.linspace(-6, -5, 40))
    num_sweeps = 40 + model.warmup_trace_["active_topics"].shape[1]
    assert "still improving" in model.verdict()
    assert f"fit again with num_warmup={4 * num_sweeps}." in model.verdict()


def test_chains_that_stand_a_part_of_a_nat_apart_agree_in_the_table_too():
    model = with_traces([[3] * 60] * 2)
    model.trace_["log_likelihood"][:] = -5 + np.c_[[0, 0.1]] / model.fitted_.corpus.num_tokens
    assert model.diagnostics()["r_hat"].isna().all()
    assert "agree overall" in model.verdict()


def noise(*means, size=400):
    """Independent draws of a count about each mean."""
    random = np.random.default_rng(0)
    counts = np.c_[list(means)] + random.integers(-2, 3, (len(means), size))
    return with_traces(counts, random.normal(-5, 1, counts.shape))


@pytest.mark.parametrize(
    ("means", "size", "starts", "is_posterior"),
    [
        ((20, 20), 400, [5, 80], True),
        ((20, 20), 400, [19, 22], False),
        ((20, 20), 400, [40, 400], False),
        ((20, 23), 400, [5, 80], False),
        ((20, 20), 30, [5, 80], False),
        ((20,), 400, [5], False),
    ],
    ids=["agreed", "close starts", "all from above", "apart", "too short", "alone"],
)
def test_an_interval_is_the_posteriors_only_if_far_apart_starts_agree(
    means, size, starts, is_posterior
):
    model = noise(*means, size=size)
    model.fitted_.tuning["start_topics"] = starts
    verdict = model.verdict()
    assert ("90% posterior interval under these priors is 18 to 22" in verdict) == is_posterior
    assert ("local to the start" in verdict) != is_posterior


def test_an_interval_that_reaches_the_ceiling_is_not_the_posteriors():
    model = noise(20, 20)
    model.fitted_.tuning["start_topics"] = [2, 22]
    assert "90% posterior interval" in model.verdict()
    model.fitted_.options |= {"max_topics": 22, "dispersed": [2, 22]}
    assert "no posterior interval; for one, start far below and above it" in model.verdict()


def test_a_local_interval_comes_with_the_range_over_the_chains():
    model = with_traces([[5, 6] * 20, [8, 9] * 20])
    model.fitted_.tuning |= {"searched_topics": [2, 4], "start_topics": [2, 4]}
    assert "A search chose 2 to 4 by how much topics help to predict words. " in model.verdict()
    assert "nine draws of ten had 5 to 9, and the runs averaged 5.5 to 8.5" in model.verdict()
    del model.fitted_.tuning["start_topics"]  # as an earlier release saved it
    assert "all took the median" in model.verdict()


@pytest.mark.parametrize("seed", range(30))
def test_the_verdict_follows_the_table(seed):
    random = np.random.default_rng(seed)
    model, memory = noise(20, 20, size=300), random.choice([0, 0.7, 0.99])
    for name in (*model.trace_, "topic_entropy"):
        walks = lfilter([1], [1, -memory], random.normal(size=(2, 300)))
        model.trace_[name] = np.round(walks + 100).astype(int)
    table, verdict = model.diagnostics(), model.verdict()
    assert ("had settled" in verdict) == (table["drift"].abs().max() <= 0.5)
    assert ("agree overall" in verdict) == (
        table["r_hat"].max() <= 1.05 and table["ess_bulk"].min() >= 100
    )
    assert f"R-hat {table['r_hat'].max():.2f}" in verdict


def test_nested_r_hat_compares_the_groups_that_share_a_start():
    draws = np.random.default_rng(0).normal(size=(16, 5))
    starts = np.repeat([400, 100, 20, 5], 4)
    table = summarize({"mixed": draws, "stuck": draws + np.log(starts)[:, None]}, starts)
    assert table["nested_r_hat"]["mixed"] < 1.1 < 1.5 < table["nested_r_hat"]["stuck"]
    for unfit in ([], range(16), [1] * 16, [1] * 10 + [2] * 6):
        assert "nested_r_hat" not in summarize({"mixed": draws}, unfit)


def test_agreement_on_documents_ignores_the_topics_numbers():
    first, other = np.random.default_rng(0).dirichlet(np.ones(5), (2, 300))
    assert similarity_agreement([first, first[:, ::-1]]) == pytest.approx(1)
    assert abs(similarity_agreement([first, other])) < 0.1
    assert np.isnan(similarity_agreement([first, np.ones((300, 1))]))


def test_a_falling_likelihood_has_not_settled():
    verdict = with_traces([[3] * 40] * 2, np.linspace(-5, -6, 40)).verdict()
    assert "log-likelihood fell by 1.000" in verdict
    assert "had settled" not in verdict


def test_a_passing_topic_in_one_chain_is_no_cause_for_caution():
    rising = [3] * 20 + [4] * 20
    passing = Verdict(with_traces([[3] * 40, rising], -5).fitted_).on_settling()
    assert (passing.mood, "active_topics is +2.00" in passing.detail) == ("plain", True)
    assert "still rising" in with_traces([rising, rising], -5).verdict()


def test_chains_that_approach_from_above_and_below_have_not_settled():
    model = with_traces([range(20, 60), range(120, 80, -1)])
    assert abs(model.diagnostics()["drift"]["active_topics"]) == pytest.approx(3**0.5, rel=0.01)
    assert "rising in some runs and falling in others" in model.verdict()
    assert "It moved by about 39 over" in model.verdict()


def test_a_number_that_the_data_did_not_keep_is_told_apart():
    model = with_traces([[3] * 40] * 2)
    model.fitted_.options["num_topics"] = 40
    assert "The number of topics, 40, was set beforehand; the data kept 3." in model.verdict()


def test_links_that_failed_their_test_are_reported_even_if_an_option_uses_them():
    model = with_traces([[3] * 40] * 2)
    model.fitted_.tuning["link_likeness"] = -1.0
    model.fitted_.hyperparameters.update(coupling=0, smoothing=0.3)
    assert "used only because an option asked" in model.verdict()
