"""The generator and its transforms, against independent implementations."""

import jax
import numpy as np
from jax.extend.random import threefry_2x32
from scipy import special

from jaxnrt.samplers.kernels import draws
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest, mean_z

KEY = jax.random.key(2**31 - 5)
# Every value that a uniform can take.
ALL_WORDS = np.arange(2**23, dtype=np.uint32) << 9


def test_the_words_are_threefry_of_each_cells_number():
    key = jax.random.fold_in(KEY, 1)
    counters = np.stack([np.arange(600), np.zeros(600)]).astype(np.uint32)
    expected = threefry_2x32(jax.random.key_data(key), counters)
    np.testing.assert_array_equal(draws.random_words(key, (20, 30)), expected.reshape(2, 20, 30))


def test_uniforms_are_the_middles_of_equal_steps():
    middles = (np.arange(2**23) + 0.5) / 2**23
    for low_bits in (0, 511):
        np.testing.assert_array_equal(jax.jit(draws.as_uniform)(ALL_WORDS | low_bits), middles)


def test_every_normal_is_the_quantile_of_its_uniform():
    quantiles = special.ndtri((np.arange(2**23) + 0.5) / 2**23)
    np.testing.assert_allclose(jax.jit(draws.as_normal)(ALL_WORDS), quantiles, rtol=1e-6)


def test_subkeys_are_all_different_and_their_words_unrelated():
    """In a tree wider and deeper than a sweep's, from the key that is most like the steps."""
    level, keys = draws.as_key(np.uint32([[0, 0]])), []
    for width in (6, 6, 6, 400):
        numbers = np.arange(width)
        children = jax.vmap(jax.vmap(draws.subkey, (None, 0)), (0, None))
        level = children(level, numbers).ravel()
        keys.append(jax.random.key_data(level))
    assert len(np.unique(np.vstack(keys), axis=0)) == sum(map(len, keys))
    uniforms = draws.as_uniform(jax.vmap(lambda key: draws.random_words(key, (4,))[0])(level))
    centred = np.asarray(uniforms, np.float64) - 0.5
    for shift in (-1, 0, 1):  # the steps of neighbouring keys and of neighbouring cells are alike
        assert largest(mean_z(centred[1:] * np.roll(centred[:-1], shift, axis=1), 0)) < Z_LIMIT
