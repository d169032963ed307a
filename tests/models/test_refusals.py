"""Bad input and bad options are refused before any sampling."""

import numpy as np
import pytest

from jaxnrt import NRT, Corpus

COUNTS = [[2, 0, 1], [0, 3, 1], [1, 1, 0]]


@pytest.fixture(autouse=True)
def _no_sampling(monkeypatch):
    monkeypatch.setattr("jaxnrt.fitting.job.run_chain", lambda *_, **__: pytest.fail("sampled"))


@pytest.mark.parametrize(
    ("counts", "links", "cause"),
    [
        ([[1, -1]], None, "negative"),
        ([[1, 0.5]], None, "whole counts"),
        ([[1, np.nan]], None, "NaN"),
        ([1, 2], None, "2-D"),
        ([[0, 0]], None, "no tokens"),
        (["some text"], None, "from_texts"),
        (COUNTS, [(0, 3)], "3"),
        (COUNTS, [(-1, 2)], "-1"),
        (COUNTS, np.ones((4, 4)), "shape"),
        (Corpus(COUNTS), [(0, 1)], "its own links"),
    ],
)
def test_bad_input(counts, links, cause, refused):
    with refused(cause):
        NRT().fit(counts, links=links)


BAD_OPTIONS = {
    "sampler": ["gibbs", None],
    "num_topics": [0, 2.5, "auto", True],
    "backend": ["numba", None],
    "num_threads": [0, 1.5, "all", True, 10**6],
    "max_topics": [0, 2.5, "auto", True],
    "initial_topics": [0, 2.5, "many", None, True],
    "search": ["yes", None],
    "detail": [0, -1, "auto", np.inf],
    "num_warmup": [-1, 1.5],
    "num_samples": [0, None],
    "num_chains": [0, 1.5, "many"],
    "dispersed": ["yes", 1, None],
    "max_sweeps": [1, "auto"],
    "split_merge": [-1, 2.5, True, None],
    "shared_references": [-1, 1.5, "auto", True],
    "features": ["smoothed", None],
    "field": ["gaussian", 1],
    "q_method": ["exact", "astar"],
    "a0": [0, -1],
    "c0": [np.inf],
    "coupling": [-1, np.nan, "3"],
    "smoothing": [-0.1, 1.5, "none", None],
    "normalize_degree": ["no"],
    "exposure": [None],
    "b0": [0, [0.1]],
    "eta": [0, 1e-30, None, "Auto"],
    "burstiness": [-1, 11, np.nan, "high", True],
    "mass": [0, True],
    "rate": [-1, 1e30, "auto"],
    "devices": [0, 1.5, "gpu", True],
    "random_state": [-1, 1.5, "0"],
    "progress": ["yes"],
}


def test_every_option_is_covered():
    assert BAD_OPTIONS.keys() == NRT().get_params().keys()


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name, values in BAD_OPTIONS.items() for value in values]
)
def test_a_bad_option_is_named(name, value, refused):
    with refused(name):
        NRT(**{name: value}).fit(COUNTS)


def test_a_start_above_the_limit(refused):
    with refused("initial_topics.*cannot exceed max_topics"):
        NRT(initial_topics=10, max_topics=5).fit(COUNTS)


def test_more_topics_than_can_be_indexed(refused):
    with refused("use fewer topics"):
        NRT(sampler="truncated", max_topics=10**9).fit(COUNTS)


@pytest.mark.parametrize("links", [[(0, 1)], np.eye(3)[::-1], Corpus(COUNTS, [(0, 1)]).links])
def test_links_in_the_place_of_y(links, refused):
    for fit in (NRT().fit, NRT().fit_transform):
        with refused("pass them as links="):
            fit(COUNTS, links)
        with refused("give them to Corpus"):
            fit(Corpus(COUNTS), links)
