"""The search for the number of topics, and its moves."""

import dataclasses
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from jaxnrt import LDA
from jaxnrt.fitting import samples, starts
from jaxnrt.fitting import search as path
from jaxnrt.fitting.backends.jax.backend import FrozenSweeper
from jaxnrt.fitting.partition import CollapsedSweeper, Partition, _merge_gains, merge, split
from jaxnrt.native.cells import Text
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.priors import Priors
from tests import planted

NUM_TOPICS, ALPHA, ETA = 6, 0.1, 0.05
SWEEPERS = {"native": lambda text: CollapsedSweeper(), "jax": partial(FrozenSweeper, wide=False)}


def in_order(words, topics, length, num_words):
    """A text of equally long documents, with the topics in its own order of the tokens."""
    order = np.lexsort((words, np.arange(len(words)) // length))
    lengths = np.full(len(words) // length, length)
    return Text(words[order].astype(np.int32), lengths, num_words), topics[order]


def counts_of(text):
    return sparse.csr_array((np.ones(len(text.words), int), (text.docs(), text.words)))


@pytest.fixture(scope="module")
def truth():
    random = np.random.default_rng(0)
    mixes = random.dirichlet(np.full(NUM_TOPICS, ALPHA), 400)
    thetas = random.dirichlet(np.full(300, ETA), NUM_TOPICS)
    topics = np.concatenate([random.choice(NUM_TOPICS, 40, p=mix) for mix in mixes])
    words = np.array([random.choice(300, p=thetas[topic]) for topic in topics])
    return Partition(*in_order(words, topics, 40, 300), np.full(NUM_TOPICS, ALPHA), ETA)


def search(text, start, wanted=None, **changes):
    settings = {"most_topics": 1000, "detail": 1, "eta": 0.5, "tune_eta": True} | changes
    return path.Search(np.random.default_rng(0), **settings).run(text, start, wanted)


@pytest.mark.parametrize("backend", SWEEPERS)
@pytest.mark.parametrize("start", [1, 4 * NUM_TOPICS])
def test_the_planted_topics_and_priors_are_found(truth, start, backend):
    found = search(truth.text, start, sweeper=SWEEPERS[backend](truth.text))
    assert found.num_topics == NUM_TOPICS
    assert adjusted_rand_score(truth.topics, found.topics) > 0.85
    assert found.eta == pytest.approx(ETA, rel=0.25)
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
    assert swept[0] < 0.6 * len(truth.topics)
    assert swept[-1] == len(truth.topics)


def test_limits_hold_on_a_long_text(truth, swept):
    assert search(truth.text, 1, most_topics=3).num_topics == 3
    assert search(truth.text, 1, most_topics=1).num_topics == 1
    assert 1 < search(truth.text, 1, detail=0.01).num_topics < NUM_TOPICS


@pytest.mark.parametrize(
    ("falls", "is_flat"),
    [
        ((0.3, 0, 0.3, 1.5), True),
        ((1.1, 0, 0.3), False),
        ((0.3, 0, 5), False),
        ((0.3, 0, 0.3, 5), False),
        ((0.3, 0), False),
    ],
)
def test_a_peak_is_flat_if_its_neighbours_are_close(truth, falls, is_flat):
    own = path.Search(np.random.default_rng(0), 1000, 1, ETA, True)
    wide = dataclasses.replace(truth, alpha=np.ones(100))
    stops = [path.Point(-fall * own._step_penalty(wide), 0, wide) for fall in falls]
    assert own._is_flat(stops, 1) == is_flat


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
    found = search(truth.text, 1, most_topics=3, tune_eta=False)
    assert (found.num_topics, found.eta) == (3, 0.5)
    assert 1 < search(truth.text, 1, detail=0.01).num_topics < NUM_TOPICS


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
    tuned = starts.priors_for([truth], config, frozenset({"b0", "mass"}), counts_of(truth.text))
    assert tuned.b0 == pytest.approx(2 * ALPHA / np.mean(truth.doc_counts > 0))
    assert tuned.mass == pytest.approx(NUM_TOPICS)


@pytest.mark.parametrize(("num_distinct", "widening"), [(40, 1), (37, 1.5), (20, 2)])
def test_repeated_words_widen_the_priors(truth, num_distinct, widening):
    text, _ = in_order(np.tile(np.arange(40) % num_distinct, 400), truth.topics, 40, 300)
    tuned = starts.priors_for([truth], Priors(), frozenset({"eta"}), counts_of(text))
    assert (tuned.eta, tuned.b0) == pytest.approx((widening * ETA, Priors().b0))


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
    np.testing.assert_array_equal(merge(doubled, 0.4, 0).topics, truth.topics)
    assert merge(truth, 0.4, 0, at_least=2).num_topics == NUM_TOPICS - 2


def fit(state):
    """Each topic's weight for each token, given all the other tokens."""
    own = np.arange(state.num_topics)[:, None] == state.topics
    in_doc = state.doc_counts[:, state.text.docs()] - own + state.alpha[:, None]
    of_word = state.word_counts[:, state.text.words] - own + ETA
    return in_doc * of_word / (state.sizes[:, None] - own + 300 * ETA)


@pytest.mark.parametrize("backend", SWEEPERS)
def test_sweeps_give_the_chance_of_each_word_given_the_rest(truth, backend):
    state, random, gaps = truth.without_counts(), np.random.default_rng(0), []
    sweeper = SWEEPERS[backend](truth.text)
    for _ in range(100):
        state, (found,) = sweeper.sweep(state, 1, random, lambda: None)
        gaps.append(found - np.log(fit(state).sum(axis=0) / (39 + state.alpha.sum())).mean())
    # The normaliser alone would make a gap of 0.025.
    assert abs(np.mean(gaps)) < 0.002


@pytest.mark.parametrize("num_threads", [1, 2])
def test_a_merge_gains_its_change_in_fit_and_complexity(truth, num_threads, monkeypatch):
    monkeypatch.setattr("jaxnrt.native.cells.TOKENS_FOR_A_THREAD", 1)
    truth = dataclasses.replace(truth, threads=Threads(num_threads))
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
