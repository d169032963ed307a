"""The slice sampler pauses for a larger buffer, and goes on as if it had never lacked one."""

import chex
import jax
import numpy as np
import pytest

from jaxnrt import samplers
from jaxnrt.samplers import read_state
from jaxnrt.samplers.data import check_capacity
from tests.samplers.consistency import assert_consistent
from tests.samplers.exact_cases import COUNTS
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest, mean_z
from tests.samplers.many_chains import CAPACITY, Chains, exact_table_z, select

pytestmark = pytest.mark.long

SMALL, LARGE = 8, CAPACITY["slice"]


@pytest.fixture
def chains():
    return Chains("slice", "B")


@pytest.fixture
def large(chains):
    return chains.step(chains.init())[0]


@pytest.fixture
def cramped(chains, large):
    """A step in a buffer that is too small for about nine chains in ten."""
    state, info = jax.device_get(chains.step(chains.resize(large, SMALL)))
    assert min(info.paused.sum(), (~info.paused).sum()) > 20
    return state, info


def only(chosen, tree):
    return jax.tree.map(lambda table: np.asarray(table)[chosen], tree)


def test_pausing_in_every_other_sweep_leaves_the_posterior_exact(chains):
    pauses = []

    def sweep(state):
        state, info = chains.step(chains.resize(state, SMALL))
        pauses.append(info.paused)
        grown = chains.resize(state, LARGE)
        return select(info.paused, chains.step(grown), (grown, info))

    assert largest(exact_table_z(chains, 180, sweep)) < Z_LIMIT
    assert np.mean(pauses) > 0.3


def test_a_chain_pauses_when_its_topics_and_proposals_exceed_the_buffer(cramped):
    state, info = cramped
    np.testing.assert_array_equal(info.paused, info.needed_capacity > SMALL)
    needed = info.active_topics + state.slices.num_proposals
    np.testing.assert_array_equal(needed[info.paused], info.needed_capacity[info.paused])


def test_paused_chains_stand_still_while_the_others_go_on(chains, cramped):
    paused = cramped[1].paused
    later = chains.step(cramped[0])
    chex.assert_trees_all_equal(only(paused, later), only(paused, cramped))
    assert (later[0].slots.beta != cramped[0].slots.beta).any(axis=(1, 2))[~paused].all()


def test_a_resized_chain_finishes_the_same_sweep(chains, cramped):
    grown = chains.resize(cramped[0], LARGE)
    stopped, stopped_info = only(cramped[1].paused, (grown, cramped[1]))
    finished, info = only(cramped[1].paused, chains.step(grown))
    assert not info.paused.any()
    assert not finished.slices.paused.any()
    np.testing.assert_array_equal(info.needed_capacity, stopped_info.needed_capacity)
    for name in ("reaches", "num_proposals"):
        np.testing.assert_array_equal(getattr(finished.slices, name), getattr(stopped.slices, name))
    for name in ("theta", "r", "beta"):
        np.testing.assert_array_equal(getattr(finished.slots, name), getattr(stopped.slots, name))
    used = stopped.slots.sizes > 0
    np.testing.assert_array_equal(finished.slots.pi[used], stopped.slots.pi[used])
    assert (finished.token_topics != stopped.token_topics).any()
    assert_consistent(finished, chains.data, COUNTS["B"])


def test_growing_keeps_the_old_slots_and_adds_empty_ones_from_the_prior(chains, cramped):
    state, _ = cramped
    grown = jax.device_get(chains.resize(state, LARGE))
    old = jax.tree.map(lambda table: table[..., :SMALL], grown.slots)
    new = jax.tree.map(lambda table: table[..., SMALL:], grown.slots)
    chex.assert_trees_all_equal(grown._replace(slots=old), state)
    assert not new.pi.any()
    assert not new.sizes.any()
    assert largest(mean_z(new.beta.ravel(), chains.config.b0)) < Z_LIMIT
    eta = chains.config.eta
    assert largest(mean_z(new.theta[:, 0].ravel() ** 2, (eta + 1) / (9 * eta + 3))) < Z_LIMIT


def test_shrinking_leaves_every_token_with_its_topic(chains, large):
    small = chains.resize(large, SMALL)
    assert small.capacity == SMALL
    assert_consistent(small, chains.data, COUNTS["B"])

    def topics_of_tokens(state):
        values = read_state(state, chains.data)
        own = np.arange(len(values["pi"]))[:, None], values["token_topics"]
        return values["pi"][own], values["theta"][own], values["beta"].swapaxes(1, 2)[own]

    chex.assert_trees_all_equal(topics_of_tokens(small), topics_of_tokens(large))


def test_shrinking_keeps_free_slots_whatever_their_weight(chains, large):
    def share_with_weight(state):
        free, pi = np.asarray(state.slots.sizes) == 0, np.asarray(state.slots.pi)
        return (free & (pi > 0)).sum(axis=1) / free.sum(axis=1)

    change = share_with_weight(chains.resize(large, SMALL)) - share_with_weight(large)
    assert largest(mean_z(change, 0)) < Z_LIMIT


def test_one_chain_is_resized_like_many(chains, large):
    small = chains.resize(only(0, large), SMALL)
    assert small.slots.pi.shape == (SMALL,)
    assert_consistent(small, chains.data, COUNTS["B"])


@pytest.mark.parametrize(
    ("capacity", "message"), [(1, "too small"), (0, "whole number"), (8.0, "whole number")]
)
def test_a_capacity_that_cannot_hold_the_chain_is_refused(chains, large, capacity, message):
    with pytest.raises(ValueError, match=message):
        chains.resize(large, capacity)


def test_a_capacity_that_int32_cannot_index_is_refused(chains):
    with pytest.raises(ValueError, match="use fewer topics"):
        check_capacity(chains.data, 2**29)


def test_spare_slots_are_seldom_exceeded(chains, large):
    spare = samplers.slice.spare_slots(chains.data, chains.config)
    assert np.mean(large.slices.num_proposals > spare) < 0.02
