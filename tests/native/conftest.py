import pytest

from jaxnrt.native import cells


@pytest.fixture(autouse=True)
def _any_corpus_gets_threads(monkeypatch):
    monkeypatch.setattr(cells, "TOKENS_FOR_A_THREAD", 1e-3)
