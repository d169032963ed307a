import numpy as np
import pytest

from jaxnrt.metrics.convergence import central_chain, match_topics, summarize

A, B, C = np.eye(3)
HALF = (A + B) / 2


def test_r_hat_and_sample_size_tell_good_chains_from_bad():
    noise = np.random.default_rng(0).normal(size=(4, 2000))
    table = summarize(
        {
            "independent": noise,
            "apart": noise + 2 * np.arange(4)[:, None],
            "sticky": np.repeat(noise[:, :200], 10, axis=1),
        }
    )
    assert table.r_hat["independent"] < 1.01
    assert table.r_hat["apart"] > 1.5
    assert table.ess_bulk["independent"] == pytest.approx(8000, rel=0.2)
    assert table.ess_bulk["sticky"] == pytest.approx(800, rel=0.2)


@pytest.mark.filterwarnings("error")
def test_chains_that_never_move():
    same, apart = np.full((2, 50), 3), np.repeat([[3], [4]], 50, axis=1)
    table = summarize({"same": same, "apart": apart})
    assert np.isnan(table.r_hat["same"])
    assert table.r_hat["apart"] > 10


def test_topics_are_matched_one_to_one_whatever_their_order():
    chains = [np.array([A, B, C]), np.array([C, A, B]), np.array([HALF, B])]
    matching = match_topics(chains, 0)
    assert matching.partners.tolist() == [[0, 1, 2], [1, 2, 0], [0, 1, -1]]
    np.testing.assert_allclose(matching.stability, [(1 + 0.5**0.5) / 2, 1, 0.5])


def test_a_lone_chain_has_no_stability():
    assert np.isnan(match_topics([np.eye(3)], 0).stability).all()


def test_the_central_chain_has_neither_too_few_topics_nor_too_many():
    few, usual, many = np.array([A]), np.array([A, B]), np.array([A, B, C])
    assert central_chain([few, many, usual]) == 2
    assert central_chain([many, few]) == central_chain([few, many]) == 0


def test_a_chain_is_its_own_partner_even_with_twin_topics():
    matching = match_topics([np.array([A, A, B])], 0)
    assert matching.partners.tolist() == [[0, 1, 2]]
    assert matching.similarities.tolist() == [[1, 1, 1]]
