"""Where scikit-learn's conventions need care."""

import inspect
from types import FrameType
from typing import Any

import numpy as np

from jaxnrt.utils.checks import is_whole

RandomState = int | np.random.RandomState | np.random.Generator | None
# The modules that fit on some of the rows, and pass other arguments on as they are.
SPLITTERS = "sklearn.model_selection", "sklearn.calibration"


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


def refuse_links_in_folds(links: Any) -> None:
    """A fold's rows are renumbered and the links are not. Only the caller shows that."""
    if links is None or (isinstance(links, list | tuple) and not links):
        return
    frame, is_direct = inspect.currentframe(), True
    while frame:
        module = frame.f_globals.get("__name__", "")
        # The user's own code in between may have cut the links to fit.
        is_direct &= module.startswith(("jaxnrt.", "sklearn.", "joblib."))
        if module.startswith(SPLITTERS) and (is_direct or _passes_on(frame, links)):
            raise ValueError(
                "scikit-learn's cross-validation renumbers the documents but not links=, which "
                "would join the wrong ones; use jaxnrt.evaluation.cross_validate, or fit each fold "
                "with links=corpus.links[train][:, train]"
            )
        frame = frame.f_back


def _passes_on(frame: FrameType, links: Any) -> bool:
    arguments = (one for one in frame.f_locals.values() if isinstance(one, dict))
    return any(value is links for one in arguments for value in one.values())
