"""Settings and inputs that the samplers refuse, before they compile anything."""

import jax
import numpy as np
import pytest

from jaxnrt import samplers
from jaxnrt.corpus import Corpus
from jaxnrt.samplers import Config, prepare

KEY = jax.random.key(0)
CONFIG = Config(capacity=2, initial_topics=2)


@pytest.fixture(scope="module")
def data():
    return prepare(Corpus([[1, 2], [3, 0]], [(0, 1)]))


@pytest.fixture(scope="module")
def truncated_state(data):
    return jax.eval_shape(samplers.truncated.init, KEY, data, CONFIG)


@pytest.mark.parametrize(
    "setting",
    [
        {"field": "ising"},
        {"q_method": "astar"},
        {"exposure": "yes"},
        {"a0": 0.0},
        {"b0": float("nan")},
        {"eta": "0.1"},
        {"mass": float("inf")},
        {"rate": True},
        {"coupling": -1.0},
        {"initial_topics": 0},
        {"capacity": 127},
        {"ceiling": 127},
    ],
    ids=str,
)
@pytest.mark.parametrize("sampler", [samplers.truncated, samplers.slice])
def test_a_bad_setting_is_named(sampler, data, setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))}"):
        sampler.init(KEY, data, Config(**setting))


def test_a_corpus_needs_a_token():
    with pytest.raises(ValueError, match="no tokens"):
        prepare(Corpus(np.zeros((2, 2), int)))


def test_the_slice_sampler_refuses_a_truncated_state(data, truncated_state):
    with pytest.raises(ValueError, match=r"slice\.init"):
        jax.eval_shape(samplers.slice.step, KEY, truncated_state, data, CONFIG)


def test_a_state_of_another_corpus_is_refused(truncated_state):
    other = prepare(Corpus([[1, 2, 3]]))
    with pytest.raises(AssertionError, match="shape"):
        jax.eval_shape(samplers.truncated.step, KEY, truncated_state, other, CONFIG)
