"""`samplers.run`: its options and refusals. test_exact_posterior.py checks its draws."""

from dataclasses import replace
from operator import itemgetter

import chex
import jax
import numpy as np
import pytest

from jaxnrt import Corpus, samplers
from jaxnrt.samplers import Config, chunks, lda, prepare, read_state, rtm, run
from tests import planted
from tests.samplers.exact_cases import COUNTS, LINKS
from tests.samplers.many_chains import note_resizes, record

pytestmark = pytest.mark.usefixtures("_quick_compiling")
KEY, CONFIG = jax.random.key(0), Config(capacity=32, initial_topics=4, eta=0.5)


@pytest.fixture(scope="module")
def data():
    return prepare(planted.corpus())


@pytest.mark.long
def test_thinning_and_warm_up_choose_among_the_same_sweeps_through_a_growth(data, monkeypatch):
    resizes = note_resizes(monkeypatch)
    config, options = replace(CONFIG, capacity=14), {"num_chains": 3, "record": record}
    states, every = run(KEY, data, config, 61, **options)
    assert 0 < resizes[0][2] < 3
    assert resizes[0][0] == 14 < states.capacity
    assert every["token_topics"].shape == (3, 61, 432)
    last = jax.vmap(record, (0, None, None))(states, data, config)
    np.testing.assert_array_equal(every["token_topics"][:, -1], last["token_topics"])
    np.testing.assert_allclose(every["joint"][:, -1], last["joint"], rtol=1e-5)
    assert len(np.unique(every["joint"][:, -1])) == 3
    for num_warmup, thinning, count in [(0, 1, 1), (33, 7, 4), (1, 30, 2)]:
        _, some = run(KEY, data, config, count, num_warmup=num_warmup, thinning=thinning, **options)
        kept = num_warmup - 1 + thinning * np.arange(1, count + 1)
        np.testing.assert_equal(some, {name: table[:, kept] for name, table in every.items()})


@pytest.mark.long
def test_a_paused_chain_finishes_its_own_sweep_while_the_others_wait(data, monkeypatch):
    """Drawing it afresh would bias the count, by too little for the exact cases to show."""
    stops = []

    def noting(key, states, *rest):
        stops.append(jax.tree.map(np.array, states))
        return samplers.resize(key, states, *rest)

    monkeypatch.setattr("jaxnrt.samplers.runner.resize", noting)
    states, _ = run(KEY, data, replace(CONFIG, capacity=14), 1, num_chains=3, record=record)
    (stop,) = stops
    assert 0 < stop.slices.paused.sum() < 3
    np.testing.assert_array_equal(states.slices.num_proposals, stop.slices.num_proposals)
    np.testing.assert_array_equal(states.slots.beta[..., :14], stop.slots.beta)
    has_moved = (states.token_topics != stop.token_topics).any(axis=(1, 2))
    np.testing.assert_array_equal(has_moved, stop.slices.paused)


@pytest.mark.long
def test_chains_start_apart_and_go_on_from_their_states(data, monkeypatch):
    resizes = note_resizes(monkeypatch)
    states, first = run(KEY, data, CONFIG, 1, starts=[1, 8, 60])
    counts = first["active_topics"][:, 0]
    assert counts[0] < 4 < counts[1] < 12 < 50 < counts[2]
    assert states.capacity == 96
    before = jax.tree.map(np.array, states)
    monkeypatch.setattr(chunks, "WORTH_SHRINKING", 0)
    later, second = run(jax.random.key(1), data, CONFIG, 300, starts=states)
    assert second["active_topics"][2, 0] > 45
    assert resizes == [(96, later.capacity, 0)]
    assert later.capacity <= 48
    chex.assert_trees_all_equal(states, before)
    np.testing.assert_equal(run(jax.random.key(1), data, CONFIG, 300, starts=before)[1], second)


@pytest.mark.long
def test_one_chain_on_two_devices_grows_its_buffer():
    data, config = prepare(planted.corpus(), devices=2), replace(CONFIG, capacity=4)
    states, _ = run(KEY, data, config, 1, record=record)
    states, draws = run(KEY, data, config, 20, record=record, starts=states)
    assert states.capacity > 4
    assert np.isfinite(draws["joint"]).all()
    last = read_state(states, data)["token_topics"]
    np.testing.assert_array_equal(draws["token_topics"][:, -1], last)


@pytest.mark.long
@pytest.mark.parametrize("sampler", [lda, rtm], ids=["lda", "rtm"])
def test_the_companion_models(data, sampler):
    links = {"link_weights": np.ones(3), "intercept": -1.0} if sampler is rtm else {}
    config = sampler.Config(alpha=np.full(3, 0.1), **links)
    states, first = run(KEY, data, config, 30, num_chains=2, sampler=sampler)
    _, second = run(jax.random.key(1), data, config, 1, sampler=sampler, starts=states)
    assert (second["log_likelihood"][:, 0] > first["log_likelihood"][:, 0] + 0.2).all()


def blank_states(data, sampler="slice", config=CONFIG):
    like = jax.eval_shape(getattr(samplers, sampler).init, KEY, data, config)
    return jax.tree.map(lambda table: np.zeros((2, *table.shape), table.dtype), like)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_steps": 0}, "num_steps must be a whole number"),
        ({"num_chains": 2.0}, "num_chains must be a whole number"),
        ({"num_warmup": -1}, "num_warmup must be"),
        ({"thinning": 0}, "thinning must be"),
        ({"sampler": "gibbs"}, "sampler must be 'slice' or"),
        ({"sampler": samplers.ctm}, "sampler must be"),
        ({"sampler": "lda"}, r"needs a samplers\.lda\.Config"),
        ({"data": planted.corpus()}, r"samplers\.prepare; it is a Corpus"),
        ({"config": Config(eta=0.0)}, "eta must be"),
        ({"record": "pi"}, "record must be a function"),
        ({"starts": 4}, "for each chain"),
        ({"starts": []}, "for each chain"),
        ({"starts": [2, 0]}, "from 1"),
        ({"starts": [2.5]}, "whole number"),
        ({"starts": [2, 3], "num_chains": 4}, "num_chains is 4, but there are 2 starts"),
        ({"starts": [33], "sampler": "truncated"}, r"33 topics exceeds config\.capacity"),
        ({"starts": [9], "config": Config(ceiling=8)}, r"9 topics exceeds config\.ceiling"),
        ({"starts": [2], "sampler": "lda", "config": lda.Config(alpha=[1.0])}, "must be states"),
    ],
)
def test_bad_arguments_are_named(data, change, message, refused):
    with refused(message):
        run(**{"key": KEY, "data": data, "config": CONFIG, "num_steps": 1} | change)


def test_states_that_do_not_suit_are_refused(data, refused):
    states, other_corpus = blank_states(data), prepare(Corpus(COUNTS["A"], LINKS))
    for given, change, message in [
        (data, {"sampler": "truncated"}, "not states of the truncated sampler"),
        (data, {"starts": jax.tree.map(itemgetter(0), states)}, "one leading axis"),
        (data, {"num_chains": 3}, "2 starts"),
        (other_corpus, {}, "another corpus"),
    ]:
        with refused(message):
            run(KEY, given, CONFIG, 1, **{"starts": states} | change)


def test_a_record_with_an_entry_for_each_slot_is_refused(data, refused):
    def weights(state, data, config):
        return {"pi": read_state(state, data)["pi"]}

    with refused(r"\['pi'\] depends on the number of slots"):
        run(KEY, data, CONFIG, 1, starts=blank_states(data), record=weights)


def test_it_is_refused_under_jit(data):
    with pytest.raises(ValueError, match="outside jit"):
        jax.eval_shape(lambda key: run(key, data, CONFIG, 1), KEY)
