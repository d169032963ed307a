"""The search for the number of topics, and its moves."""

import dataclasses
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from jaxnrt import LDA
from jaxnrt.datasets import make_planted
from jaxnrt.fitting import samples, starts
from jaxnrt.fitting import search as path
from jaxnrt.fitting.backends.jax.backend import FrozenSweeper
from jaxnrt.fitting.partition import CollapsedSweeper, Partition, _merge_gains, merge, split, sweep
from jaxnrt.native.cells import Text
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.priors import Priors
from tests import planted

NUM_TOPICS, ALPHA, ETA = 6, 0.1, 0.05
NARROW = {"topic_concentration": 0.03, "mix_concentration": 0.03, "link_threshold": 1}
SWEEPERS = {"native": lambda text: CollapsedSweeper(), "jax": partial(FrozenSweeper, wide=False)}


def in_order(words, topics, length, num_words):
    """A text of equally long documents, with the topics in its own order of the tokens."""
    order = np.lexsort((words, np.arange(len(words)) // length))
    lengths = np.full(len(words) // length, length)
    return Text(words[order].astype(np.int32), lengths, num_words), topics[order]


@pytest.fixture(scope="module")
def truth():
    random = np.random.default_rng(0)
    mixes = random.dirichlet(np.full(NUM_TOPICS, ALPHA), 400)
    thetas = random.dirichlet(np.full(300, ETA), NUM_TOPICS)
    topics = np.concatenate([random.choice(NUM_TOPICS, 40, p=mix) for mix in mixes])
    words = np.array([random.choice(300, p=thetas[topic]) for topic in topics])
    return Partition(*in_order(words, topics, 40, 300), np.full(NUM_TOPICS, ALPHA), ETA)


def search(text, start, wanted=None, **changes):
    settings = {"most_topics": 1000, "detail": 1, "eta": 0.5, "burstiness": 0}
    settings |= {"tuned": frozenset({"eta", "burstiness"})} | changes
    return path.Search(np.random.default_rng(0), **settings).run(text, start, wanted)


@pytest.mark.long
@pytest.mark.parametrize("backend", SWEEPERS)
@pytest.mark.parametrize("start", [1, 4 * NUM_TOPICS])
def test_the_planted_topics_and_priors_are_found(truth, start, backend):
    found = search(truth.text, start, sweeper=SWEEPERS[backend](truth.text))
    assert found.num_topics == NUM_TOPICS
    assert adjusted_rand_score(truth.topics, found.topics) > 0.85
    assert found.eta.mean() == pytest.approx(ETA, rel=0.25)
    assert found.burstiness < 0.02
    assert found.alpha.mean() == pytest.approx(ALPHA, rel=0.25)


@pytest.mark.parametrize("fewest_docs", [1, 400])
def test_a_large_text_is_searched_on_a_sample(truth, monkeypatch, fewest_docs):
    monkeypatch.setattr(samples, "FEWEST_DOCS", fewest_docs)
    found = search(truth.text, 1, most_tokens=len(truth.topics) // 2)
    assert found.num_topics == NUM_TOPICS
    assert adjusted_rand_score(truth.topics, found.topics) > 0.85


@pytest.mark.parametrize(("fewest_docs", "num_docs"), [(50, 100), (200, 200), (1000, 400)])
def test_a_sample_thins_documents_to_hold_enough(truth, monkeypatch, fewest_docs, num_docs):
    monkeypatch.setattr(samples, "FEWEST_DOCS", fewest_docs)
    sample, taken = samples.take_sample(truth.text, 4000, np.random.default_rng(0))
    assert sample.num_docs == num_docs
    assert len(sample.words) == pytest.approx(4000, abs=4 * np.sqrt(4000))
    np.testing.assert_array_equal(sample.words, truth.text.words[taken])
    np.testing.assert_array_equal(np.diff(sample.docs()) > 0, np.diff(truth.text.docs()[taken]) > 0)


@pytest.mark.long
def test_a_long_text_gives_its_planted_topics_of_uneven_sizes():
    random, sizes = np.random.default_rng(1), 1 / np.arange(1, 21)
    counts = random.multinomial(100, random.dirichlet(2 * sizes / sizes.sum(), 6000))
    topics = np.repeat(np.tile(np.arange(20), 6000), counts.ravel())
    words = np.empty_like(topics)
    for topic, theta in enumerate(random.dirichlet(np.full(2000, ETA), 20)):
        words[topics == topic] = random.choice(2000, counts[:, topic].sum(), p=theta)
    text, topics = in_order(words, topics, 100, 2000)
    assert len(topics) > path.FIRST_TOKENS
    found = search(text, 1)
    assert found.num_topics == 20
    assert adjusted_rand_score(topics, found.topics) > 0.7


@pytest.fixture
def swept(truth, monkeypatch):
    """The text counts as long. The list gets the number of tokens in each round of sweeps."""
    monkeypatch.setattr(path, "FIRST_TOKENS", len(truth.topics) // 2)
    sizes, draw = [], CollapsedSweeper.sweep

    def noting(sweeper, state, *arguments):
        sizes.append(len(state.topics))
        return draw(sweeper, state, *arguments)

    monkeypatch.setattr(CollapsedSweeper, "sweep", noting)
    return sizes


def test_a_long_text_starts_on_a_sample(truth, swept):
    assert search(truth.text, 1).num_topics == NUM_TOPICS
    assert sum(size < 0.6 * len(truth.topics) for size in swept) > len(swept) / 4
    assert swept[-1] == len(truth.topics)


def test_limits_hold_on_a_long_text(truth, swept):
    assert search(truth.text, 1, most_topics=3).num_topics == 3
    assert search(truth.text, 1, most_topics=1).num_topics == 1
    assert 1 < search(truth.text, 1, detail=0.5).num_topics < NUM_TOPICS


@pytest.mark.parametrize(
    ("num_topics", "falls", "is_gentle"),
    [
        (200, (0.3, 1.5), True),
        (200, (0.3,), True),
        (200, (0.3, 5), False),
        (200, (5,), False),
        (200, (), False),
        (100, (0.3, 1.5), False),
    ],
)
def test_a_peak_of_many_topics_is_gentle_if_the_next_counts_are_close(
    truth, num_topics, falls, is_gentle
):
    own = dataclasses.replace(truth, alpha=np.ones(num_topics))
    points = [path.Point(-fall * path.STEEP, 0, own) for fall in (0, *falls)]
    assert path._is_gentle(points) == is_gentle


@pytest.mark.parametrize(
    ("gain", "num_tokens", "count"), [(0.2, 10**6, 200), (0.25, 40_000, 100), (-0.1, 10**6, 32)]
)
def test_a_gain_pays_for_topics(gain, num_tokens, count):
    assert path.topics_paid_for(gain, num_tokens) == pytest.approx(count)


@pytest.mark.parametrize(
    ("before", "now", "gain", "has_risen"),
    [
        (100, 200, 0.003, True),
        (200, 205, 0.003, False),
        (200, 205, 0.03, True),
        (8, 9, 0.003, True),
    ],
)
def test_a_doubling_that_is_mostly_undone_must_gain_much(truth, before, now, gain, has_risen):
    below, point = (
        path.Point(score, 0.001, dataclasses.replace(truth, alpha=np.ones(count)))
        for score, count in ((0, before), (gain, now))
    )
    assert path._has_risen(below, point) == has_risen


@pytest.mark.long
def test_a_text_with_more_topics_than_it_pays_for_gets_those_that_it_does(monkeypatch):
    corpus = make_planted(60, 1500, 600, 40, **NARROW, random_state=0).corpus
    monkeypatch.setattr(path, "topics_paid_for", lambda *_: 40)
    counts = [search(Text.of(corpus.counts), 16, detail=one).num_topics for one in (0.5, 1, 3)]
    assert counts[:2] == [20, 40]
    assert 60 <= counts[2] <= 2 * path.WEAK_TOPICS


@pytest.mark.parametrize(("detail", "count"), [(0.5, 3), (2, 12)])
def test_detail_scales_a_small_count(truth, detail, count):
    assert search(truth.text, 16, detail=detail).num_topics == count


@pytest.mark.long
@pytest.mark.parametrize("backend", SWEEPERS)
def test_planted_topics_are_found_in_documents_that_repeat_their_words(backend):
    corpus = make_planted(8, 400, 400, 60, **NARROW, burstiness=0.8, random_state=0).corpus
    text = Text.of(corpus.counts)
    found = search(text, 16, sweeper=SWEEPERS[backend](text))
    assert found.num_topics == 8
    assert found.burstiness == pytest.approx(0.8, rel=0.1)


def test_without_repeats_in_the_model_they_are_taken_for_topics():
    corpus = make_planted(8, 400, 400, 60, **NARROW, burstiness=0.8, random_state=0).corpus
    assert search(Text.of(corpus.counts), 16, tuned=frozenset({"eta"})).num_topics > 16


def test_words_that_every_topic_shares_get_a_larger_eta():
    random, eta = np.random.default_rng(0), np.repeat([0.5, 0.02], [20, 280])
    counts = np.array([random.multinomial(400, theta) for theta in random.dirichlet(eta, 200)])
    text = Text.of(sparse.csr_array(counts))
    state = Partition(text, text.docs(), np.ones(200), 0.05)
    for _ in range(5):
        state = state.tuned(None, {"eta"})
    assert state.eta[:20].mean() == pytest.approx(0.5, rel=0.25)
    assert state.eta[20:].mean() == pytest.approx(0.02, rel=0.25)


@pytest.mark.parametrize("wanted", [1, 2, NUM_TOPICS, 15])
@pytest.mark.parametrize("start", [1, 40])
def test_a_given_count_is_reached(truth, start, wanted):
    found = search(truth.text, start, wanted)
    assert found.num_topics == wanted
    assert (adjusted_rand_score(truth.topics, found.topics) > 0.85) == (wanted == NUM_TOPICS)


def test_a_start_with_few_topics_finds_the_subjects_from_any_seed():
    corpus, short = planted.corpus(), {"num_start_sweeps": 20, "num_warmup": 0, "num_samples": 1}
    for seed in range(20):
        model = LDA(3, eta=ETA, random_state=seed, progress=False, **short).fit(corpus)
        labels = model.doc_topics_.argmax(axis=1)
        assert adjusted_rand_score(planted.SUBJECT_OF_DOCUMENT, labels) > 0.95


def test_limits_and_given_values_hold(truth):
    found = search(truth.text, 1, most_topics=3, burstiness=0.2, tuned=frozenset())
    assert (found.num_topics, found.eta, found.burstiness) == (3, 0.5, 0.2)
    assert 1 < search(truth.text, 1, detail=0.5).num_topics < NUM_TOPICS


def test_shuffled_words_have_one_topic(truth):
    words = np.random.default_rng(0).permutation(truth.text.words)
    assert search(in_order(words, words, 40, 300)[0], 8).num_topics == 1


@pytest.mark.parametrize("flattened", ["docs", "words"])
def test_one_document_or_one_word_has_one_topic(truth, flattened):
    words = truth.text.words * (flattened != "words")
    text, _ = in_order(words, words, len(words) if flattened == "docs" else 40, 300)
    assert search(text, 4).num_topics == 1


def test_extreme_settings_give_moderate_priors(truth):
    config = Priors(a0=1e-6, c0=1e6, rate=1e6)
    tuned = starts.priors_for([truth], config, frozenset({"b0", "mass"}))
    assert tuned.b0 == pytest.approx(starts.B0_WIDENING * ALPHA / np.mean(truth.doc_counts > 0))
    assert tuned.mass == pytest.approx(NUM_TOPICS)


@pytest.mark.parametrize(("eta", "widened"), [(0.05, 0.1), (5, 5 + 0.08 * 16_000 / 6 / 300)])
def test_eta_is_widened_less_where_it_is_large_beside_the_topics(truth, eta, widened):
    tuned = starts.priors_for([dataclasses.replace(truth, eta=eta)], Priors(), frozenset({"eta"}))
    np.testing.assert_allclose(tuned.eta, np.full(300, widened))
    assert (tuned.b0, tuned.c0) == (Priors().b0, 1)


def test_a_split_parts_two_topics_that_were_joined(truth):
    joined = truth.reassigned(np.maximum(truth.topics, 1), truth.alpha)
    parted = split(joined, 1, np.random.default_rng(0))
    inside = truth.topics <= 1
    assert parted.num_topics == NUM_TOPICS
    assert adjusted_rand_score(truth.topics[inside], parted.topics[inside]) > 0.4


def test_a_merge_joins_a_duplicate_and_nothing_else(truth):
    coin = np.random.default_rng(0).random(len(truth.topics)) < 0.5
    topics = np.where((truth.topics == 2) & coin, NUM_TOPICS, truth.topics)
    doubled = truth.reassigned(topics, np.full(NUM_TOPICS + 1, ALPHA))
    np.testing.assert_array_equal(merge(doubled, 0.4).topics, truth.topics)
    assert merge(truth, 0.4, at_least=2).num_topics == NUM_TOPICS - 2


def fit(state):
    """Each topic's weight for each token, given all the other tokens."""
    own = np.arange(state.num_topics)[:, None] == state.topics
    in_doc = state.doc_counts[:, state.text.docs()] - own + state.alpha[:, None]
    of_word = (state.word_counts + state.etas)[:, state.text.words] - own
    return in_doc * of_word / (state.sizes[:, None] - own + state.etas.sum())


@pytest.mark.parametrize("backend", SWEEPERS)
def test_sweeps_give_the_probability_of_each_word_given_the_rest(truth, backend):
    state, random, gaps = truth.without_counts(), np.random.default_rng(0), []
    sweeper = SWEEPERS[backend](truth.text)
    for _ in range(100):
        state, found = sweep(sweeper, state, 1, random)
        gaps.append(
            np.log(found.probabilities / fit(state).sum(axis=0) * (39 + state.alpha.sum())).mean()
        )
    # The normaliser alone would make a gap of 0.025.
    assert abs(np.mean(gaps)) < 0.002


def test_repeats_have_no_part_in_a_merge_a_split_or_the_complexity(truth):
    text, eta = truth.text, np.geomspace(0.01, 0.3, 300)
    is_repeat = np.append(False, (np.diff(text.words) == 0) & (np.diff(text.docs()) == 0))
    bursty = Partition(text, np.where(is_repeat, -1, truth.topics), truth.alpha, eta, 0.5)
    mentions = Text(text.words[~is_repeat], np.bincount(text.docs()[~is_repeat]), 300)
    plain = Partition(mentions, truth.topics[~is_repeat], truth.alpha, eta)
    assert bursty.complexity() == pytest.approx(plain.complexity())
    pairs = np.array([(0, 2), (1, 5)])
    np.testing.assert_allclose(*(_merge_gains(one, pairs, 0.4) for one in (bursty, plain)))
    for move in (lambda one: split(one, 2, np.random.default_rng(0)), lambda one: merge(one, 0, 2)):
        topics = move(bursty).topics
        np.testing.assert_array_equal(topics[~is_repeat], move(plain).topics)
        assert (topics[is_repeat] == -1).all()


@pytest.mark.parametrize("num_threads", [1, 2])
def test_a_merge_gains_its_change_in_fit_and_complexity(truth, num_threads, monkeypatch):
    monkeypatch.setattr("jaxnrt.native.cells.TOKENS_FOR_A_THREAD", 1)
    truth = dataclasses.replace(
        truth, eta=np.geomspace(0.01, 0.3, 300), threads=Threads(num_threads)
    )
    alpha = np.array([0, 2 * ALPHA, *truth.alpha[2:]])
    joined, inside = truth.reassigned(np.maximum(truth.topics, 1), alpha), truth.topics <= 1
    change = np.log(fit(joined)[0] / fit(truth)[:2].sum(axis=0))[inside].sum()
    expected = change - 0.4 * (joined.complexity() - truth.complexity())
    assert _merge_gains(truth, np.array([(0, 2), (0, 1), (1, 5)]), 0.4)[1] == pytest.approx(
        expected
    )


def test_complexity_is_the_gap_between_two_predictions(truth):
    docs, words, topics = (
        part[:200] for part in (truth.text.docs(), truth.text.words, truth.topics)
    )
    small = dataclasses.replace(truth, text=Text(words, np.full(5, 40), 300)).reassigned(
        topics, truth.alpha
    )

    def log_chance(token, given):
        same_doc, same_word, same_topic = (
            given & (part == part[token]) for part in (docs, words, topics)
        )
        of_topic = ((same_doc & same_topic).sum() + ALPHA) / (same_doc.sum() + small.alpha.sum())
        of_word = ((same_word & same_topic).sum() + ETA) / (same_topic.sum() + 300 * ETA)
        return np.log(of_topic * of_word)

    order = np.arange(200)
    gap = sum(log_chance(t, order != t) - log_chance(t, order < t) for t in order)
    assert small.complexity() == pytest.approx(gap)
