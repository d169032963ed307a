"""Noise gets no topics, themes or flows, and what there is to find is still found."""

import numpy as np
import pytest
from scipy import sparse

import jaxnrt
from benchmarks.noise import count_empty_answers, noise, recover, with_subjects
from jaxnrt import LDA, NRT, Corpus, Tokenizer
from jaxnrt.cli import main
from jaxnrt.corpus.structure import _quadrilaterals, has_structure
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.themes.grouping import Grouping, found_again
from jaxnrt.themes.topic_words import TopicWords
from tests import planted
from tests.report.pages import data_of
from tests.themes import field
from tests.themes.field import FIELD

QUIET = {"random_state": 0, "progress": False}
WORDS = np.array([f"w{number}" for number in range(2000)])


@pytest.mark.long
@pytest.mark.parametrize(
    "shape",
    [
        (50, 5, 200),
        (100, 40, 2000, 1),
        (50, 100, 2000, 1, 300),
        (300, 30, 500),
        (1000, 5, 500),
        (1000, 40, 2000, 1),
    ],
    ids=str,
)
def test_noise_gets_one_topic_one_theme_and_no_coupling(shape):
    assert count_empty_answers(*shape) >= 19


@pytest.mark.long
@pytest.mark.parametrize(
    "shape",
    [
        (50, 8, 3),
        (50, 30, 8),
        (100, 30, 4),
        (240, 15, 8),
    ],
    ids=str,
)
def test_a_small_corpus_keeps_its_subjects_and_leaves_out_random_links(shape):
    topics, themes, couplings, purities = recover(*shape).T
    assert ((topics == shape[2]) & (themes == shape[2]) & (couplings == 0)).sum() >= 19
    assert purities.min() > 0.9


def test_the_copies_of_topics_in_very_short_texts_make_no_themes():
    model = NRT(b0=0.03, **QUIET).fit(with_subjects(1, 1000, 5, 4)[0])  # which invites copies
    assert len(model.themes()) == 4 < model.num_topics_


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [{"sampler": "truncated", "max_topics": 9}, {"num_chains": 2}, {"backend": "jax"}],
    ids=str,
)
@pytest.mark.usefixtures("_quick_compiling")
def test_every_sampler_holds_noise_at_one_topic(options):
    with pytest.warns(UserWarning, match="No subjects were found"):
        model = NRT(num_samples=20, **options, **QUIET).fit(noise(0, 50, 10, 100))
    assert (model.trace_["active_topics"] == 1).all()


@pytest.mark.parametrize("model", [[], ["--model", "lda", "--num-topics", "5"]], ids=["nrt", "lda"])
def test_the_terminal_and_the_page_say_that_there_is_no_structure(model, sample, tmp_path, capsys):
    texts = map(" ".join, np.random.default_rng(0).choice(WORDS[:500], (100, 30)))
    docs = sample.write("docs.csv", [["id", "text"], *enumerate(texts)])
    assert main(["fit", str(docs), "--out", str(tmp_path / "out"), "--quiet", *model]) == 0
    said, page = capsys.readouterr().err, data_of(tmp_path / "out" / "report.html")
    assert ("No subjects were found" in said, "in 1 theme." in said) == (True, True)
    assert page["verdict"]["headline"].startswith("No subjects were found")
    assert "had settled" not in jaxnrt.load(tmp_path / "out" / "model.npz").verdict()


def test_the_statistic_is_its_sum_over_pairs_of_documents_and_of_words():
    counts = np.random.default_rng(0).poisson(1.5, (7, 5))
    table = np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    residuals = (table - expected) / np.sqrt(expected)
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True)
    pairs = np.argwhere(~np.eye(7, dtype=bool))
    products = residuals[pairs[:, 0]] * residuals[pairs[:, 1]]
    by_document = np.eye(7)[pairs].sum(axis=1)
    cosines, variances = products.sum(axis=1), np.square(products).sum(axis=1)
    centred = cosines - by_document @ np.linalg.lstsq(by_document, cosines)[0]
    wanted = (centred @ centred - variances.sum()) / (2 * np.linalg.norm(variances))
    assert _quadrilaterals(sparse.csr_array(counts)) == pytest.approx(wanted, abs=1e-4)  # float32


@pytest.mark.long
def test_the_test_of_structure_keeps_its_level():
    """One sample passes with probability 1/500, so 8 or more of 1,000 happen once in 1,000."""
    assert sum(has_structure(noise(seed, 60, 8, 200, 1).counts) for seed in range(1000)) < 8


@pytest.mark.parametrize("is_forced", [False, True])
def test_random_links_stay_within_no_theme_above_chance(is_forced, monkeypatch):
    if is_forced:  # as RTM's topics, or a given coupling, follow any links
        monkeypatch.setattr("jaxnrt.themes.clustering.are_linked_alike", lambda *_: True)
        monkeypatch.setattr("jaxnrt.themes.clustering.damping_factor", lambda *_: 0.9)
    flows = LDA(16, **field.QUICK).fit(noise(0, 1000, 5, 500)).themes(16).flows()
    within = flows.query("source == target")
    assert (within.citations.sum() > 2 * within.expected.sum()) == is_forced
    assert not flows.above_chance.any()


def test_planted_flows_are_above_chance():
    themes = field.model().themes()
    flows = themes.flows().query("above_chance")
    assert {(theme, theme) for theme in range(4)} == set(
        zip(flows.source, flows.target, strict=True)
    )


def copies(random, number, changed):
    texts = np.tile(WORDS[:40], (number, 1))
    for text in texts:
        text[random.choice(40, changed, replace=False)] = random.choice(WORDS, changed)
    return list(map(" ".join, texts))


@pytest.mark.parametrize("changed", [0, 1, 3])
def test_near_duplicates_are_counted_keep_their_words_and_share_a_theme(changed, tmp_path):
    corpus = Corpus.from_texts(
        [*FIELD.texts[300:], *copies(np.random.default_rng(0), 150, changed)]
    )
    assert "149 near-duplicates kept" in " ".join(corpus.notices)
    assert set(WORDS[:40]) <= set(corpus.vocabulary)
    NRT(**QUIET).fit(corpus).save(tmp_path / "model.npz")
    labels = jaxnrt.load(tmp_path / "model.npz").themes(11).labels
    assert (labels == labels[-1]).tolist() == [False] * 100 + [True] * 150


def test_texts_of_few_distinct_words_are_no_duplicates():
    random = np.random.default_rng(0)
    texts = [
        " ".join(random.choice(WORDS[:12], 150, p=own)) for own in random.dirichlet([1] * 12, 60)
    ]
    assert Corpus.from_texts(texts).notices == ()


def test_a_stray_copy_gives_noise_no_structure():
    texts = list(map(" ".join, np.random.default_rng(0).choice(WORDS[:500], (100, 40))))
    model = NRT(**QUIET).fit(Corpus.from_texts(texts + texts[:1] * 3))
    assert (model.tuning_["has_structure"], len(model.themes())) == (False, 1)


def test_a_few_texts_with_a_long_footer_keep_their_subjects():
    corpus = Corpus.from_texts([f"{text} {' '.join(WORDS[:65])}" for text in planted.texts()])
    labels = LDA(4, **field.QUICK).fit(corpus).themes(3).labels
    assert (labels == planted.SUBJECT_OF_DOCUMENT).all()


def test_a_long_footer_makes_no_duplicates():
    corpus = Corpus.from_texts([f"{text} {' '.join(WORDS[:200])}" for text in FIELD.texts])
    assert "duplicate" not in " ".join(corpus.notices)
    assert corpus.vocabulary == FIELD.corpus().vocabulary


def test_a_given_max_df_counts_every_copy():
    texts = [*FIELD.texts[300:], *copies(np.random.default_rng(0), 150, 0)]
    assert "w0" not in Corpus.from_texts(texts, tokenizer=Tokenizer(max_df=0.5)).vocabulary


def test_a_merged_theme_is_as_stable_as_its_documents():
    # Another chain finds the two small themes, and scatters the large one. It halves 3 and 4 anew.
    overlaps = np.zeros((1, 5, 8), int)
    overlaps[0, 0, :4], overlaps[0, [1, 2], [4, 5]], overlaps[0, 3:, 6:] = 25, 5, [[6, 4], [4, 6]]
    scores = [found_again(overlaps, [theme]) for theme in range(5)]
    assert scores == pytest.approx([0.4, 1, 1, 0.6, 0.6])
    grouping = Grouping(np.eye(5), 0, list("abcde"), [[]] * 5, scores, overlaps=overlaps)
    grouping.edits.merge([1, 2], 0)
    grouping.edits.merge([4], 3)
    assert [grouping.stability_of(0), grouping.stability_of(3)] == pytest.approx([70 / 145, 1])
    grouping.overlaps = None  # as in a model of format 2
    assert grouping.stability_of(0) == 0.4


def test_a_topic_shows_only_the_phrases_of_its_own_documents():
    rest = list(map(". ".join, WORDS[:1200].reshape(60, 20)))
    fields = [f"tensor field. product. glyph. {text}" for text in rest[:10]]
    splines = [f"tensor product. spline. {text}" for text in rest[10:]]
    corpus = Corpus.from_texts(fields + splines)
    doc_topics = np.eye(2)[[0] * 10 + [1] * 50] * 0.98 + 0.01
    topics = doc_topics.T @ corpus.counts
    chain = Estimate(topics / topics.sum(1, keepdims=True), doc_topics, 0, {})
    words = TopicWords(chain, corpus.terms(), corpus.counts, corpus.details.phrases.counts)
    phrases = [[one for one in words.frequent(topic, 4) if " " in one] for topic in range(2)]
    assert phrases == [["tensor field"], ["tensor product"]]


@pytest.mark.parametrize("method", ["similar_documents", "suggest_links"])
def test_a_text_with_nothing_to_go_by_gets_no_suggestions(method):
    corpus = Corpus.from_texts([*planted.texts(), ""], planted.links())
    suggest = getattr(LDA(3, **field.QUICK).fit(corpus), method)
    with pytest.warns(UserWarning, match="no suggestions for 2 documents .*'0', '2'"):
        assert set(suggest(["penguin", "boat", ""]).source) == {"1"}
    with pytest.warns(UserWarning, match="no suggestions for 1 document .*'36'"):
        assert set(suggest().source) == set(corpus.ids[:36])
    if method == "suggest_links":
        assert len(suggest(["penguin"], 3, linked_to=[["1"]])) == 3
    else:
        assert "36" not in set(suggest(["boat"], 40).target)
