"""Where scikit-learn's conventions need care."""

from typing import Any

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.utils.checks import is_whole

RandomState = int | np.random.RandomState | np.random.Generator | None


def as_seed(random_state: Any) -> int | None:
    """A generator gives up one number, which a saved model or a checkpoint can hold."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    if random_state is None or is_whole(random_state, 0):
        return random_state
    raise ValueError(
        "random_state must be a whole number of at least 0, a RandomState or a Generator, "
        f"not {random_state!r}"
    )


def check_links_belong(corpus: Corpus, links: Any) -> None:
    """For a clone, which scikit-learn may fit to any fold while it passes the links on whole.

    A matrix shows by its shape which rows it is for. Row numbers show it only by the words.
    """
    from jaxnrt.themes.features import WordSpace, are_linked_alike, sample_of

    if not corpus.num_links or getattr(links, "shape", None) == corpus.links.shape:
        return
    space = WordSpace(corpus.counts, sample_of(np.diff(corpus.counts.indptr) > 0))
    if not are_linked_alike(corpus.counts, corpus.links, space.project(corpus.counts)):
        raise ValueError(
            "links= joins rows that are no more alike than any others, as in scikit-learn's "
            "cross-validation, which renumbers the rows, so it would join the wrong ones; use "
            "jaxnrt.evaluation.cross_validate, or give a matrix: corpus.links[train][:, train]"
        )
