"""The generator and its transforms, against independent implementations."""

import jax
import numpy as np
from jax.extend.random import threefry_2x32
from scipy import special

from jaxnrt.kernels import bits

KEY = jax.random.key(2**31 - 5)
# Every value that a uniform can take.
ALL_WORDS = np.arange(2**23, dtype=np.uint32) << 9


def test_the_words_are_threefry_of_each_cells_number():
    key = jax.random.fold_in(KEY, 1)
    counters = np.stack([np.arange(600), np.zeros(600)]).astype(np.uint32)
    expected = threefry_2x32(jax.random.key_data(key), counters)
    np.testing.assert_array_equal(bits.random_words(key, (20, 30)), expected.reshape(2, 20, 30))


def test_uniforms_are_the_middles_of_equal_steps():
    middles = (np.arange(2**23) + 0.5) / 2**23
    for low_bits in (0, 511):
        np.testing.assert_array_equal(jax.jit(bits.as_uniform)(ALL_WORDS | low_bits), middles)


def test_every_normal_is_the_quantile_of_its_uniform():
    quantiles = special.ndtri((np.arange(2**23) + 0.5) / 2**23)
    np.testing.assert_allclose(jax.jit(bits.as_normal)(ALL_WORDS), quantiles, rtol=1e-6)
