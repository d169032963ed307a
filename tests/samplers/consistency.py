"""What must hold after every sweep."""

import numpy as np

from jaxnrt.samplers import read_state


def assert_consistent(state, data, counts):
    """Check `state`, which may have leading axes, against the corpus's dense `counts`."""
    values = read_state(state, data)
    counts = np.asarray(counts)
    docs, words = np.repeat(counts.nonzero(), counts[counts > 0], axis=1)
    in_topic = (values["token_topics"][..., None] == np.arange(state.capacity)).astype(int)
    is_first = np.diff(docs * counts.shape[1] + words, prepend=-1) > 0
    assert in_topic[..., is_first, :].any(axis=-1).all(), "a word's first token is a repeat"
    by_doc = np.eye(counts.shape[0], dtype=int)[docs].T @ in_topic
    by_word = in_topic.swapaxes(-1, -2) @ np.eye(counts.shape[1], dtype=int)[words]
    np.testing.assert_array_equal(values["doc_counts"], by_doc)
    np.testing.assert_array_equal(values["word_counts"], by_word)
    assert values["r"][by_doc > 0].all()
    for name in ("pi", "q", "beta", "theta"):
        assert (np.isfinite(values[name]) & (values[name] >= 0)).all(), name
    np.testing.assert_allclose(values["theta"].sum(axis=-1), 1, rtol=1e-5)
