"""The first few of a long list."""

import numpy as np


def largest(values: np.ndarray, most: int) -> np.ndarray:
    """The start of `argsort(-values, kind="stable")`, without sorting the rest."""
    negated, most = -values, min(most, len(values))
    is_out = negated > np.partition(negated, most - 1)[most - 1]
    candidates = np.flatnonzero(~is_out)
    return candidates[np.argsort(negated[candidates], kind="stable")[:most]]
