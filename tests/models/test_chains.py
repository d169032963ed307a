"""Several chains, and what is said about them."""

import copy
import json
import warnings

import numpy as np
import pytest

import jaxnrt
from jaxnrt import NRT
from jaxnrt.cli.listing import topics_text
from jaxnrt.models.model_file import read_overview
from jaxnrt.results.folder import write_results
from tests import planted

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("_quick_compiling")]

OPTIONS = planted.QUICK | {"num_chains": 3, "num_samples": 600, "search": False}


@pytest.fixture(scope="module")
def model():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "the chains disagree")
        return NRT(**OPTIONS).fit(planted.corpus())


def test_chains_start_apart_and_come_to_agree(model):
    high, middle, low = model.warmup_trace_["active_topics"][:, 0]
    assert high > middle > low
    assert model.trace_["log_likelihood"].shape == (3, 600)
    assert model.topic_matches_.tolist() == [[0, 1, 2]] * 3
    assert model.topic_stability_.min() > 0.99
    assert model.diagnostics().r_hat.max() < 1.1


def test_the_topics_are_one_chains_own_and_each_chain_is_a_model(model):
    chains = model.chains_
    np.testing.assert_array_equal(model.topics_, chains[model.representative_chain_].topics_)
    assert len({chain.topics_.tobytes() for chain in chains}) == 3
    for chain, draws in zip(chains, model.trace_["log_likelihood"], strict=True):
        np.testing.assert_array_equal(chain.trace_["log_likelihood"], [draws])
        assert chain.transform(["oven flour"]).argmax() == 2
        assert np.isnan(chain.topic_stability_).all()


def test_chains_that_disagree_warn():
    with pytest.warns(UserWarning, match="the chains disagree.*fit again with num_warmup=48"):
        NRT(**OPTIONS | {"num_warmup": 0, "num_samples": 12}).fit(planted.corpus())


def test_the_histogram(model):
    edited = copy.deepcopy(model)
    edited.fitted_.trace = {"active_topics": np.array([[3, 3, 3, 5], [5, 5, 5, 5]])}
    assert edited.topic_count_histogram().to_dict() == {
        0: {3: 0.75, 4: 0, 5: 0.25},
        1: {3: 0, 4: 0, 5: 1},
    }


def test_export_to_arviz(model):
    tree = model.to_arviz()
    for group, trace in (("posterior", model.trace_), ("warmup_posterior", model.warmup_trace_)):
        assert {"topic_entropy", "large_topics", "indicator_share"} < set(tree[group].data_vars)
        for name, draws in trace.items():
            assert tree[group][name].dims == ("chain", "draw")
            np.testing.assert_array_equal(tree[group][name], draws)


def test_the_result_files_keep_every_chain(model, tmp_path):
    write_results(tmp_path, model.fitted_, [], [], None)
    loaded = jaxnrt.load(tmp_path / "model.npz")
    for chain, original in zip(loaded.chains_, model.chains_, strict=True):
        np.testing.assert_array_equal(chain.doc_topics_, original.doc_topics_)
    assert loaded.representative_chain_ == model.representative_chain_
    overview = read_overview(tmp_path / "model.npz")
    np.testing.assert_array_equal(overview.matching.stability, model.topic_stability_)
    assert [
        overview.words.frequent(topic, 1) for topic in range(model.num_topics_)
    ] == model.top_words(1)
    assert topics_text(overview, 1).split()[:4] == ["topic", "share", "stability", "words"]
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["num_topics_by_chain"] == [3, 3, 3]
    r_hat = model.diagnostics().r_hat["active_topics"]
    assert summary["diagnostics"]["active_topics"]["r_hat"] == pytest.approx(r_hat)
