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
