"""`check` passes data from the model at about its level, and exposes what the model lacks."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import jaxnrt
from benchmarks.predictive_checks import from_lda, from_nrt, with_quotations
from jaxnrt import LDA, NRT, RTM, Corpus, datasets
from jaxnrt.metrics.corpus_statistics import corpus_statistics
from jaxnrt.models import replicates
from jaxnrt.posterior.repeats import REPEAT
from tests import planted

QUIET = {"random_state": 0, "progress": False}
SHORT = QUIET | {"num_start_sweeps": 100, "num_warmup": 0, "num_samples": 25}
SAVED = sorted((Path(__file__).parent / "formats").glob("version-*.npz"))


@pytest.fixture(scope="module")
def model():
    return LDA(3, **SHORT).fit(planted.corpus())


def test_the_statistics_of_a_small_corpus():
    counts = sparse.csr_array([[3, 0, 0, 0], [1, 0, 0, 0], [0, 2, 0, 2]])
    found = corpus_statistics(counts, np.array([[0, 1], [1, 2]]))
    assert list(found.values()) == pytest.approx([4 / 3, 2, 2**1.5, np.std([1, 0, 0]), 0.5])


def test_a_shuffle_keeps_topics_and_lengths_and_finds_every_pairing_equally_often():
    # The first document repeats its first word. The last word is alone in its topic.
    counts, random = sparse.csr_array([[2, 0, 0, 1], [0, 1, 1, 0]]), np.random.default_rng(0)
    mentions = replicates.Mentions.of(counts, np.array([0, REPEAT, 2, 0, 0]), random)
    seen = Counter(tuple(mentions.shuffled(random).toarray().ravel()) for _ in range(900))
    assert set(seen) == {
        (2, 0, 0, 1, 0, 1, 1, 0),
        (0, 2, 0, 1, 1, 0, 1, 0),
        (0, 0, 2, 1, 1, 1, 0, 0),
    }
    assert stats.chisquare(list(seen.values())).pvalue > 1e-3


def test_a_repeat_joins_a_mention_in_proportion_to_its_tokens():
    counts, topics = sparse.csr_array(np.full((3000, 1), 4)), np.tile([0, REPEAT, 1, REPEAT], 3000)
    tokens = replicates.Mentions.of(counts, topics, np.random.default_rng(0)).tokens
    assert (tokens[::2] + tokens[1::2] == 4).all()
    assert stats.binomtest(np.count_nonzero(tokens[::2] == 3), 3000, 2 / 3).pvalue > 1e-3


def test_the_columns_agree(model):
    table = model.check(99, level=0.5)
    assert list(table) == ["observed", "replicated", "low", "high", "z_score", "p_value", "passes"]
    assert table.observed["distinct_words"] == pytest.approx(planted.corpus().counts.nnz / 36)
    assert (table.passes == table.observed.between(table.low, table.high)).all()
    assert (table.passes == (table.p_value > 0.5)).all()
    assert (np.sign(table.z_score) == np.sign(table.observed - table.replicated)).all()


def test_a_seed_gives_the_same_table_and_leaves_the_model_as_it_was(model):
    topics, table = model.topics_.copy(), model.check(39)
    pd.testing.assert_frame_equal(table, model.check(39))
    assert not table.equals(model.check(39, random_state=1))
    np.testing.assert_array_equal(model.topics_, topics)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_replicates": 38}, "level=0.95 needs num_replicates of at least 39"),
        ({"num_replicates": 0.5}, "num_replicates must be a whole number"),
        ({"level": 95}, "level must be a number between 0 and 1"),
        ({"random_state": "a"}, "random_state must be"),
    ],
)
def test_bad_options_are_refused(model, options, message, refused):
    with refused(message):
        model.check(**options)


def test_it_needs_a_fit():
    with pytest.raises(ValueError, match="not fitted"):
        NRT().check()


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_each_kind_of_model_from_each_release(path):
    table = jaxnrt.load(path).check(39)
    assert len(table) == 5
    assert (table.z_score.abs() < 4.5).all()


def test_every_chain_gives_replicates(monkeypatch):
    model, seen, draw = (
        LDA(3, num_chains=2, **SHORT).fit(planted.corpus()),
        [],
        replicates.draw_topics,
    )

    def noting(job, fitted, *rest):
        seen.append(id(fitted.chain))
        return draw(job, fitted, *rest)

    monkeypatch.setattr(replicates, "draw_topics", noting)
    assert (model.check(39).p_value * 20 % 1).round(6).isin([0, 1]).all()  # 39 in all
    assert seen == [id(chain) for chain in model.fitted_.chains]


@pytest.mark.parametrize("estimator", [LDA, RTM])
def test_empty_documents_and_their_links_are_left_out(estimator):
    corpus = Corpus([[3, 1, 0], [0, 0, 0], [0, 2, 2], [1, 1, 1]], [(0, 1)])
    table = estimator(2, **SHORT).fit(corpus).check(39)
    assert table.observed["distinct_words"] == pytest.approx(7 / 3)
    assert list(table.index[3:]) == ["similarity_spread"]


def test_one_document_is_its_own_replicate():
    table = LDA(2, **SHORT).fit(Corpus([[3, 1, 2]])).check(39)
    assert table[["z_score", "p_value", "passes"]].to_numpy().tolist() == [[0, 1, True]] * 3


def test_missing_repeats_are_exposed():
    corpus = from_lda(0, burstiness=0.3)
    plain, bursty = (LDA(10, burstiness=one, **SHORT).fit(corpus).check(39) for one in (0, "auto"))
    assert plain.z_score["distinct_words"] < -10
    assert (bursty.z_score.abs() < 4.5).all()


def test_too_few_topics_are_exposed():
    assert LDA(5, **SHORT).fit(from_lda(0)).check(39).z_score["similarity_spread"] > 4.5


def test_words_that_travel_along_links_are_exposed_in_a_sample(monkeypatch):
    model = LDA(10, **SHORT).fit(with_quotations(0, 0.05))
    whole = model.check(39)
    monkeypatch.setattr(replicates, "DRAWN_TOKENS", 12_000)
    monkeypatch.setattr(replicates, "COMPARED_TOKENS", 8000)
    part = model.check(39)
    assert part.observed["distinct_words"] != whole.observed["distinct_words"]
    assert whole.z_score["link_similarity"] > part.z_score["link_similarity"] > 4.5


@pytest.mark.long
def test_it_loads_no_jax():
    code = "import sys, jaxnrt; jaxnrt.load(sys.argv[1]).check(39); print('jax' in sys.modules)"
    command = [sys.executable, "-c", code, str(SAVED[0].with_name("version-1-ctm.npz"))]
    root = Path(jaxnrt.__file__).parents[1]
    assert subprocess.check_output(command, cwd=root, text=True) == "False\n"


@pytest.mark.long
def test_data_from_nrt_with_and_without_repeats_pass_at_about_the_level():
    """At a level of a half, intervals that are too wide show as well as narrow ones."""
    models = (NRT(**QUIET).fit(from_nrt(seed, 0.7 * (seed % 2))) for seed in range(16))
    passes = np.ravel([model.check(39, level=0.5).passes for model in models])
    assert abs(passes.mean() - 0.5) < 4.5 * 0.5 / np.sqrt(passes.size)


@pytest.mark.long
@pytest.mark.usefixtures("_real_data")
def test_real_text_needs_repeats():
    corpus = Corpus(datasets.load_vispub().counts[:500])
    plain, bursty = (NRT(burstiness=one, **QUIET).fit(corpus).check(39) for one in (0, "auto"))
    assert not plain.passes["distinct_words"]
    assert plain.z_score["distinct_words"] < -4 * abs(bursty.z_score["distinct_words"])
