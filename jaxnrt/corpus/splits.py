"""Set part of a corpus aside for evaluation."""

import copy
from numbers import Real

import numpy as np
from scipy import sparse

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.notices import quoted


def hold_out_tokens(
    corpus: Corpus,
    fraction: float = 0.2,
    *,
    random_state: int | np.random.Generator | np.random.RandomState | None,
) -> tuple[Corpus, sparse.csr_array]:
    """Hide each token independently with probability `fraction`.

    Returns a corpus of the other tokens, with every document, word and link, and the
    hidden counts. The two add up to `corpus.counts`.
    """
    if not isinstance(corpus, Corpus):
        raise ValueError(f"expected a Corpus, not a {type(corpus).__name__}; use Corpus(counts)")
    if not (isinstance(fraction, Real) and 0 < fraction < 1):
        raise ValueError(f"fraction must be a number between 0 and 1, not {quoted(fraction)}")
    try:
        generator = np.random.default_rng(random_state)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError(
            "random_state must be a non-negative integer or a NumPy generator, "
            f"not {quoted(random_state)}"
        ) from None
    hidden = generator.binomial(corpus.counts.data, fraction).astype(np.int32)
    train = copy.copy(corpus)
    train.counts = _with_values(corpus.counts, corpus.counts.data - hidden)
    return train, _with_values(corpus.counts, hidden)


def _with_values(counts: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    result = counts.copy()
    result.data = values
    result.eliminate_zeros()
    return result
