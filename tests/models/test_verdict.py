"""What a fit says about its own chains, from traces made by hand."""

import numpy as np
import pytest

from jaxnrt.metrics.convergence import similarity_agreement, summarize
from jaxnrt.models.verdict import Verdict
from tests.report import by_hand


def with_traces(counts, likelihoods=None):
    model = by_hand.small(counts=counts)
    if likelihoods is not None:
        model.trace_["log_likelihood"][:] = likelihoods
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
    assert "agree overall" in with_traces([[3] * 40] * 2, -5).verdict()
    apart = with_traces([[3] * 40, [4] * 40], -5)
    assert "different answers (each stands still, apart)" in apart.verdict()
    assert Verdict(apart.fitted_).warnings()[0].startswith("the chains disagree: each stands still")


def test_a_climbing_likelihood_gets_a_remedy():
    model = with_traces([[3] * 40] * 2, np.linspace(-6, -5, 40))
    num_sweeps = 40 + model.warmup_trace_["active_topics"].shape[1]
    assert "still improving" in model.verdict()
    assert f"fit again with num_warmup={4 * num_sweeps}." in model.verdict()


def test_the_chosen_count_stands_beside_the_posterior_one():
    model = with_traces([[5, 6] * 20] * 2)
    model.fitted_.tuning["searched_topics"] = [2, 4]
    assert "A search chose 2 to 4 by how much" in model.verdict()
    assert "went on from the median, 3" in model.verdict()
    assert "posterior count, with transient topics of a few words, was 5 to 6" in model.verdict()


def test_agreement_on_documents_ignores_the_topics_numbers():
    first, other = np.random.default_rng(0).dirichlet(np.ones(5), (2, 300))
    assert similarity_agreement([first, first[:, ::-1]]) == pytest.approx(1)
    assert abs(similarity_agreement([first, other])) < 0.1
    assert np.isnan(similarity_agreement([first, np.ones((300, 1))]))


def test_a_falling_likelihood_has_not_settled():
    verdict = with_traces([[3] * 40] * 2, np.linspace(-5, -6, 40)).verdict()
    assert "log-likelihood fell by 1.000" in verdict
    assert "had settled" not in verdict


def test_a_passing_topic_in_one_chain_is_no_drift():
    rising = [3] * 20 + [4] * 20
    assert "had settled" in with_traces([[3] * 40, rising], -5).verdict()
    assert "still moving" in with_traces([rising, rising], -5).verdict()


def test_a_number_that_the_data_did_not_keep_is_told_apart():
    model = with_traces([[3] * 40] * 2)
    model.fitted_.options["num_topics"] = 40
    assert "The number of topics, 40, was set beforehand; the data kept 3." in model.verdict()


def test_links_that_failed_their_test_are_reported_even_if_an_option_uses_them():
    model = with_traces([[3] * 40] * 2)
    model.fitted_.tuning["link_likeness"] = -1.0
    model.fitted_.hyperparameters.update(coupling=0, smoothing=0.3)
    assert "used only because an option asked" in model.verdict()
