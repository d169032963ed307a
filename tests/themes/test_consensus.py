"""Themes pool the chains, and their stability says what another fit would find."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from jaxnrt import NRT, Corpus
from jaxnrt.fitting.plan import count_chains, plan
from tests.report import by_hand
from tests.themes import field
from tests.themes.field import FIELD, SUBJECTS

CLASSES = np.arange(300) % 6


def noisy_fit(seed, num_chains, signal):
    """The words tell nothing, and each chain sees the classes through noise of its own."""
    rng = np.random.default_rng(seed)
    shown = (
        rng.gamma(0.3, size=(300, 12)) + signal * np.eye(12)[CLASSES] for _ in range(num_chains)
    )
    chains = [
        (np.full((12, 2), 0.5), own / own.sum(axis=1, keepdims=True), np.full(12, 1 / 12))
        for own in shown
    ]
    return by_hand.adopt(Corpus(np.full((300, 2), 9)), chains).themes(6)


def test_pooled_chains_find_what_each_alone_half_sees():
    alone, pooled = ([noisy_fit(seed, size, 1) for seed in (0, 1)] for size in (1, 6))
    assert max(ari(CLASSES, themes.labels) for themes in alone) < 0.6
    assert min(ari(CLASSES, themes.labels) for themes in pooled) > 0.9


def test_chains_that_share_nothing_give_no_stable_theme():
    assert noisy_fit(0, 4, 0).table.stability.max() < 0.5
    assert noisy_fit(0, 4, 5).table.stability.min() > 0.95


def test_auto_pools_the_chains_that_a_small_corpus_affords():
    sizes = 30, 45_000, 60_000, 90_000, 200_000, 200_001
    assert [count_chains({"num_chains": "auto"}, size) for size in sizes] == [8, 8, 6, 4, 2, 1]
    assert count_chains({"num_chains": 3}, 30) == 3
    assert count_chains({"num_chains": "auto", "dispersed": True}, 10**7) == 4
    assert count_chains({"num_chains": "auto", "dispersed": [1, 5, 9]}, 10**7) == 3


def test_on_a_large_corpus_auto_is_one_usual_chain():
    large = Corpus(np.full((100, 100), 21))
    auto, one = (plan(NRT(num_chains=n).get_params(), large, "native") for n in ("auto", 1))
    assert auto == one


def test_new_texts_get_their_subjects_themes_after_any_edit():
    themes, new = field.model().themes(), field.invent(seed=1)
    of_subject = np.array(field.themes_of_subjects(themes.labels))
    found = themes.transform(new.texts)
    assert found.argmax(axis=1).tolist() == of_subject[new.subjects].tolist()
    np.testing.assert_allclose(found.sum(axis=1), 1)
    merged = themes.merge(0, 2).transform(new.texts)
    np.testing.assert_allclose(merged[:, 0], found[:, 0] + found[:, 2], atol=1e-6)
    assert not merged[:, 2].any()


def test_a_new_text_without_known_words_goes_by_its_links_or_gets_the_shares(refused):
    themes, on_music = field.model().themes(), int(np.flatnonzero(FIELD.subjects == 1)[0])
    found = themes.transform(["zebra", "zebra"], linked_to=[[f"p{on_music}"], []])
    assert found[0].argmax() == themes.labels[on_music]
    assert found[1] == pytest.approx(themes.table.share.tolist())
    with refused("list"):
        themes.transform(SUBJECTS[0][0])
