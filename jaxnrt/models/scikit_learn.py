"""Where scikit-learn's conventions need care."""

import traceback
from typing import Any

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.utils.checks import is_whole

RandomState = int | np.random.RandomState | np.random.Generator | None
# The modules that fit on some of the rows, and pass other arguments on as they are.
SPLITTERS = "sklearn.model_selection", "sklearn.calibration", "sklearn.ensemble"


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


def is_cloned_for_a_fold() -> bool:
    """A splitter clones in its own process, wherever the clone is fitted later."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith(SPLITTERS) for module in modules)


def check_links_belong(corpus: Corpus, links: Any) -> None:
    """To a fold. A matrix shows by its shape which rows it is for, and row numbers cannot."""
    if corpus.num_links and getattr(links, "shape", None) != corpus.links.shape:
        raise ValueError(
            "scikit-learn's cross-validation renumbers the documents but not links=, which "
            "would join the wrong ones; use jaxnrt.evaluation.cross_validate, or fit each fold "
            "with links=corpus.links[train][:, train]"
        )
