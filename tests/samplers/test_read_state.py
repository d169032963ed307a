"""`read_state` gives the same values inside a program as outside."""

import chex
import jax
import numpy as np
import pytest

from jaxnrt import Corpus, samplers
from jaxnrt.samplers import Config, prepare, read_state
from jaxnrt.samplers.data import prepare_on
from jaxnrt.samplers.kernels.xla import Grid
from jaxnrt.samplers.state import place_chains

pytestmark = pytest.mark.usefixtures("_quick_compiling")

# With an empty document, and tokens that do not fill their layout.
COUNTS = np.random.default_rng(0).poisson(1.2, (9, 7)) * (np.arange(9) != 4)[:, None]
CORPUS = Corpus(COUNTS, [(2, doc) for doc in range(3, 8)])


def two_states(data, field):
    """Arrays of the right shapes and any values, so that no sampler is compiled."""
    random, config = np.random.default_rng(0), Config(capacity=3, initial_topics=3, field=field)
    like = jax.eval_shape(samplers.truncated.init, jax.random.key(0), data, config)
    states = jax.tree.map(lambda one: random.integers(9, size=(2, *one.shape)), like)
    return place_chains(jax.tree.map(lambda a, b: a.astype(b.dtype), states, like), data)


@pytest.mark.parametrize(("devices", "field"), [(1, "binary"), (3, "beta")])
def test_under_jit_vmap_and_scan(devices, field):
    data = prepare(CORPUS, devices=devices)
    states = two_states(data, field)
    expected = read_state(states, data)
    assert expected["token_topics"].shape == (2, COUNTS.sum()) != (2, data.tokens.docs.size)
    for table in expected.values():
        assert isinstance(table, np.ndarray)
        assert table.flags.writeable

    @jax.jit
    def in_every_way(given, own):
        return (
            read_state(given, own),
            read_state(given, data),
            read_state(states, own),
            read_state(states, data),
            jax.vmap(read_state, (0, None))(given, own),
            jax.lax.scan(lambda _, state: (None, read_state(state, own)), None, given)[1],
        )

    for found in in_every_way(states, data):
        chex.assert_trees_all_equal_shapes_and_dtypes(found, expected)
        chex.assert_trees_all_close(jax.device_get(found), expected, rtol=1e-6)


def test_a_layout_of_rounded_shapes_is_read_only_outside():
    data = prepare_on(None, CORPUS, Grid.shared(CORPUS.num_tokens, 1, wide=False))
    states = two_states(data, "binary")
    assert read_state(states, data)["theta"].shape == (2, 3, 7)
    with pytest.raises(ValueError, match=r"samplers\.prepare"):
        jax.eval_shape(read_state, states, data)
