import numpy as np
import pytest
from scipy import sparse

from jaxnrt.metrics import perplexity


@pytest.mark.parametrize("chunk", [1, 100])
def test_a_case_worked_on_paper(chunk, monkeypatch):
    monkeypatch.setattr(perplexity, "CHUNK_ENTRIES", chunk)
    doc_topics, topics = np.array([[1, 0], [0.5, 0.5]]), np.array([[0.5, 0.5], [0, 1]])
    # Two tokens of probability 1/2, and one of 1/4.
    counts = sparse.csr_array([[0, 2], [1, 0]])
    assert perplexity.perplexity(doc_topics, topics, counts) == pytest.approx(16 ** (1 / 3))


def test_a_token_may_repeat_a_seen_one():
    doc_topics, topics = np.ones((2, 1)), np.array([[0.5, 0.25, 0.25]])
    seen, counts = sparse.csr_array([[2, 1, 0], [0, 0, 0]]), [[1, 0, 1], [0, 1, 0]]
    # The second token of word 0 is a mention with probability R / 2 over R / 2 + 1.25, so that the
    # mentions R solve R = 2 + R / (R + 2.5).
    rate = (0.5 + np.sqrt(0.25 + 20)) / 2
    expected = np.array([rate * 0.5 + 1.25 * 2, rate * 0.25]) / (rate + 1.25 * 3)
    found = perplexity.perplexity(doc_topics, topics, counts, seen=seen, burstiness=1.25)
    assert found == pytest.approx((expected.prod() * 0.25) ** (-1 / 3))
    untidy = sparse.csr_array(([1, 0, 1, 1], [1, 2, 0, 0], [0, 4, 4]), (2, 3))
    assert perplexity.perplexity(doc_topics, topics, counts, seen=untidy, burstiness=1.25) == found


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"burstiness": 1}, "needs seen"),
        ({"burstiness": 1, "seen": [[1, -1]]}, "not negative"),
        ({"burstiness": -1}, "burstiness must be"),
        ({"burstiness": 1, "seen": [[1, 1]] * 2}, "seen has shape"),
    ],
)
def test_repeats_need_what_was_seen(given, cause, refused):
    with refused(cause):
        perplexity.perplexity([[1.0]], [[0.5, 0.5]], [[1, 1]], **given)
