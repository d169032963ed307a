"""From sums to reported topics."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxnrt.fitting.estimate import estimate, reported_slots
from jaxnrt.posterior.chain import Sums


@pytest.mark.parametrize(
    ("sizes", "reported"),
    [
        ([100, 0, 300, 2, 200], [2, 4, 0]),
        ([0, 1, 0], [1]),
        ([10] * 100, list(range(100))),  # small, but typical
        ([901] + [10] * 10, list(range(8))),  # too many to leave out
    ],
)
def test_specks_are_left_out(sizes, reported):
    assert reported_slots(np.array(sizes, float)).tolist() == reported


@pytest.mark.parametrize(("num_docs", "reported"), [(50, [0, 1, 2]), (200, [0, 1, 2, 3])])
def test_a_topic_of_one_document_is_left_out(num_docs, reported):
    assert reported_slots(np.array([136.0, 128, 128, 8]), 1.5 / num_docs).tolist() == reported


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 10**6), min_size=1).filter(any))
def test_at_most_three_percent_of_the_tokens_are_left_out(sizes):
    kept = np.array(sizes)[reported_slots(np.array(sizes, float))]
    assert kept.min() > 0
    assert kept.sum() >= 0.97 * sum(sizes) - 1e-6


def estimate_of_four_draws(sizes, proportions):
    """Twelve tokens. The topic in slot 0 was born half way, and slot 1 is free."""
    sums = Sums(
        lifetimes=np.array([2.0, 0, 4]),
        sizes=np.array(sizes),
        pi=np.array([6.0, 0, 4]),
        usage=np.array([1.0, 0, 1]),
        theta=np.array([[0.5, 0, 4], [1.5, 0, 0]]),
        proportions=np.array(proportions),
    )
    return estimate(sums, np.array([9, 3]), num_samples=4, num_tokens=12)


def test_a_topic_that_split_off_counts_as_absent_before_its_birth():
    means = estimate_of_four_draws([8.0, 0, 40], [[0, 0, 4], [1.0, 0, 3]])
    np.testing.assert_allclose(means.doc_topics, [[1, 0], [0.75, 0.25]])
    np.testing.assert_allclose(means.shares, [10 / 12, 2 / 12])
    np.testing.assert_allclose(means.topics, [[1, 0], [0.25, 0.75]])
    assert means.parameters["pi"].tolist() == [1, 3]
    assert means.parameters["usage"].tolist() == [0.25, 0.5]


def test_a_topic_that_took_over_from_a_dead_one_keeps_its_size():
    means = estimate_of_four_draws([8.0, 0, 32], [[0, 0, 4], [1.0, 0, 2]])
    np.testing.assert_allclose(means.doc_topics, [[1, 0], [0.5, 0.5]])
    np.testing.assert_allclose(means.shares, [8 / 12, 4 / 12])


def test_an_old_topic_inherits_the_words_of_one_that_it_absorbed():
    # A dead topic held three of the four tokens of word 0.
    ones, theta = np.ones(2), np.array([[0.2, 0], [0.8, 0], [0, 1]])
    sums = Sums(ones, np.array([5.0, 2]), ones, ones, theta, np.array([[0.5, 0.2]]))
    means = estimate(sums, np.array([4, 4, 2]), num_samples=1, num_tokens=10)
    np.testing.assert_allclose(means.shares, [0.8, 0.2])
    np.testing.assert_allclose(means.topics, [[0.5, 0.5, 0], [0, 0, 1]])
